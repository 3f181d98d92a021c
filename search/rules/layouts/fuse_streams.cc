// Needs neighbouring nests of one loop each that share an array, between which dependences reach a
// small distance. As one loop, they bring that array from memory once.

#include <algorithm>

#include "search/rules/rules.h"

namespace tunectl::search {
namespace {

/// The arrays that a nest walks through, if it is a single loop.
std::set<std::string> streamsOf(const Draft& draft, const Loop& nest) {
  std::set<std::string> streams;
  if (!draft.isInnermost(nest)) return streams;
  for (const int index : draft.statementsIn(nest)) {
    for (const Motion& motion : motionsOf(draft, index)) {
      if (motion.changesColumnAlong(0)) streams.insert(motion.access->array());
    }
  }
  return streams;
}

}  // namespace

bool fuseStreams(Draft& draft) {
  std::vector<Loop> nests = draft.loopsInside(kRoot);
  for (size_t i = 1; i < nests.size(); ++i) {
    const std::set<std::string> earlier = streamsOf(draft, nests[i - 1]);
    const auto isShared = [&](const std::string& array) { return earlier.contains(array); };
    if (std::ranges::any_of(streamsOf(draft, nests[i]), isShared) &&
        fusePair(draft, nests[i - 1], nests[i]))
      nests[i] = nests[i - 1];
  }
  return true;
}

}  // namespace tunectl::search
