#pragma once

#include "compiler/frontend/facts/site.h"
#include "compiler/frontend/memory/paths.h"
#include "compiler/frontend/memory/presence.h"

namespace tunectl::frontend {

/// The elements that one path reaches, such as `p[].x`: what becomes an ir::Array.
struct Family {
  struct Dimension {
    Expr stride;                      ///< Null where it selects a pointer from a table.
    Expr extent;                      ///< Null where unknown.
    std::vector<host::Check> checks;  ///< That the stride relies on.
  };

  ir::Array array;      ///< All but the strides.
  std::string address;  ///< C text, unless it is a temporary.
  std::vector<Dimension> dimensions;
  const VarDecl* variable = nullptr;  ///< Where it is a variable of its own, or part of one.
  const VarDecl* root = nullptr;      ///< Where the way to it starts.
  bool isOneBlock = false;            ///< That way follows one pointer, and casts nothing.
  SourceLocation firstUse;
  size_t loopsAround = 0;  ///< The declaration of a temporary.
  bool isScratch = false;  ///< A temporary that is declared before the region.
  bool isBounded = false;  ///< Its subscripts from data are known to lie within its extents.
  /// Of a table whose pointers lie among other fields, the group of those fields.
  std::string interleavedWith;
};
using Families = std::map<std::string, Family>;

/// Maps places to arrays, and to symbols where they do not change.
class Storage {
 public:
  Storage(const Site& site, Lessons& lessons, Symbols& symbols, Presence& presence)
      : site_(site), lessons_(lessons), symbols_(symbols), presence_(presence) {}

  /// Of a place of arithmetic type, with one subscript for each Dimension.
  Expr element(const Place& place, SourceLocation where);
  Expr target(const Place& place, SourceLocation where);
  /// A temporary that the source does not declare.
  Expr addScalar(const std::string& shown, Scalar type, int instance);
  /// Makes a temporary array constant, with C text for the address of its entries.
  void setContents(const std::string& array, const std::string& address);
  void setLikelyEntries(const std::string& array, std::vector<int64_t> entries) {
    families_.at(array).array.likelyEntries = std::move(entries);
  }
  /// The present code reads or writes the place.
  void noteAccess(const Place& place);
  /// A symbol for a scalar or a field that the region leaves alone, and an element otherwise.
  /// `eagerly` makes a symbol of an array's element too, where that is safe.
  Expr load(const Place& place, bool eagerly, SourceLocation where);
  /// The value that a scalar variable has before the region.
  Expr entryValue(const Place& variable, SourceLocation where);
  /// Whether the region stores to the struct or array, or to a neighbour of it.
  bool isWritten(const Place& aggregate, SourceLocation where);

  /// Of a place of array type.
  Expr extentOf(const Place& array, SourceLocation where);
  /// C text for the pointer's value; nothing unless it is invariant and safe to compute.
  std::optional<std::string> textOfPointer(const Place& pointer);
  /// C text for an lvalue of the place's type, which must not be evaluated.
  std::string specimenOf(const Place& place) { return textOf(place, place.steps.size(), 0); }
  /// C text for a place with invariant indices.
  std::string textOf(const Place& place) {
    return textOf(place, place.steps.size(), place.steps.size());
  }

  /// C text for the address of a place with invariant indices, which is made safe to compute.
  std::string addressOf(const Place& place);
  /// Requires that no other path leads into an object that the epilogue stores to. Comes last.
  void requireSoleName(const Place& slot);
  void requireOutside(const std::string& address, const Place& slot);

  const Families& families() const { return families_; }
  /// With C text for each part.
  std::vector<ir::Watched> watched() const;
  /// For an lvalue that no pointer reaches.
  void leaveUnwatched(const std::string& text) { unwatched_.insert("&" + text); }

 private:
  /// A place, cut at the last pointer that can be read before the region.
  struct Path {
    size_t cut;
    std::string object;  ///< The key of all that lies behind that pointer.
    std::string key;
  };

  Path pathOf(const Place& place);
  bool makeReadable(const Place& place, size_t length);
  void watch(const Place& place, size_t length, const std::string& key);
  /// The first `length` steps; indices from step `zeroFrom` on are written as 0.
  std::string textOf(const Place& place, size_t length, size_t zeroFrom) {
    return textOfPath(site_, symbols_, place, length, zeroFrom);
  }
  std::string textOfValue(const Place& place);
  Family describeFamily(const Place& place, const Path& path, SourceLocation where);
  void layOut(const Place& place, const Path& path, Family& family);
  std::vector<Expr> subscriptsOf(const Place& place, const Path& path);
  Expr offsetAlong(const Place& place, size_t begin, size_t end, int64_t unit, bool withFields,
                   bool withIndices);
  void layOutTemporary(const Place& place, Family& family);
  Expr extentAt(const Place& place, size_t length, std::vector<host::Check>& checks);
  void checkTypes(const Place& place, size_t firstStep, bool always);

  const Site& site_;
  Program& program_ = site_.program;
  Lessons& lessons_;
  Symbols& symbols_;
  Presence& presence_;
  std::set<std::string> readable_;  ///< Lvalues that are safe to read before the region.
  /// Each lvalue that is read before the region, and each array, by C text for its address.
  std::map<std::string, std::pair<Place, std::optional<size_t>>> paths_;  ///< With an array's cut.
  Families families_;
  std::map<std::string, ir::Watched> watched_;
  std::set<std::string> unwatched_;
};

}  // namespace tunectl::frontend
