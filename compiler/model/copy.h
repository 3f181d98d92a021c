#pragma once

// The one way of giving an array other storage. Packs, stages, contracted temporaries, accumulators
// and the buffers of offloaded tiles are all copies. value_flow.h says when one is right.

#include "compiler/model/scop.h"

namespace tunectl::model {

struct Plan;

struct Use {
  int statement;
  Access access;
};

/// All the accesses that these statements make to an array.
std::vector<Use> usesOf(const Scop& scop, const std::vector<int>& statements,
                        const std::string& array);

/// Some neighbours in a schedule, inside `depth` loops. A *visit* is one run of them, and is named
/// by the values of those loops.
struct Scope {
  int depth = 0;
  std::vector<int> statements;  ///< In the order of the text.

  bool holds(int statement) const { return contains(statements, statement); }
};

/// All that lies inside a statement's first `depth` loops.
Scope bodyAt(const Schedule& root, int statement, int depth);
/// Of that, just the statement's next loop.
Scope nestAt(const Schedule& root, int statement, int depth);

/// A copy knows each of its elements by a *key*, and the axes say where that lies.
struct Layout {
  /// With these, a key is their values, so that one statement walks through the copy in order,
  /// whatever its subscripts. Without, a key is the element's subscripts.
  std::optional<std::vector<int>> loops;
  std::vector<isl::aff> axes;  ///< Of the key, outermost first.
  /// By axis: after so many places, a power of two, it starts again.
  std::map<int, int64_t> rings;
  /// The places of the last axis are dealt out in turn to so many rows, as red and black ones are.
  int64_t ways = 1;
  static constexpr int64_t kMostWays = 4;

  static Layout bySubscripts(int rank) { return {{}, poly::variables(rank)}; }
  static Layout byLoops(const std::vector<int>& loops) {
    return {loops, poly::variables(static_cast<int>(loops.size()))};
  }
  int rank() const { return static_cast<int>(axes.size()); }
  /// Where the axes are the key's own, in any order.
  int keyAlong(int axis) const {
    return indexOf(indices(axes.size()), true,
                   [&](int key) { return poly::involves(axes[axis], key); });
  }
};

enum class Memory : uint8_t {
  Main,
  Registers,  ///< A small array, which compilers break up into variables.
  Separate,   ///< Reached by transfers that run beside the processor.
  Device,     ///< A GPU's, with a twin on the host that transfers keep in step.
  Shared,     ///< Of one block on a GPU, whose threads fill it together.
};

/// The only size of transfer that some DMA engines have.
struct Slab {
  int64_t rows;
  int64_t bytes;  ///< Of a row.
};

/// For each visit to its scope, it is filled, stands in for the array, and is drained.
struct Copy {
  std::string array;
  Scope scope;
  std::vector<Use> uses;
  Layout layout;
  Memory memory = Memory::Main;
  /// Values of all the loops around its one statement. At the others, that uses the array itself.
  std::optional<isl::set> onlyAt;
  bool isApart = false;  ///< A pack that also serves where its statement's others are stale.

  // { visit -> key }. Those of a pack are set last of all, since each later pack may narrow it.
  isl::map region = poly::splitAfter(poly::empty(0), 0);  ///< What it has room for.
  isl::map in = region;
  isl::map out = region;
  isl::map kept = region;  ///< Taken over from the visit before, and not from the array.

  // In a separate memory.
  bool isDoubled = false;  ///< Visits take turns at two boxes, and fill them one visit ahead.
  int64_t offset = 0;      ///< In bytes.
  std::optional<Slab> slab;

  bool isKeyedByLoops() const { return layout.loops.has_value(); }
  bool serves(int statement) const { return contains(uses, statement, &Use::statement); }
  bool serves(const Use& use) const;
};

/// Tiles that each run as a function, from a separate memory. One runs at a time.
struct Launch {
  Scope tile;
  int outer;  ///< How many loops are around those over the tiles, which are perfectly nested.
  int64_t capacity;
  int64_t bytes = 0;  ///< That its copies take.
  std::optional<Slab> slab;
};

/// A nest that runs as one kernel on a GPU. Its first loops go over blocks, and the next over the
/// threads of a block.
struct Grid {
  struct Threads {
    isl::aff first;  ///< Of the loops around them all.
    int count;
  };
  Scope scope;
  int blockLoops = 0;
  std::vector<Threads> threads;  ///< By loop.

  /// How many loops are around one block's work, and around one thread's.
  int blockDepth() const { return scope.depth + blockLoops; }
  int threadDepth() const { return blockDepth() + static_cast<int>(threads.size()); }
  int threadCount() const {
    int all = 1;
    for (const Threads& along : threads) all *= along.count;
    return all;
  }
};

/// { instance -> [visit -> key] }, of the instances that the copy serves.
isl::map placesOf(const Plan& plan, const Copy& copy, const Use& use);

/// What a copy's uses do: { visit -> key }
struct Touched {
  isl::map read;
  isl::map written;
  isl::map surelyWritten;

  isl::map all() const { return written.is_empty() ? read : read.unite(written).coalesce(); }
};
Touched touchedIn(const Plan& plan, const Copy& copy);

/// The copy, with room for what its uses touch, filled with what they read, and drained of what
/// they write.
Copy withRegions(const Plan& plan, Copy copy);

/// Where a temporary array lives, which has no other storage. It takes the room of one iteration,
/// of the deepest loop whose iterations share none of its elements. One that has been shrunk lives
/// in the deepest whose iterations share no value, and reuses each row that is needed no more.
Copy contractionOf(const Plan& plan, const std::vector<Use>& uses);

/// Those that a tile uses, but for small temporaries whose values never leave it.
NameSet arraysNeedingBuffers(const Plan& plan, const Launch& launch);

/// Of the box that holds each visit's keys; infinite where that grows with the sizes.
double volumeOf(const isl::map& keys);

/// The extents of the box that a copy outside the main memory takes, with its padding.
std::vector<int64_t> paddedExtentsOf(const Copy& copy, int elementBytes);
inline int64_t bytesOf(const Copy& copy, int elementBytes) {
  const std::vector<int64_t> extents = paddedExtentsOf(copy, elementBytes);
  return std::reduce(extents.begin(), extents.end(), int64_t{elementBytes}, std::multiplies());
}

/// { x -> x, one later in its last dimension }
isl::map nextVisit(int depth);

}  // namespace tunectl::model
