#pragma once

// The steps of a recipe, as values; docs/recipes.md describes them. Each has its definition in the
// folder of its phase. They name statements and loops, so that they outlast changes to a plan.

#include <variant>

#include "compiler/model/fusing.h"
#include "compiler/model/plan.h"
#include "compiler/transform/syntax.h"

namespace tunectl::transform {

using ir::Array, ir::Block, ir::Expr, ir::integer, ir::Op, ir::Scalar, ir::Sizes, ir::Stmt;
using model::Access, model::Copy, model::ExprSet, model::Loops, model::Names, model::NameSet;
using model::Plan, model::Role, model::Schedule, model::Scop, model::Statement, model::Use;

class Spelling;

/// Replay takes the phases in this order. Rounding is stated of the source's statements. Rewrites
/// change the dependences that order must keep, and storage follows the final order.
enum class Phase { Rounding, Rewrite, Order, Offload, Storage, Target };

struct StepKind {
  std::string_view name;
  Phase phase;
  std::string_view usage;
};

template <typename Step>
struct Definition {
  /// `apply` throws Misfit, and leaves dependences to the one legality check. The fields stand in
  /// the order of the text, and serve both to read and to print it: see spelling.h.
  Definition(Phase phase, std::string_view usage, void (*apply)(const Step&, Plan&), auto... fields)
      : kind{usage.substr(0, usage.find('(')), phase, usage}, apply(apply), fields{fields...} {}

  StepKind kind;
  void (*apply)(const Step&, Plan&);
  std::vector<std::function<void(Spelling&, Step&)>> fields;
};

/// Why a step does not fit its plan, or its text does not fit the step.
class Misfit : public InputError {
 public:
  using InputError::InputError;
  const std::string& cause() const { return diagnostic().cause; }
};

/// `S1.i`. As the place of a copy it may be just `S1`, which is before all the statement's loops.
struct LoopName {
  std::string statement;
  std::string loop;
};

/// `i=96`
struct Amount {
  std::string loop;
  int64_t value;
};

using syntax::Term;

/// `2t + i + 1`
struct Sum {
  std::vector<Term> terms;
  int64_t constant = 0;
};

inline constexpr int64_t kLargestTile = 1'000'000;
inline constexpr int64_t kLargestMemory = int64_t{1} << 40;

// What suits the code to a compiler and a processor.

struct Contract {
  std::string statement;
  std::vector<model::Fuses> sides;
  std::optional<int64_t> last;
  std::optional<std::string> at;
  std::optional<int64_t> spare;
  std::optional<int64_t> over;
  std::optional<int64_t> nth;
  static const Definition<Contract> kDefinition;
};

/// Comes with the rounding, since it brings products and sums together as a compiler does.
struct Join {
  /// A cube of three or a square of five, with what comes before and after it, several times over.
  static constexpr int kMostParts = 192;

  LoopName loop;
  static const Definition<Join> kDefinition;
};

/// Comes with the rounding too, since the parts of a product are multiply-adds.
struct Unpair {
  std::string statement;
  static const Definition<Unpair> kDefinition;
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

struct Halve {
  LoopName loop;
  Sum ends;  ///< Of sizes: the loop's first value plus its last, for halves that are equal.
  static const Definition<Halve> kDefinition;
};

struct Prune {
  LoopName loop;
  static const Definition<Prune> kDefinition;
};

struct Peel {
  /// How the interior takes a *test*: a branch, select, minimum, maximum or wrap-around that
  /// depends on the iterators and on no data. The first way is its true arm, its first operand, or
  /// no wrapping.
  enum class Way : uint8_t { First, Second, Both };
  std::string statement;
  std::vector<Way> ways;  ///< In the order of evaluation.
  static const Definition<Peel> kDefinition;

  /// For each test, the way that most instances take at these sizes; Both where there is none.
  /// A test of the outer loops alone must also leave that share of them.
  static std::vector<Way> usualWays(const Statement& statement, const Sizes& values,
                                    double shareOfRows = 0);
};

struct Trim {
  std::string statement;
  static const Definition<Trim> kDefinition;
};

struct Collapse {
  LoopName loop;
  static const Definition<Collapse> kDefinition;
};

struct Compact {
  LoopName loop;
  static const Definition<Compact> kDefinition;
};

struct Pin {
  std::string statement;
  int64_t subscript;  ///< From 1.
  static const Definition<Pin> kDefinition;
};

/// Spelt `block`.
struct CountBlocks {
  LoopName loop;
  int64_t size;
  static const Definition<CountBlocks> kDefinition;
};

struct Unblock {
  LoopName loop;
  static const Definition<Unblock> kDefinition;
};

struct Recount {
  LoopName loop;
  Sum by;
  static const Definition<Recount> kDefinition;
};

struct Phases {
  static constexpr int kLongestPeriod = 4;

