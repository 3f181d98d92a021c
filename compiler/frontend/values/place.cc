#include "compiler/frontend/values/place.h"

#include <algorithm>

#include "compiler/frontend/facts/refusal.h"
#include "compiler/frontend/values/normal_form.h"

namespace tunectl::frontend {

using Kind = Place::Step::Kind;

Place Place::field(const clang::FieldDecl& member) const {
  Place result = *this;
  QualType type = member.getType();
  if (type->isReferenceType()) type = member.getASTContext().getPointerType(type->getPointeeType());
  result.sliced = {};
  result.steps.push_back({.kind = Kind::Field, .type = type, .field = &member});
  return result;
}

Place Place::firstElement() const {
  Place result = *this;
  if (view.empty()) {
    const QualType element = type()->getAsArrayTypeUnsafe()->getElementType();
    result.steps.push_back({Kind::Element, element, integer(0)});
  } else {
    result.view.erase(result.view.begin());
  }
  return result;
}

Place Place::pointee() const {
  Place result = *this;
  result.steps.push_back({Kind::Pointee, type()->getPointeeType(), integer(0)});
  return result;
}

Place Place::advanced(const Expr& count, SourceLocation where) const {
  if (!hasIndex()) {
    if (ir::isConstant(count, 0)) return *this;
    refuse(where, "this steps from a pointer that points into no array");
  }
  Expr offset = count;
  for (const Expr& extent : view) offset = times(offset, extent);
  return withLastIndex(plus(steps.back().index, offset));
}

Place Place::withLastIndex(Expr index) const {
  Place result = *this;
  result.steps.back().index = std::move(index);
  result.steps.back().isSubscripted = true;
  return result;
}

bool haveSamePath(const Place& a, const Place& b) {
  const auto isSameStep = [](const Place::Step& x, const Place::Step& y) {
    return x.kind == y.kind && x.field == y.field;
  };
  return a.root.text == b.root.text && a.root.instance == b.root.instance &&
         std::ranges::equal(a.steps, b.steps, isSameStep) &&
         std::ranges::equal(a.view, b.view, ir::same);
}

Expr distanceBetween(const Place& a, const Place& b) {
  if (!haveSamePath(a, b)) return nullptr;
  const size_t fixed = a.steps.size() - (a.hasIndex() ? 1 : 0);
  for (size_t i = 0; i < fixed; ++i) {
    if (a.steps[i].index && !ir::same(a.steps[i].index, b.steps[i].index)) return nullptr;
  }
  return a.hasIndex() ? normalized(minus(a.steps.back().index, b.steps.back().index)) : integer(0);
}

bool isSamePlace(const Place& a, const Place& b) {
  const Expr distance = distanceBetween(a, b);
  return distance && ir::isConstant(distance, 0);
}

bool liesIn(const Place& part, const Place& whole) {
  const size_t length = whole.steps.size();
  return part.steps.size() >= length && isSamePlace(part.prefix(length), whole.prefix(length)) &&
         !contains(std::span(part.steps).subspan(length), Kind::Pointee, &Place::Step::kind);
}

}  // namespace tunectl::frontend
