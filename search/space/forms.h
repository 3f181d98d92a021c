#pragma once

// Runs the rules that need no chooser: rewrites, layouts and shapes.

#include "search/nest/draft.h"

namespace tunectl::search {

/// A layout or a shape.
struct Form {
  std::string name;
  Draft draft;
};

/// The ways to cut a region into units, as written among them. No two order it alike.
std::vector<Form> layoutsOf(const std::shared_ptr<const Scop>& scop, const Target& target);

/// The same for the trees of loops that a nest may have. The first is the one that it has.
std::vector<Form> shapesOf(const Draft& layout, const Loop& nest);

/// False where isl has stopped the work, for taking more than that many of its operations.
inline bool runWithin(unsigned long operations, const std::function<void()>& work) {
  // An operation takes well under a microsecond, unless its numbers are large.
  return poly::runWithin(operations, std::chrono::milliseconds(operations / 1000), work);
}

}  // namespace tunectl::search