  LoopName loop;
  int64_t period;
  static const Definition<Phases> kDefinition;
};

struct Hoist {
  std::string read;  ///< As in Pack.
  LoopName at;
  static const Definition<Hoist> kDefinition;
};

struct Narrow {
  std::string statement;
  static const Definition<Narrow> kDefinition;
};

struct Unsum {
  std::string statement;
  std::vector<int64_t> terms;  ///< From 1.
  static const Definition<Unsum> kDefinition;
};

struct Reassociate {
  Names statements;
  static const Definition<Reassociate> kDefinition;
};

struct Reciprocal {
  Names statements;
  static const Definition<Reciprocal> kDefinition;
};

// Order.

struct Distribute {
  std::vector<Names> groups;
  std::optional<std::string> at;
  static const Definition<Distribute> kDefinition;
};

struct Fuse {
  std::vector<LoopName> loops;
  static const Definition<Fuse> kDefinition;
};

struct Permute {
  std::string statement;
  Names loops;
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

  /// The order that the region has with these values in its holes. Throws InputError where the
  /// model's statements are not just the bodies as they are written.
  static Schedule orderWith(const Scop& scop, const std::vector<int64_t>& values);
  /// The place among the statement's loops of the first that its placement gives.
  static int firstPlacedLoop(const Statement& statement);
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

// A GPU.

/// Spelt `kernel`.
struct ToDevice {
  LoopName at;  ///< The outermost loop of the nest, or a statement that is to be one alone.
  std::optional<int64_t> blocks;
  std::optional<int64_t> threads;
  static const Definition<ToDevice> kDefinition;
};

struct Sync {
  LoopName loop;
  static const Definition<Sync> kDefinition;
};

struct Share {
  std::string array;
  Names elements;  ///< As in Local.
  LoopName at;
  static const Definition<Share> kDefinition;
};

// Storage and hints.

/// Without `at` it leaves choices open, and the search must plan it before it can be replayed.
struct Offload {
  Sum memory;  ///< In bytes, as `65536` or `64K`.
  std::optional<int64_t> buffers;
  std::optional<LoopName> at;    ///< The outermost loop of the nest.
  std::optional<int64_t> tiles;  ///< How many of its loops run over tiles.
  std::optional<int64_t> rows;   ///< With the next, the one size that every transfer must have.
  std::optional<int64_t> width;
  static const Definition<Offload> kDefinition;

  int64_t bytes() const;  ///< Throws Misfit.
};

struct Local {
  std::string array;
  Names elements;  ///< With none, all that the tile names.
  LoopName at;
  std::optional<int64_t> buffers;
  std::optional<int64_t> keep;
  static const Definition<Local> kDefinition;

  /// `S0.2` is the second element of its array that S0 names.
  static std::string nameOf(const Scop& scop, const Use& use);
  /// Those of an array that have these names, or all of them. Throws Misfit.
  static std::vector<Use> usesNamed(const Plan& plan, const model::Scope& scope,
                                    const std::string& array, const Names& elements);
};

struct Pack {
  std::string read;  ///< `b`, or `b.2` for the second read of it.
  LoopName at;
  std::optional<int64_t> apart;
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

/// Comes with the steps of order, so that copies find the array a temporary.
struct Shrink {
  std::string statement;
  std::string array;
  static const Definition<Shrink> kDefinition;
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

struct Stream {
  std::string statement;
  static const Definition<Stream> kDefinition;
};

struct Overlap {
  std::string statement;
  static const Definition<Overlap> kDefinition;
};

/// Comes last of all, since no copy may serve its loop.
struct Align {
  std::string statement;
  static const Definition<Align> kDefinition;
};

using Step = std::variant<Contract, Expand, Store, Split, Peel, Collapse, Unsum, Reassociate,
                          Reciprocal, Distribute, Fuse, Permute, Shift, Skew, Reverse, Reschedule,
                          Offsets, Tile, Jam, Unroll, Vector, Parallel, Offload, Local, Pack, Stage,
                          Threshold, Prefetch, Pragma, Target, Stretch, Join, Pin, ToDevice, Sync,
                          Share, Unpair, CountBlocks, Hoist, Narrow, Stream, Compact, Trim, Align,
                          Overlap, Shrink, Halve, Prune, Unblock, Phases, Recount>;

}  // namespace tunectl::transform
