#pragma once

// The rules that turn a shaped nest into a candidate, asking a Chooser at every fork.

#include "search/cache_tiles.h"
#include "search/chooser.h"

namespace tunectl::search {

/// What is known of one chain of loops, which many candidates share.
struct Analysis {
  Profile profile;
  std::vector<RegisterTile> tiles;
};

struct RuleContext {
  Draft& draft;
  Chooser& chooser;
  const Target& target;
  std::map<std::string, Analysis>& analyses;
  Cost cost;
};

/// The key of the one decision on how all of a unit's loops are blocked, and its options.
inline const std::string kBlocking = "blocking";
inline constexpr int64_t kNoBlocks = 0;
inline constexpr int64_t kBlocksOfNests = 1;
inline constexpr int64_t kBlocksOfStatements = 2;

/// Short loops of constant length, such as those over a filter, become part of their statement.
void unrollShortLoops(RuleContext& context, const LoopName& parent);

/// Tunes a loop and all that is inside it.
void tuneNest(RuleContext& context, const LoopName& loop);

/// Tunes perfectly nested loops with no further loop inside: order, cache tiles, register tile,
/// packs.
void tuneInnermost(RuleContext& context, const std::vector<LoopName>& chain);

/// Marks the outermost loops inside this one that may be parallel, if the target or the source
/// asks for threads. Returns false where the source is parallel and this cannot be.
bool addThreads(RuleContext& context, const LoopName& loop);

/// Runs in vectors each innermost loop that a compiler could, so that the offsets which allow it
/// are seen to gain.
void vectoriseRows(RuleContext& context, const LoopName& loop);

/// Tries a few steps that no model asks for, so that samples reach the whole space.
void perturb(RuleContext& context, const std::vector<int>& statements);

/// Sizes to try: multiples of the granule below the extent, about 1.4 apart, and 0 for no tiles.
Options tileLadder(int64_t granule, int64_t extent, bool fromTheSmallest);

}  // namespace tunectl::search
