#pragma once

// What the front end hands to the rest of the compiler: plain data, free of Clang and isl.

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/error.h"
#include "compiler/ir/stmt.h"

namespace tunectl::ir {

// Within a region, symbols, arrays and the iterators around any one statement have distinct names.
// Each is a C identifier, and the user's own where there is one. "C text" is an expression that is
// valid, safe and free of side effects just before the region, once the region's checks have
// passed.

/// A scalar that the region reads and never writes.
struct Symbol {
  std::string name;
  Scalar type;           ///< Index if an Index expression names it; its other uses then cast it.
  Scalar declared;       ///< The C type of `argument`, which bounds its value.
  std::string argument;  ///< C text: `n`, `N`, `m->cols`, `sizeof a[0] / sizeof a[0][0]`.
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
  /// C text for the address of the element (or table entry) whose subscripts are all 0. Empty for a
  /// temporary, which has no value before or after the region and which tuned code stores itself.
  std::string base;
  /// False where nothing reads it after the region.
  bool liveOut = true;
  /// Arrays with one nonempty group are known not to share elements: fields of one array of
  /// structs.
  std::string group;
  /// Known to share no element with any other array that is marked so too: a variable of its own,
  /// or a `restrict` pointer. Other pairs are tested at run time.
  bool separate = false;
};

/// An offset or a grain of an xfor that is left to the search.
struct Hole {
  int number;  ///< In its file.
  bool isGrain;
  std::optional<int64_t> given;
  int level;
  Location location;
};

inline Expr holeVariable(int number) { return variable("?" + std::to_string(number)); }

/// Where an xfor puts the statements of one body, whatever fills its holes.
struct Placement {
  size_t xfor;  ///< Tells xfors apart, as the next tells bodies.
  size_t body;
  int nest;
  std::string firstLoop;  ///< The iterator of the xfor's first level.
  // By level.
  std::vector<int> places;      ///< Among what the level holds.
  std::vector<Expr> positions;  ///< On the reference axis, from the iterators and the holes.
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
  bool parallel = false;  ///< The source runs this loop under `omp parallel for`.
  std::vector<Control> body;
  std::vector<Control> otherwise;
  /// Mostly one assignment. A branch or loop that depends on data is one statement as a whole.
  /// Targets are Elements. A subscript that is not quasi-affine is taken to reach any value. Each
  /// affine subscript that could spill into another row is wrapped in Within.
  Block code;
  std::shared_ptr<const Placement> placement;  ///< Of a statement in an xfor that has holes.
};

/// Something that the translation relies on. Where it is false, the original loops run.
struct Check {
  std::string condition;
  std::string reason;  ///< What is the matter when it is false; shown by TUNECTL_TRACE.
};

/// Memory that a symbol or a base was loaded from, which no array that is written may overlap.
struct Watched {
  std::string address;  ///< C text.
  std::string size;     ///< C text, in bytes.
};

/// A run of whole C statements that can be wrapped in braces where it stands.
struct Region {
  Location location;
  size_t begin = 0;  ///< Byte offset in the main file of its first token, or of its `#pragma omp`.
  size_t end = 0;    ///< Just past its last token.
  std::vector<Symbol> symbols;
  std::vector<Array> arrays;
  std::vector<Control> body;
  /// Conditions for `#if`. Where one is false, no other C text of the region is compiled.
  std::vector<Check> preprocessorChecks;
  /// C text, evaluated in order before any argument: types, layouts, macros, null pointers.
  /// `TUNECTL_TEXT(...)` is available, and gives its argument's expansion as a string literal.
  std::vector<Check> checks;
  std::vector<Watched> watched;
  /// C statements that run after the tuned code only, such as the net effect of pointer swaps.
  std::string epilogue;
  std::vector<Hole> holes;
};

/// One function's tunable part.
struct Kernel {
  std::string function;
  Location location;
  /// Byte offset of the place at file scope, before the function and its comment, for helpers.
  size_t helpersAt = 0;
  std::vector<Region> regions;  ///< In source order; at least one.
  /// Names that generated code must not declare: all macros, and identifiers that start `tunectl_`.
  std::set<std::string> reservedNames;
  /// Why other loops of the function are left as they are.
  std::vector<Diagnostic> notes;
  bool relaxed = false;  ///< Floating-point results may round differently.
  /// It was read with flags that let a compiler rearrange floating point, such as -ffast-math.
  bool isFastMath = false;
};

/// Values by the names that `--size` takes.
using Sizes = std::map<std::string, int64_t>;

}  // namespace tunectl::ir
