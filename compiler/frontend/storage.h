#pragma once

#include "compiler/frontend/place.h"
#include "compiler/frontend/reliance.h"

namespace tunectl::frontend {

/// The elements that one path reaches, such as `p[].x`: what becomes an ir::Array.
struct Family {
  struct Dimension {
    ir::Expr stride;                ///< Null where it selects a pointer from a table.
    ir::Expr extent;                ///< Null where unknown.
    std::vector<ir::Check> checks;  ///< That the stride relies on.
  };

  ir::Array array;  ///< All but the strides.
  std::vector<Dimension> dimensions;
  const clang::VarDecl* variable = nullptr;  ///< Where it is a variable of its own, or part of one.
  clang::SourceLocation firstUse;
  size_t loopsAround = 0;  ///< The declaration of a temporary.
};
using Families = std::map<std::string, Family>;

/// Maps places to arrays, and to symbols where they do not change.
class Storage {
 public:
  Storage(Program& program, const Site& site, Lessons& lessons, Symbols& symbols,
          Reliance& reliance, const Nest& nest)
      : program_(program),
        site_(site),
        lessons_(lessons),
        symbols_(symbols),
        reliance_(reliance),
        nest_(nest) {}

  /// Of a place of arithmetic type, with one subscript for each Dimension.
  ir::Expr element(const Place& place, clang::SourceLocation where);
  ir::Expr target(const Place& place, clang::SourceLocation where);
  /// A temporary that the source does not declare.
  ir::Expr addScalar(const std::string& shown, ir::Scalar type, int instance);
  /// A symbol for a scalar or a field that the region leaves alone, and an element otherwise.
  /// `eagerly` makes a symbol of an array's element too, where that is safe.
  ir::Expr load(const Place& place, bool eagerly, clang::SourceLocation where);
  /// The value that a scalar variable has before the region.
  ir::Expr entryValue(const Place& variable, clang::SourceLocation where);
  /// Whether the region stores to the struct or array, or to a neighbour of it.
  bool isWritten(const Place& aggregate, clang::SourceLocation where);

  /// Of a place of array type.
  ir::Expr extentOf(const Place& array, clang::SourceLocation where);
  /// C text for the pointer's value; nothing unless it is invariant and safe to compute.
  std::optional<std::string> textOfPointer(const Place& pointer);
  /// C text for an lvalue of the place's type, which must not be evaluated.
  std::string specimenOf(const Place& place) { return textOf(place, place.steps.size(), 0); }

  /// Whether something other than its name may reach the variable.
  bool escapes(const clang::VarDecl& variable);
  const Families& families() const { return families_; }
  std::vector<ir::Watched> watched() const;

  /// Lvalues that are known to be safe to read before the region.
  std::set<std::string> readable;

 private:
  /// A place, cut at the last pointer that can be read before the region.
  struct Path {
    size_t cut;
    std::string object;  ///< The key of all that lies behind that pointer.
    std::string key;
  };

  Path pathOf(const Place& place);
  bool makeReadable(const Place& place, size_t length);
  bool requireReached();
  void watch(const Place& place, size_t length, const std::string& key);
  /// The first `length` steps; indices from step `zeroFrom` on are written as 0.
  std::string textOf(const Place& place, size_t length, size_t zeroFrom);
  Family describeFamily(const Place& place, const Path& path, clang::SourceLocation where);
  void layOut(const Place& place, const Path& path, Family& family);
  void layOutTemporary(const Place& place, Family& family);
  ir::Expr extentAt(const Place& place, size_t length, std::vector<ir::Check>& checks);
  void checkTypes(const Place& place, size_t firstStep, bool always);

  Program& program_;
  const Site& site_;
  Lessons& lessons_;
  Symbols& symbols_;
  Reliance& reliance_;
  const Nest& nest_;
  Families families_;
  std::map<std::string, ir::Watched> watched_;
};

}  // namespace tunectl::frontend
