// Translator: lvalues and pointers.

#include <clang/AST/ExprCXX.h>
#include <fmt/core.h>

#include "compiler/frontend/facts/names.h"
#include "compiler/frontend/facts/scope.h"
#include "compiler/frontend/translate/translator.h"

namespace tunectl::frontend {

Place Translator::lvalue(const clang::Expr& written) {
  const clang::Expr& expr = unwrapped(written);
  const Where where = expr.getExprLoc();
  countWork(where);
  if (expr.getType().isVolatileQualified()) {
    refuse(where, "volatile accesses may be neither reordered nor merged",
           "compute into ordinary memory, and copy afterwards");
  }
  if (expr.getType()->isAtomicType()) refuse(where, "atomic accesses cannot be reordered");
  const auto pointedTo = [&](const clang::Expr& operand) {
    Place place = pointer(operand);
    if (place.isNull()) refuse(where, "this goes through a null pointer");
    return place;
  };
  if (const auto* name = dyn_cast<clang::DeclRefExpr>(&expr)) return named(*name);
  if (const auto* subscript = dyn_cast<clang::ArraySubscriptExpr>(&expr)) {
    const clang::Expr& base = *subscript->getBase();
    if (!base.getType()->isPointerType()) refuse(where, "vector types are not supported");
    Place start;
    Place element;
    inAnyOrder(
        expr, [&] { start = pointedTo(base); },
        [&] { element = advanced(base, start, *subscript->getIdx(), false); });
    return element;
  }
  if (const auto* selection = dyn_cast<clang::MemberExpr>(&expr)) return selected(*selection);
  if (const clang::Expr* operand = operandOf(&expr, clang::UO_Deref)) return pointedTo(*operand);
  if (const auto* literal = dyn_cast<clang::CompoundLiteralExpr>(&expr)) {
    Place place = temporary("literal", expr.getType());
    initialize(place, *literal->getInitializer());
    return place;
  }
  // The rest are lvalues in C++ alone.
  if (const auto* made = dyn_cast<clang::MaterializeTemporaryExpr>(&expr))
    return materialized(*made->getSubExpr(), expr.getType(), false);
  if (const auto* conversion = dyn_cast<clang::CastExpr>(&expr)) return castObject(*conversion);
  const auto* list = dyn_cast<clang::InitListExpr>(&expr);
  if (list && list->isTransparent()) return lvalue(*list->getInit(0));
  if (const auto* pair = asBinary(&expr, clang::BO_Comma))
    return discard(*pair->getLHS()), lvalue(*pair->getRHS());
  std::optional<Place> place;
  if (const auto* invocation = dyn_cast<clang::CallExpr>(&expr)) {
    place = call(*invocation, {}).place;
  } else if (const auto* choice = dyn_cast<clang::ConditionalOperator>(&expr)) {
    const auto arm = [&](const clang::Expr* operand) {
      return [this, operand] {
        return operand->isGLValue() ? Value{nullptr, lvalue(*operand)} : value(*operand);
      };
    };
    place = choose(truth(*choice->getCond()), where, arm(choice->getTrueExpr()),
                   arm(choice->getFalseExpr()))
                .place;
  } else if (targetOf(expr)) {
    const auto* store = dyn_cast<clang::BinaryOperator>(&expr);
    store ? assignment(*store, true, &place.emplace())
          : increment(llvm::cast<clang::UnaryOperator>(expr), &place.emplace());
  }
  if (place) return *place;
  refuse(where, "this kind of expression is not supported",
         "compute it into a variable before the loops");
}

Place Translator::named(const clang::DeclRefExpr& name) {
  const Where where = name.getExprLoc();
  if (const auto place = captured(name.getDecl(), where)) return *place;
  if (const VarDecl* variable = variableOf(&name)) return bindingOf(*variable, where).home;
  const auto* part = dyn_cast<clang::BindingDecl>(name.getDecl());
  if (!part) refuse(where, "pointers to functions are not supported");
  if (bindings_.contains(llvm::cast<VarDecl>(part->getDecomposedDecl())))
    return lvalue(*part->getBinding());
  if (!site.sees(*part) || part->getBinding()->refersToBitField())
    refuse(where, fmt::format("'{}' cannot be named where the loops start", *part));
  const std::string text = part->getNameAsString();
  return outerPlaceOf(
      site, program.standIn("part", text, context.getLValueReferenceType(name.getType())), text);
}

/// Of a cast to a reference.
Place Translator::castObject(const clang::CastExpr& expr) {
  const Where where = expr.getExprLoc();
  const Place place = lvalue(*expr.getSubExpr());
  switch (expr.getCastKind()) {
    case clang::CK_NoOp:
    case clang::CK_UserDefinedConversion: return place;
    case clang::CK_DerivedToBase:
    case clang::CK_UncheckedDerivedToBase:
    case clang::CK_BaseToDerived: return seenAs(place, expr.getType(), where);
    default: refuse(where, "this reads memory as another type", "convert it before the loops");
  }
}

Place Translator::pointer(const clang::Expr& expr) {
  const Value result = value(expr);
  if (!result.place) refuse(expr.getExprLoc(), "this gives no value");
  return *result.place;
}

Place Translator::advanced(const clang::Expr& pointerExpr, const Place& place,
                           const clang::Expr& count, bool backwards) {
  const Where where = pointerExpr.getExprLoc();
  if (pointerExpr.getType()->isVoidPointerType()) refuse(where, "this steps a pointer to void");
  const Expr offset = index(count);
  return place.advanced(backwards ? ir::unary(Op::Negate, offset) : offset, where);
}

Expr Translator::invariantExtent(const clang::ArrayType& array, Where where) {
  if (const auto* fixed = dyn_cast<clang::ConstantArrayType>(&array)) {
    return integer(fixed->getSize().getSExtValue());
  }
  const auto* variable = dyn_cast<clang::VariableArrayType>(&array);
  const clang::Expr* size = variable ? variable->getSizeExpr() : nullptr;
  const Expr extent = size && !size->HasSideEffects(context) ? index(*size) : nullptr;
  if (!extent || !isInvariant(extent)) {
    refuse(where, "the length of this array changes inside the loops",
           "give it its largest length");
  }
  return extent;
}

/// Variable extents are tested at run time.
bool Translator::hasShape(const Place& place, QualType type, Where where) {
  const clang::ArrayType* array = context.getAsArrayType(type);
  if (!array || !place.isArray()) {
    return !array && !place.isArray() &&
           (context.hasSameUnqualifiedType(place.type(), type) ||
            (type->isPointerType() && context.hasSimilarType(place.type(), type)));
  }
  if (!hasShape(place.firstElement(), array->getElementType(), where)) return false;
  const auto* own = place.view.empty() ? context.getAsConstantArrayType(place.type()) : nullptr;
  if (const auto* fixed = dyn_cast<clang::ConstantArrayType>(array); fixed && own) {
    return fixed->getZExtSize() == own->getZExtSize();
  }
  if (isa<clang::IncompleteArrayType>(array)) return true;
  const Expr wanted = invariantExtent(*array, where);
  const Expr extent = storage.extentOf(place, where);
  if (!ir::same(extent, wanted)) {
    symbols.require(ir::binary(Op::Equal, extent, wanted),
                    fmt::format("rows are not {} long", describe(wanted)));
  }
  return true;
}

Place Translator::converted(Place place, QualType pointee, Where where) {
  if (place.isNull() || pointee->isVoidType() || hasShape(place, pointee, where)) return place;
  std::vector<Expr> view;
  QualType leaf = pointee;
  while (const clang::ArrayType* array = context.getAsArrayType(leaf)) {
    if (leaf->isVariableArrayType() && !isa<clang::ArrayType>(leaf.IgnoreParens())) {
      refuse(where, "this converts to rows whose length was fixed by a typedef");
    }
    view.push_back(invariantExtent(*array, where));
    leaf = array->getElementType();
  }
  if (!view.empty() && functions_.size() > 1) reliance.onText(functions_.back()->getSourceRange());
  place.view.clear();
  while (place.type()->isArrayType()) place = place.firstElement();
  if (!context.hasSameUnqualifiedType(place.type(), leaf)) {
    const auto text = storage.textOfPointer(place);
    const auto scalar = findScalar(leaf);
    std::string name = scalar ? std::string(ir::spelling(*scalar)) : leaf.getAsString();
    if (program.isCpp() && !scalar) name = canSpellAt(site, leaf) ? spellingOf(leaf, context) : "";
    const clang::RecordDecl* record = leaf->getAsRecordDecl();
    if (!text || name.empty() || !(scalar || (record && !record->getParentFunctionOrMethod()))) {
      refuse(where, "this reads memory as another type", "convert the pointer before the loops");
    }
    place = Place{{.variable = place.root.variable,
                   .text = fmt::format("(({} *)(void *){})", name, *text),
                   .type = context.getPointerType(leaf),
                   .isCast = true}}
                .pointee();
  }
  if (!view.empty() && !place.hasIndex()) refuse(where, "this reads a single value as an array");
  place.view = std::move(view);
  return place;
}

Expr Translator::distance(const Place& a, const Place& b, Where where) {
  if (a.view.empty() && a.hasIndex() && b.hasIndex()) {
    if (Expr known = distanceBetween(a, b)) return known;
    const auto from = storage.textOfPointer(b.withLastIndex(integer(0)));
    const auto to = storage.textOfPointer(a.withLastIndex(integer(0)));
    if (from && to && b.view.empty() && context.hasSameUnqualifiedType(a.type(), b.type())) {
      const std::string bytes = fmt::format("((long)(void *){} - (long)(void *){})", *to, *from);
      const std::string each = symbols.textOf(bytesOf(a, where));
      symbols.require(fmt::format("{} % {} == 0", bytes, each),
                      fmt::format("{} and {} point into different arrays", *to, *from));
      const Expr gap = symbols.addIndex(fmt::format("{} / {}", bytes, each), "distance", nullptr);
      return plus(gap, minus(a.steps.back().index, b.steps.back().index));
    }
  }
  refuse(where, "the distance between these pointers is unknown", "count with an integer");
}

Expr Translator::comparePointers(Op op, const Place& a, const Place& b, Where where) {
  if (!a.isNull() && !b.isNull()) {
    return ir::cast(Scalar::Int, ir::binary(op, distance(a, b, where), integer(0)));
  }
  const Place& other = a.isNull() ? b : a;
  Expr isSet = integer(other.isNull() ? 0 : 1, Scalar::Int);
  if (other.hasIndex() && other.steps.back().kind == Place::Step::Kind::Pointee) {
    const auto text = storage.textOfPointer(other.withLastIndex(integer(0)));
    if (!text) refuse(where, "this tests a pointer that is chosen inside the loops");
    const std::string shown = shownNameAt(other, other.steps.size());
    isSet = symbols.add(*text + " != 0", "has_" + shown, Scalar::Int, integer(1));
  }
  if (op != Op::Equal && op != Op::NotEqual) refuse(where, "this orders a null pointer");
  return ir::binary(op, isSet, zeroOf(Scalar::Int));
}

}  // namespace tunectl::frontend
