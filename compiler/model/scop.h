#pragma once

#include "compiler/model/schedule.h"

namespace tunectl::model {

struct Access {
  Expr element;
  bool isWrite;
  bool isCertain;          ///< Happens on every instance of its statement.
  bool isRegular;          ///< Every subscript is quasi-affine.
  isl::map relation;       ///< { instance -> element }
  std::optional<Op> fold;  ///< On the read and the write of a target that Stmt::fold marks.

  const std::string& array() const { return element->name; }
  int rank() const { return static_cast<int>(element->operands.size()); }
};

/// An instance's place in one of the source's loops, as Index expressions over its iterators.
struct Lap {
  Expr before;  ///< How many iterations come before it.
  Expr total;
};

/// Where a statement comes from. Nothing may be read from its name.
struct Origin {
  enum class Kind : uint8_t {
    Source,
    Part,     ///< The instances of `statement` on one side of a cut.
    Border,   ///< What was peeled off `statement`.
    Term,     ///< Adds one term of the sum in `statement`.
    CopyOut,  ///< Stores what outlasts the region, of an array expanded around `statement`.
    Hoisted,  ///< Copies an element for `statement` to read.
  };
  Kind kind = Kind::Source;
  int statement = -1;
};

struct Statement {
  std::string name;
  Location location;
  Names iterators;
  isl::set domain;
  Block code;
  std::vector<Access> accesses;  ///< Distinct, in the order in which the code first makes them.
  bool parallelInSource = false;
  std::shared_ptr<const ir::Placement> placement;
  /// Set where its rounding changes towards the end of a loop; see compiler/model/fusing.h.
  std::optional<Lap> lap;
  Origin origin;

  int depth() const { return static_cast<int>(iterators.size()); }
  bool touches(const std::string& array) const { return contains(accesses, array, &Access::array); }
};

/// The distinct accesses that the statement's code makes.
std::vector<Access> accessesOf(const Statement& statement);

/// The size of the widest value that it computes with, which settles how many fit in a vector.
int widestValue(const Statement& statement);
inline constexpr int kWidestVectorBytes = 64;

class Dependences;

/// One region in the polyhedral model.
struct Scop {
  std::vector<ir::Symbol> symbols;
  std::vector<Array> arrays;
  std::vector<Statement> statements;
  Schedule original;  ///< Leaves out the statements that never run.
  /// Sizes that the tuned code is written for, as a set of no dimensions. Smaller ones, at which
  /// the deepest loops are empty, are left to the original.
  isl::set sizes;
  isl::set violations;  ///< Sizes at which an assumption of the front end fails.
  Block exitValues;     ///< Gives the iterators that are read afterwards their last values.
  /// Filled on demand. A rewrite of the statements starts a new one.
  std::shared_ptr<Dependences> dependences;
  bool watchesMemory = false;  ///< Some size or pointer lies where a written array might.
  bool relaxed = false;        ///< Floating-point results may round differently.
  std::vector<ir::Hole> holes;
  bool assertsOnData = false;
  /// By table and place in memory: what a rewrite has taken for constant, and the guard must test.
  std::map<std::pair<std::string, int64_t>, int64_t> assumedEntries;

  const Array& array(const std::string& name) const;
  bool isSymbol(const std::string& name) const {
    return contains(symbols, name, &ir::Symbol::name);
  }
  /// The statements that have an instance, in the order of the text.
  std::vector<int> running() const { return statementsOf(original); }
};

/// Statements are numbered from `firstStatement`. Throws InputError, or isl::exception where the
/// region takes too much work.
Scop extractScop(const ir::Region& region, int firstStatement);

}  // namespace tunectl::model
