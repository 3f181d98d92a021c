#pragma once

// What a front end hands to the rest of the compiler: plain data, with nothing of the source's
// language in it. That is in the binding which comes with it (compiler/host/binding.h).

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/error.h"
#include "compiler/ir/stmt.h"

namespace tunectl::ir {

// Within a region, symbols, arrays and the iterators around any one statement have distinct names.
// Each is an identifier, and the user's own where there is one.

/// A scalar that the region reads and never writes.
struct Symbol {
  std::string name;
  Scalar type;      ///< Index if an Index expression names it; its other uses then cast it.
  Scalar declared;  ///< Its type in the source, which bounds its value.
  /// Its likely value, as an Index expression over the names that `--size` takes. Guides the
  /// search only. Null where unknown.
  Expr estimate;
};

/// Storage. A scalar that the region writes is an array of rank 0.
struct Array {
  std::string name;
  Scalar element;
  /// One per subscript, in elements: an Index expression over symbols, where products are allowed.
  /// Null for a leading subscript that selects a pointer from a table of pointers (`double **`).
  std::vector<Expr> strides;
  /// It has no value before or after the region, and tuned code stores it itself. For any other,
  /// the host gives the address of the element, or table entry, whose subscripts are all 0.
  bool isTemporary = true;
  /// False where nothing reads it after the region.
  bool liveOut = true;
  /// Nothing but the region reads it, though its next run may.
  bool isConfined = false;
  /// Arrays with one nonempty group are known not to share elements: fields of one array of
  /// structs.
  std::string group;
  /// Of a field of an array of structs, the name of that array. Its fields exist together.
  std::string record;
  int64_t offsetInRecord = 0;  ///< In bytes. Another build may have another.
  /// Known to share no element with any other array that is marked so too: a variable of its own,
  /// or a `restrict` pointer. Other pairs are tested at run time.
  bool separate = false;

  bool isVariable = false;  ///< A whole variable of the source, which is there whatever runs.
  bool isConstant = false;  ///< A table of known extents, whose entries a compiler sees.

  /// What made it. The others stand for a variable of the source, with elements of their own in
  /// each iteration of some loops.
  enum class Origin : uint8_t { Source, Privatized, Expanded };
  Origin origin = Origin::Source;
  std::string standsFor;
  /// Of a small table of integers, what the source fills it with, in the order of memory. Another
  /// build may have others.
  std::vector<int64_t> likelyEntries;

  /// As messages and recipes name it.
  const std::string& sourceName() const { return origin == Origin::Source ? name : standsFor; }
};

/// A number that the source leaves open in the order of its statements, for the search to choose.
struct Hole {
  int number;    ///< In its file.
  bool isGrain;  ///< It multiplies an iterator, and so is positive. Otherwise it is added.
  std::optional<int64_t> given;
  int level;
};

inline Expr holeVariable(int number) { return variable("?" + std::to_string(number)); }

/// Where a statement runs once the holes are filled. The source has several nests, which then share
/// one group of loops.
struct Placement {
  size_t group;  ///< Tells groups apart, as the next tells the bodies of loops.
  size_t body;
  int nest;
  std::string firstLoop;  ///< The iterator of the group's first level.
  // By level.
  std::vector<int> places;      ///< Among what the level holds.
  std::vector<Expr> positions;  ///< In the shared loop, from the iterators and the holes.
  std::vector<bool> isParallel;
};

/// The regular control flow of a region. Its expressions are of type Index and quasi-affine in the
/// enclosing iterators and the symbols: sums, products with a constant, division and remainder by a
/// positive constant, Min, Max, Select, Within, comparisons and logic.
struct Control {
  enum class Kind : uint8_t {
    Loop,       ///< `for (name = start; condition; name += step) body`, which must end.
    Branch,     ///< `if (condition) body else otherwise`
    Statement,  ///< `code`, the unit that schedules order.
  };

  Kind kind;
  std::string name;  ///< A loop's iterator. Statements are numbered by the model.
  Location location;
  Expr start;
  Expr condition;
  int64_t step = 1;
  /// For an iterator that is read after the region: the rank-0 array that receives its last value.
  /// No statement names that array.
  std::string exitValueTo;
  bool parallel = false;  ///< The source runs this loop on several threads.
  std::vector<Control> body;
  std::vector<Control> otherwise;
  /// Mostly one assignment. A branch or loop that depends on data is one statement as a whole.
  /// Targets are Elements. A subscript that is not quasi-affine is taken to reach any value. Each
  /// affine subscript that could spill into another row is wrapped in Within.
  Block code;
  bool runsLastOnly = false;                   ///< Of its instances, only the last need run.
  std::shared_ptr<const Placement> placement;  ///< Of a statement whose order has holes.
};

/// Memory that a symbol or an address was loaded from, which no array that is written may overlap.
/// Each is the name of an Index that the host gives.
struct Watched {
  std::string address;
  std::string bytes;
};

/// A run of whole statements, which one call can replace.
struct Region {
  Location location;
  std::vector<Symbol> symbols;
  std::vector<Array> arrays;
  std::vector<Control> body;
  std::vector<Watched> watched;
  std::vector<Hole> holes;
};

/// One function's tunable part.
struct Kernel {
  std::string function;
  Location location;
  std::vector<Region> regions;  ///< In source order; at least one.
  /// Why other loops of the function are left as they are.
  std::vector<Diagnostic> notes;
  bool relaxed = false;  ///< Floating-point results may round differently.
  /// It was read with flags that let a compiler rearrange floating point, such as -ffast-math.
  bool isFastMath = false;
};

/// Values by the names that `--size` takes.
using Sizes = std::map<std::string, int64_t>;

}  // namespace tunectl::ir
