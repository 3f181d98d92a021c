#pragma once

// Makes every copy: gives it a buffer, redirects its uses there, fills it and drains it.

#include "compiler/codegen/storage/buffers.h"

namespace tunectl::codegen {

/// A statement in the counters of its loops.
struct Placed {
  model::Counters counters;
  Piece whole;
  std::vector<std::shared_ptr<Piece>> pieces;  ///< It is cut where a copy serves only a part.
};

/// Code that moves elements at one end of a copy's scope.
struct Transfer {
  /// In their order, where several scopes start or end together.
  enum class Moment : uint8_t {
    Fetch,
    AwaitFetch,
    FetchAhead,
    FillTile,
    Work,  ///< Of the scope itself.
    DrainTile,
    AwaitLastStores,
    Store,
    AwaitStore,
  };
  model::Scope scope;
  Moment moment;
  Nest nest;
};

/// Loops over the subscripts of a copy's array, in each visit.
struct KeyLoops {
  KeyLoops(const Plan& plan, const Copy& copy);
  Nest over(const isl::map& keys, Block code) const {
    return nestOver(around, loops, poly::flatten(toLoops ? keys.apply_range(*toLoops) : keys),
                    std::move(code));
  }

  Names around;
  std::vector<Nest> loops;
  Expr element;                     ///< Of the array, at their counters.
  std::optional<isl::map> toLoops;  ///< Where a row is dealt out, and has a loop for each way.
};

/// For the plan's own copies, and for those that follow from its order: contracted temporaries and,
/// if `holdsAccumulators`, accumulators. The transfers come in the order of their moments.
std::vector<Transfer> makeCopies(const Plan& plan, std::map<int, Placed>& statements,
                                 bool holdsAccumulators, Storage& storage);

/// The calls that fill and drain a copy in a separate memory, and that wait for them.
std::vector<Transfer> dmaTransfers(const Plan& plan, const Copy& copy, const Locator& locate,
                                   Storage& storage);

}  // namespace tunectl::codegen
