#pragma once

// The steps of a recipe, as values; docs/recipes.md describes them. Each has its definition in the
// folder of its phase. They name statements and loops, so that they outlast changes to a plan.

#include <optional>
#include <variant>

#include "compiler/model/fusing.h"
#include "compiler/model/plan.h"
#include "compiler/transform/definition.h"

namespace tunectl::transform {

inline constexpr int64_t kLargestTile = 1'000'000;

// What suits the code to a compiler and a processor.

struct Contract {
  std::string statement;
  std::vector<model::Fuses> sides;
  std::optional<int64_t> last;
  std::optional<std::string> at;
  std::optional<int64_t> spare;
  static const Definition<Contract> kDefinition;
};

struct Target {
  model::InstructionSet set;
  static const Definition<Target> kDefinition;
};

// Rewrites of the kernel.

struct Expand {
  std::string array;
  LoopName at;
  static const Definition<Expand> kDefinition;
};

struct Store {
  std::string statement;
  std::string scalar;
  static const Definition<Store> kDefinition;
};

struct Split {
  std::string statement;
  Sum sum;
  static const Definition<Split> kDefinition;
};

struct Peel {
  /// How the interior takes a test of the iterators: see rewrites/peel.h.
  enum class Way : uint8_t { First, Second, Both };
  std::string statement;
  std::vector<Way> ways;
  static const Definition<Peel> kDefinition;
};

struct Collapse {
  LoopName loop;
  static const Definition<Collapse> kDefinition;
};

struct Unsum {
  std::string statement;
  std::vector<int64_t> terms;  ///< From 1.
  static const Definition<Unsum> kDefinition;
};

struct Reassociate {
  std::vector<std::string> statements;
  static const Definition<Reassociate> kDefinition;
};

struct Reciprocal {
  std::vector<std::string> statements;
  static const Definition<Reciprocal> kDefinition;
};

// Order.

struct Distribute {
  std::vector<std::vector<std::string>> groups;
  std::optional<std::string> at;
  static const Definition<Distribute> kDefinition;
};

struct Fuse {
  std::vector<LoopName> loops;
  static const Definition<Fuse> kDefinition;
};

struct Permute {
  std::string statement;
  std::vector<std::string> loops;
  static const Definition<Permute> kDefinition;
};

struct Shift {
  std::string statement;
  std::vector<Amount> delays;
  static const Definition<Shift> kDefinition;
};

struct Skew {
  LoopName loop;
  Sum by;
  static const Definition<Skew> kDefinition;
};

struct Reverse {
  LoopName loop;
  static const Definition<Reverse> kDefinition;
};

struct Stretch {
  LoopName loop;
  int64_t factor;
  static const Definition<Stretch> kDefinition;
};

/// Spelt `schedule`.
struct Reschedule {
  struct Level {
    std::optional<int64_t> place;  ///< Among siblings. Without it, this is a loop.
    Sum value;
    std::string name;  ///< May be empty.
  };
  struct Order {
    std::string statement;
    std::vector<Level> levels;
  };
  std::vector<Order> orders;
  static const Definition<Reschedule> kDefinition;
};

struct Offsets {
  std::string statement;
  std::vector<int64_t> values;
  static const Definition<Offsets> kDefinition;
};

struct Tile {
  std::string statement;
  std::vector<Amount> sizes;
  static const Definition<Tile> kDefinition;
};

struct Jam {
  LoopName loop;
  int64_t copies;
  std::optional<int64_t> lag;
  static const Definition<Jam> kDefinition;
};

struct Unroll {
  LoopName loop;
  static const Definition<Unroll> kDefinition;
};

struct Vector {
  LoopName loop;
  int64_t lanes;
  std::optional<int64_t> width;
  std::optional<int64_t> lag;
  static const Definition<Vector> kDefinition;
};

struct Parallel {
  LoopName loop;
  std::optional<int64_t> threads;
  static const Definition<Parallel> kDefinition;
};

// Storage and hints.

/// Without `at` it leaves choices open, and the search must plan it before it can be replayed.
struct Offload {
  Sum memory;  ///< In bytes, as `65536` or `64K`.
  std::optional<int64_t> buffers;
  std::optional<LoopName> at;    ///< The outermost loop of the nest.
  std::optional<int64_t> tiles;  ///< How many of its loops run over tiles.
  static const Definition<Offload> kDefinition;
};

struct Local {
  std::string array;
  std::vector<std::string> elements;  ///< With none, all that the tile names.
  LoopName at;
  std::optional<int64_t> buffers;
  std::optional<int64_t> keep;
  static const Definition<Local> kDefinition;
};

struct Pack {
  std::string read;  ///< `b`, or `b.2` for the second read of it.
  LoopName at;
  static const Definition<Pack> kDefinition;
};

struct Stage {
  std::string array;
  LoopName at;
  static const Definition<Stage> kDefinition;
};

struct Threshold {
  std::string statement;
  int64_t leastWork;
  static const Definition<Threshold> kDefinition;
};

struct Prefetch {
  std::string statement;
  int64_t distance;
  static const Definition<Prefetch> kDefinition;
};

struct Pragma {
  std::string statement;
  int64_t unroll;
  static const Definition<Pragma> kDefinition;
};

using Step = std::variant<Contract, Expand, Store, Split, Peel, Collapse, Unsum, Reassociate,
                          Reciprocal, Distribute, Fuse, Permute, Shift, Skew, Reverse, Reschedule,
                          Offsets, Tile, Jam, Unroll, Vector, Parallel, Offload, Local, Pack, Stage,
                          Threshold, Prefetch, Pragma, Target, Stretch>;

}  // namespace tunectl::transform
