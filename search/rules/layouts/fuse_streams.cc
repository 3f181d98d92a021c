// Needs neighbouring nests of one loop each that share an array, between which dependences reach a
// small distance. As one loop, they bring that array from memory once.

#include "search/rules/rules.h"

namespace tunectl::search {
namespace {

/// The arrays that a nest walks through, if it is a single loop.
NameSet streamsOf(const Draft& draft, const Loop& nest) {
  NameSet streams;
  if (!draft.isInnermost(nest)) return streams;
  for (const Motion& motion : motionsOf(draft, draft.statementsIn(nest))) {
    if (motion.changesColumnAlong(0)) streams.insert(motion.access->array());
  }
  return streams;
}

}  // namespace

bool fuseStreams(Draft& draft) {
  std::vector<Loop> nests = draft.loopsInside(kRoot);
  for (size_t i = 1; i < nests.size(); ++i) {
    const NameSet earlier = streamsOf(draft, nests[i - 1]);
    const auto isShared = [&](const std::string& array) { return earlier.contains(array); };
    if (std::ranges::any_of(streamsOf(draft, nests[i]), isShared) &&
        fusePair(draft, nests[i - 1], nests[i]))
      nests[i] = nests[i - 1];
  }
  return true;
}

}  // namespace tunectl::search
