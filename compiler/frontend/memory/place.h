#pragma once

#include <string>
#include <vector>

#include "compiler/frontend/facts/syntax.h"
#include "compiler/frontend/values/nest.h"

namespace tunectl::frontend {

/// An object, as the path to it from a variable. A pointer is the place that it points to.
struct Place {
  struct Root {
    const VarDecl* variable = nullptr;  ///< Null for a value that has no declaration.
    std::string text;                   ///< C text; a name only, for a temporary.
    QualType type;
    int instance = 0;           ///< Nonzero for a temporary, which lives inside the region.
    std::vector<Expr> extents;  ///< Of a temporary array.
    bool isCast = false;        ///< Sees the memory of `variable` as another type.
    size_t loopsAround = 0;     ///< The regular loops around the declaration of a temporary.
  };

  struct Step {
    enum class Kind : uint8_t {
      Field,
      Element,  ///< Of an array.
      Pointee,  ///< Reads a pointer, and goes `index` elements on from where it points.
    };

    Kind kind;
    QualType type;  ///< Of what it leads to.
    Expr index;
    const clang::FieldDecl* field = nullptr;
    bool isSubscripted = false;  ///< Unlike `*p` and `p->x`, which take one object to be there.
  };

  Root root;
  std::vector<Step> steps;
  /// The extents of the array that flat memory is seen as, after a cast to a pointer to rows.
  std::vector<Expr> view;

  /// A default Place is the null pointer.
  bool isNull() const { return root.type.isNull(); }
  bool isTemporary() const { return root.instance != 0; }
  bool isVariable() const { return steps.empty() && root.variable && !root.isCast; }
  bool isArray() const { return !view.empty() || type()->isArrayType(); }
  bool hasIndex() const { return !steps.empty() && steps.back().index; }
  QualType type() const { return steps.empty() ? root.type : steps.back().type; }

  Place field(const clang::FieldDecl& member) const;
  /// Of the array that this is.
  Place firstElement() const;
  /// Of the pointer that this is.
  Place pointee() const;
  /// `count` objects further on. Refuses where this is no element of an array.
  Place advanced(const Expr& count, SourceLocation where) const;
  Place withLastIndex(Expr index) const;
};

/// Whether they differ in nothing but their indices.
bool haveSamePath(const Place& a, const Place& b);
/// How far `a` lies beyond `b`, if they differ in nothing but the last index; otherwise null.
Expr distanceBetween(const Place& a, const Place& b);
bool isSamePlace(const Place& a, const Place& b);

}  // namespace tunectl::frontend
