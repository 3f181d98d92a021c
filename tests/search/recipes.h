#pragma once

#include "search/space/space.h"
#include "tests/search/examples.h"

namespace tunectl::search {

inline const std::string kInterior = "for (int i = 1; i < n - 1; i++) for (int j = 0; j < m; j++) ";

/// The recipe of one layout, with nothing tuned.
inline std::string laidOut(const random::Nest& kernel, const std::string& name,
                           const Target& on = target()) {
  const model::Program program = programOf(kernel);
  for (const Form& layout : layoutsOf(program.scops().at(0), on)) {
    if (layout.name == name) return toString(layout.draft.steps());
  }
  return "no such layout";
}

/// The models' recipe for a kernel of one unit, given its shape and some answers.
inline std::string tuned(const random::Nest& kernel, const Genome& genome,
                         const Target& on = target()) {
  const model::Program program = programOf(kernel);
  Space space = spaceOf(program, on);
  return candidateOf(selectionsOf(space, {{"rewritten", {genome}}}).value()).recipe;
}

inline Target ofSide(int64_t side) {
  Target small = target();
  small.sizes = {
      {"n", side}, {"m", side}, {"steps", 50}, {"side", side + 8}, {"wide", 2 * side + 16}};
  return small;
}

}  // namespace tunectl::search
