#pragma once

// The stages of the search. Each runs its rules from list.def.

#include <any>

#include "search/cost/cache_tiles.h"
#include "search/nest/moves.h"
#include "search/rules/chooser.h"

namespace tunectl::search {

/// What a recipe may hold: any step for a processor; those that keep loops plain; just values for
/// holes; or the steps for a GPU.
using Spaces = unsigned;
inline constexpr Spaces kFull = 1;
inline constexpr Spaces kPlain = 2;
inline constexpr Spaces kHoles = 4;
inline constexpr Spaces kGpu = 8;
inline Spaces spaceFor(const Scop& scop, const Target& target) {
  if (target.isOnGpu) return kGpu;
  if (!target.keepsLoopsPlain) return kFull;
  return scop.holes.empty() ? kPlain : kHoles;
}

/// What the variants of a unit work out only once.
class Memo {
 public:
  template <typename Find>
  const auto& operator()(const std::string& key, Find find) {
    if (!known_.contains(key)) known_.emplace(key, find());
    return std::any_cast<const decltype(find())&>(known_.at(key));
  }

 private:
  std::map<std::string, std::any> known_;
};

/// One run of the rules on a shape of a unit, which makes a variant.
struct Tuning {
  Draft draft;
  Chooser chooser;
  std::vector<int> statements;
  Memo& memo;
  Cost cost;
  bool isRejected = false;  ///< The chooser's answers leave no variant that may be used.
  /// Where the nest at hand is a wave of time steps.
  struct Wave {
    size_t cache;  ///< The first that holds it. Its traffic into those is counted already.
    bool meshes;   ///< Sweeps share their innermost loop, whole vectors apart.
  };
  std::optional<Wave> wave;

  std::vector<Loop> nests() const { return draft.nestsOf(statements); }
  Topic about(const Loop& loop, const std::string& what) const {
    return {draft.nameOf(loop.statement) + "." + loop.name, what};
  }
};

class InnermostNest;

namespace stage {

template <typename Function>
struct Of {
  using Signature = Function;
};
/// Frees the order of a region's statements, or simplifies their common case.
struct Rewrite : Of<void(Draft&)> {};
/// Cuts a rewritten region into outermost nests, its *units*. False where it does not apply.
struct Layout : Of<bool(Draft&)> {};
/// Counts the loops of each layout in another way, and leaves their order alone.
struct Counting : Of<void(Draft&)> {};
/// Gives a unit another tree of loops. False where it does not apply.
struct Shape : Of<bool(Draft&, const Loop& nest)> {};
/// A dearer shape, for a unit that no other has made into bands.
struct Reordering : Shape {};
struct Unit : Of<void(Tuning&)> {};
/// Tiles a chain that holds several nests, and returns the loop that holds them then. The first
/// that applies is taken.
struct Blocking : Of<std::optional<Loop>(Tuning&, const Chain&)> {};
struct Innermost : Of<void(InnermostNest&)> {};
/// Makes kernels for a GPU of all that a chain holds. The first that returns true is taken.
struct Mapping : Of<bool(Tuning&, const Chain&)> {};

}  // namespace stage

/// Of isl's, for one layout, shape or variant: some seconds. Beyond, the space is smaller by that.
inline constexpr unsigned long kRuleOperations = 6'000'000;

template <typename Stage>
struct Rule {
  typename Stage::Signature* apply;
  std::string_view name;  ///< Of the layout or shape that it makes.
  std::string_view from;  ///< The one that it starts from, if not the first.
  unsigned long operations = kRuleOperations;
  /// Where it runs. Up to the shapes, `kFull` stands for all of a processor's spaces.
  Spaces spaces = kFull;
};

#define RULE(Stage, function, ...) stage::Stage::Signature function;
#include "search/rules/list.def"
#undef RULE

template <typename Wanted>
std::vector<Rule<Wanted>> rulesOf(Spaces space = kFull) {
  std::vector<Rule<Wanted>> rules;
#define RULE(Stage, function, ...)                    \
  if constexpr (std::is_same_v<stage::Stage, Wanted>) \
    rules.push_back({.apply = function, __VA_ARGS__});
#include "search/rules/list.def"
#undef RULE
  std::erase_if(rules, [&](const Rule<Wanted>& rule) { return (rule.spaces & space) == 0; });
  return rules;
}

}  // namespace tunectl::search
