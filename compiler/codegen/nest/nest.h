#pragma once

// A plan restated in the counters of the loops that will be generated.

#include "compiler/ir/linear.h"
#include "compiler/model/plan.h"

namespace tunectl::codegen {

using ir::Array, ir::Block, ir::Expr, ir::integer, ir::Linear, ir::Op, ir::Scalar, ir::Stmt;
using model::Copy, model::ExprSet, model::Names, model::NameSet, model::Plan, model::Role;
using model::Schedule, model::Scop, model::Statement, model::Use;

inline constexpr int kLineBytes = 64;

/// Code, and the values of the counters around it for which it runs.
class Piece {
 public:
  Piece(Names counters, const isl::set& points, Block code);

  const Names& counters() const { return counters_; }
  const isl::set& points() const { return points_; }
  int depth() const { return static_cast<int>(counters_.size()); }
  /// Polyhedra that cover its projection on the first `count` counters.
  const std::vector<isl::basic_set>& shadows(int count) const { return shadows_[count]; }

  Block code;
  model::Hints hints;
  bool isRare = false;  ///< Not worth the code of a steady state.
  /// The depth from which its target is a scratch tile that has room for padding.
  std::optional<int> heldFrom;

 private:
  Names counters_;
  isl::set points_;
  std::vector<std::vector<isl::basic_set>> shadows_;
};

/// A loop, or a piece, or a sequence such as the root.
struct Nest {
  std::string counter;
  Role role = Role::Point;
  int count = 0;
  int width = 0;
  bool isThreaded = false;
  std::vector<Nest> children;
  std::shared_ptr<Piece> piece;
  std::optional<model::StripPhase> phase;
  bool isOutlined = false;
  std::string directive;  ///< A pragma of the user's, which needs the loop to be a plain one.

  /// What it does in a plan for a GPU.
  enum class Duty : uint8_t { Work, FillMirror, DrainMirror, FillShared, MoveRegisters, Barrier };
  Duty duty = Duty::Work;
  std::optional<model::Grid> grid;  ///< Of a sequence that is a kernel.
  bool isLockstep = false;

  bool isInRegisterTile() const { return role == Role::Jam || role == Role::Lane; }
  /// A loop around nothing but register tiles and pieces.
  bool isInnermost() const;
};

/// A loop of the plan, at some depth, with nothing in it yet.
Nest headOf(const Schedule& loop, int depth);

/// These loops around one piece, which lies inside the counters `outer`.
Nest nestOver(Names outer, std::vector<Nest> loops, const isl::set& points, Block code);

/// A piece with the loops between it and some ancestor.
struct Descent {
  Piece* piece;
  std::vector<const Nest*> loops;

  /// How many counters lie outside those loops.
  int outer() const { return piece->depth() - static_cast<int>(loops.size()); }
  /// The lowest and highest value that the piece gives one of them, in a register tile.
  std::pair<int64_t, int64_t> spanOf(int loop) const;
};
std::vector<Descent> piecesIn(const Nest& nest);

/// Memory that the generated code owns.
struct Buffer {
  std::string name;
  Expr size;  ///< In elements, for one thread.
  bool perThread;
  bool onStack;
  std::string sizeVariable;  ///< If it is on the heap.
                             /// Its strides and origins that have a variable.
  std::vector<std::pair<std::string, Expr>> strides;
};

/// Elements of a buffer, from `first` up to `end`.
struct Stretch {
  Expr first = integer(0);
  Expr end = integer(0);
};

/// In a GPU's memory, and at the same place of a block on the host.
struct DeviceBuffer : Buffer {
  Stretch in;
  Stretch out;
};

/// Every array that generated code may name.
struct Storage {
  std::map<std::string, Array> arrays;
  std::vector<Buffer> buffers;
  std::vector<DeviceBuffer> onDevice;
  std::map<std::string, int64_t> shared;  ///< In the memory of a GPU's blocks, with their sizes.
  NameSet packs;                          ///< The buffers that are padded to whole register tiles.
  /// The user's arrays in which a store may stand for none. Only what changes is written there.
  NameSet spared;
  /// By the first of some fields of an array of structs, the column of it that each has become.
  std::map<std::string, std::map<std::string, int64_t>> columns;
  bool computesOnPadding = false;
  bool loadsStrays = false;     ///< A lane that a branch leaves out may hold a signalling NaN.
  bool hasCheapMasks = false;   ///< A masked load or store costs no more than another.
  bool isLittleEndian = false;  ///< Known to be, from the instruction set.
  int registerBytes = 16;       ///< Of a vector, at least.
  std::map<std::string, int64_t> localOffsets;  ///< Of the buffers in a separate memory.
  int64_t localBytes = 0;
};

/// Where the set holds the piece's whole register tile; nothing if floors hide that.
std::optional<isl::set> wholeTiles(const isl::basic_set& set, const Descent& descent);

}  // namespace tunectl::codegen
