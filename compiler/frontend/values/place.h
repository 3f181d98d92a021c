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
    bool isReference = false;   ///< What `variable` refers to, which other names may reach too.
    bool isOpaque = false;      ///< The site cannot name its fields.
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
  /// The base class that the object is seen as; otherwise null.
  QualType sliced;

  /// A default Place is the null pointer.
  bool isNull() const { return root.type.isNull(); }
  bool isTemporary() const { return root.instance != 0; }
  bool isVariable() const {
    return steps.empty() && root.variable && !root.isCast && !root.isReference;
  }
  bool isArray() const { return !view.empty() || type()->isArrayType(); }
  bool hasIndex() const { return !steps.empty() && steps.back().index; }
  QualType type() const { return sliced.isNull() ? typeAt(steps.size()) : sliced; }
  /// Of the whole object that the first `length` steps lead to.
  QualType typeAt(size_t length) const { return length == 0 ? root.type : steps[length - 1].type; }
  Place prefix(size_t length) const {
    return {root, {steps.begin(), steps.begin() + static_cast<long>(length)}};
  }

  /// A reference counts as a pointer.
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

/// Whether the first is the second, or a part of it, to which no further pointer leads.
bool liesIn(const Place& part, const Place& whole);

}  // namespace tunectl::frontend
