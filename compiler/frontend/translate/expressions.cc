// Translator: expressions.

#include <fmt/core.h>
#include <llvm/Support/SaveAndRestore.h>

#include <clang/AST/ExprCXX.h>
#include <clang/AST/ExprConcepts.h>
#include "compiler/frontend/translate/translator.h"

namespace tunectl::frontend {

namespace {

Scalar typeOf(const clang::Expr& expr) { return scalarOf(expr.getType(), expr.getExprLoc()); }

bool isPointer(const clang::Expr& expr) { return expr.getType()->isPointerType(); }

}  // namespace

Translator::Value Translator::value(const clang::Expr& expr) {
  countWork(expr.getExprLoc());
  const SaveAndRestore deeper(depth_, depth_ + 1);
  if (depth_ > kMaxExpressionDepth) {
    refuse(expr.getExprLoc(), tooDeep("this expression is", kMaxExpressionDepth),
           "split it into several statements");
  }
  if (Expr constant = reliance.constantFor(expr)) return {noteConstant(constant, expr)};
  Value result = evaluate(expr);
  // Macros and complex arithmetic repeat their operands, and a tree can double at every level.
  if (result.number && ir::isComplex(result.number->type) && !hasAtMost(200, result.number)) {
    result.number = spilled(result.number, "value", expr.getExprLoc());
  }
  return result;
}

Translator::Value Translator::evaluate(const clang::Expr& expr) {
  if (const clang::Expr* inner = expr.IgnoreParens(); inner != &expr) {
    const auto* parentheses = dyn_cast<clang::ParenExpr>(&expr);
    return value(parentheses ? *parentheses->getSubExpr() : *inner);
  }
  if (const clang::Expr* inner = wrappedBy(&expr)) return value(*inner);
  if (isa<clang::IntegerLiteral, clang::CharacterLiteral, clang::CXXBoolLiteralExpr,
          clang::TypeTraitExpr, clang::SizeOfPackExpr, clang::CXXNoexceptExpr,
          clang::ConceptSpecializationExpr, clang::RequiresExpr>(expr)) {
    const llvm::APSInt bits = expr.EvaluateKnownConstInt(context);
    const Scalar type = typeOf(expr);
    return {integer(
        bits.isSigned() ? bits.getSExtValue() : static_cast<int64_t>(bits.getZExtValue()), type)};
  }
  if (const auto* literal = dyn_cast<clang::FloatingLiteral>(&expr)) {
    return {floatingLiteral(literal->getValue(), typeOf(expr))};
  }
  if (const auto* literal = dyn_cast<clang::ImaginaryLiteral>(&expr)) {
    return {complexOf(zeroOf(realPartOf(typeOf(expr))), number(*literal->getSubExpr()))};
  }
  if (const auto* enumerator = namedBy<clang::EnumConstantDecl>(&expr)) {
    return {noteConstant(reliance.constantFor(*enumerator, typeOf(expr)), expr)};
  }
  if (program.isCpp() && expr.isPRValue() && expr.getType()->isRecordType()) {
    const clang::Expr* original = originalOf(expr);
    if (original) return copiedObject(*original);
    return {nullptr, materialized(expr, expr.getType(), false), true};
  }
  if (isa<clang::CXXThisExpr>(expr)) return {nullptr, thisObject(expr.getExprLoc())};
  if (isa<clang::CXXThrowExpr>(expr)) return fail(expr.getExprLoc()), Value();
  if (isa<clang::CXXNewExpr, clang::CXXDeleteExpr>(expr))
    refuse(expr.getExprLoc(), "this allocates or frees memory", "do that outside the loops");
  const auto* list = dyn_cast<clang::InitListExpr>(&expr);
  if (list && list->getNumInits() == 1) return value(*list->getInit(0));
  if (isa<clang::CXXScalarValueInitExpr, clang::ImplicitValueInitExpr>(expr) ||
      (list && list->getNumInits() == 0))
    return expr.getType()->isVoidType() ? Value() : zeroValueOf(expr.getType(), expr.getExprLoc());
  if (const auto* conversion = dyn_cast<clang::CastExpr>(&expr)) return cast(*conversion);
  if (const auto* operation = dyn_cast<clang::BinaryOperator>(&expr)) return binary(*operation);
  const auto* operation = dyn_cast<clang::UnaryOperator>(&expr);
  if (operation && operation->getOpcode() != clang::UO_Deref) return unary(*operation);
  if (const auto* invocation = dyn_cast<clang::CallExpr>(&expr))
    return call(*invocation, {.isRead = true});
  if ((expr.isGLValue() && !isa<clang::ConditionalOperator>(expr)) ||
      isa<clang::MemberExpr>(expr)) {
    const auto* selection = dyn_cast<clang::MemberExpr>(&expr);
    const Expr constant = selection ? compileTimeValueOf(*selection->getMemberDecl()) : nullptr;
    if (!constant) return load(lvalue(expr), expr.getExprLoc());
    discard(*selection->getBase());
    return {constant};
  }
  if (const auto* trait = dyn_cast<clang::UnaryExprOrTypeTraitExpr>(&expr)) return {size(*trait)};
  if (const auto* choice = dyn_cast<clang::ConditionalOperator>(&expr)) {
    return choose(
        truth(*choice->getCond()), expr.getExprLoc(), [&] { return value(*choice->getTrueExpr()); },
        [&] { return value(*choice->getFalseExpr()); });
  }
  if (const auto* block = dyn_cast<clang::StmtExpr>(&expr)) {
    const clang::CompoundStmt* body = block->getSubStmt();
    if (program.effectsOf(body).jumps())
      refuse(expr.getExprLoc(), "this jumps out of an expression");
    const SaveAndRestore inside(calls_, calls_ + 1);
    for (const clang::Stmt* stmt : body->body()) {
      if (stmt == body->body_back() && isa<clang::Expr>(stmt))
        return value(*llvm::cast<clang::Expr>(stmt));
      statement(*stmt);
    }
    return {};
  }
  if (isa<clang::AtomicExpr>(expr))
    refuse(expr.getExprLoc(), "atomic accesses cannot be reordered");
  refuse(expr.getExprLoc(), "this kind of expression is not supported",
         "compute it into a variable before the loops");
}

Expr Translator::number(const clang::Expr& expr) {
  typeOf(expr);
  const Expr result = value(expr).number;
  if (!result) refuse(expr.getExprLoc(), "this gives no value");
  return result;
}

Expr Translator::index(const clang::Expr& expr) {
  const SaveAndRestore eager(eager_, true);
  const Expr typed = number(expr);
  unrollAroundTables(typed);
  return withRanges(indexer.offsetOf(typed));
}

Expr Translator::truth(const clang::Expr& expr) {
  if (isa<clang::StringLiteral>(expr.IgnoreParenImpCasts())) return integer(1, Scalar::Int);
  if (isPointer(expr)) return comparePointers(Op::NotEqual, pointer(expr), {}, expr.getExprLoc());
  return isNonzero(number(expr));
}

Translator::Value Translator::cast(const clang::CastExpr& expr) {
  const clang::Expr& operand = *expr.getSubExpr();
  const Where where = expr.getExprLoc();
  const bool isWritten = isa<clang::ExplicitCastExpr>(expr);
  if (isWritten) reliance.onType(expr.getType());
  if (expr.isGLValue() && expr.getCastKind() != clang::CK_NoOp) return load(lvalue(expr), where);
  switch (expr.getCastKind()) {
    case clang::CK_LValueToRValue:
    case clang::CK_UserDefinedConversion: return value(operand);
    case clang::CK_DerivedToBase:
    case clang::CK_UncheckedDerivedToBase:
    case clang::CK_BaseToDerived:
      return {nullptr, seenAs(pointer(operand), expr.getType()->getPointeeType(), where)};
    case clang::CK_Dynamic: refuse(where, "what this cast gives depends on the object's class");
    case clang::CK_ArrayToPointerDecay: return {nullptr, lvalue(operand).firstElement()};
    case clang::CK_NullToPointer: return {nullptr, Place()};
    case clang::CK_PointerToBoolean: return {convert(Scalar::Bool, truth(operand))};
    case clang::CK_ToVoid: discard(operand); return {};
    case clang::CK_FunctionToPointerDecay: refuse(where, "pointers to functions are not supported");
    case clang::CK_PointerToIntegral:
    case clang::CK_IntegralToPointer:
      refuse(where, "this converts between a pointer and an integer");
    default: break;
  }
  if (isPointer(expr)) {
    // An implicit conversion takes effect where the pointer is bound to a variable.
    const Place place = pointer(operand);
    return {nullptr, isWritten ? converted(place, expr.getType()->getPointeeType(), where) : place};
  }
  if (expr.getCastKind() == clang::CK_NoOp) return value(operand);
  const Scalar type = typeOf(expr);
  if (type == Scalar::Bool && program.isCpp()) return {truth(operand)};
  return {convert(type, number(operand))};
}

Translator::Value Translator::unary(const clang::UnaryOperator& expr) {
  const clang::Expr& operand = *expr.getSubExpr();
  if (expr.isIncrementDecrementOp()) return increment(expr);
  if (expr.getOpcode() == clang::UO_AddrOf) return {nullptr, lvalue(operand)};
  if (expr.getOpcode() == clang::UO_LNot) return {ir::unary(Op::Not, truth(operand))};
  const Expr inner = number(operand);
  switch (expr.getOpcode()) {
    case clang::UO_Plus: return {inner};
    case clang::UO_Real:
    case clang::UO_Imag:
      if (!ir::isComplex(inner->type)) refuse(expr.getExprLoc(), "this is no complex number");
      return {partOf(inner, expr.getOpcode() == clang::UO_Imag)};
    case clang::UO_Minus:
      if (inner->op == Op::Integer && inner->value > 0 && !ir::isUnsigned(inner->type)) {
        return {integer(-inner->value, inner->type)};
      }
      return {ir::unary(Op::Negate, inner)};
    case clang::UO_Not:
      if (!ir::isComplex(inner->type)) return {ir::unary(Op::Complement, inner)};
      return {complexOf(partOf(inner, false), ir::unary(Op::Negate, partOf(inner, true)))};
    default: refuse(expr.getExprLoc(), "this operator is not supported");
  }
}

Translator::Value Translator::binary(const clang::BinaryOperator& expr) {
  const clang::Expr& left = *expr.getLHS();
  const clang::Expr& right = *expr.getRHS();
  const Where where = expr.getExprLoc();
  if (expr.isAssignmentOp()) return assignment(expr, true);
  if (expr.isLogicalOp()) return {logical(expr)};
  if (expr.isCommaOp()) {
    discard(left);
    return value(right);
  }
  if (expr.isPtrMemOp() || expr.getOpcode() == clang::BO_Cmp)
    refuse(where, "this operator is not supported");
  const Op op = operatorOf(expr);
  if (isPointer(left) && isPointer(right)) {
    Place a;
    Place b;
    inAnyOrder(expr, [&] { a = pointer(left); }, [&] { b = pointer(right); });
    if (op != Op::Subtract) return {comparePointers(op, a, b, where)};
    if (left.getType()->isVoidPointerType()) refuse(where, "this subtracts pointers to void");
    return {ir::cast(typeOf(expr), distance(a, b, where))};
  }
  if (isPointer(left) || isPointer(right)) {
    const clang::Expr& start = isPointer(left) ? left : right;
    const clang::Expr& count = isPointer(left) ? right : left;
    Place place;
    inAnyOrder(
        expr, [&] { place = pointer(start); },
        [&] { place = advanced(start, place, count, op == Op::Subtract); });
    return {nullptr, place};
  }
  Expr result;
  inAnyOrder(
      expr, [&] { result = number(left); },
      [&] { result = applyOperator(op, result, number(right)); });
  return {op == Op::Multiply ? foldableProduct(result) : result};
}

Expr Translator::logical(const clang::BinaryOperator& expr) {
  const bool isAnd = expr.getOpcode() == clang::BO_LAnd;
  const Expr left = truth(*expr.getLHS());
  Expr right;
  const Arm evaluated = [&] { return Value{right = truth(*expr.getRHS())}; };
  const Arm cutShort = [&] { return Value{integer(isAnd ? 0 : 1, Scalar::Int)}; };
  const Expr result =
      choose(left, expr.getExprLoc(), isAnd ? evaluated : cutShort, isAnd ? cutShort : evaluated)
          .number;
  if (result == right || result->op != Op::Select) return result;
  return ir::binary(isAnd ? Op::And : Op::Or, result->operands[0], right);
}

Translator::Value Translator::assignment(const clang::BinaryOperator& expr, bool isUsed,
                                         Place* target) {
  const clang::Expr& right = *expr.getRHS();
  const Where where = expr.getLHS()->getExprLoc();
  const auto* compound = dyn_cast<clang::CompoundAssignOperator>(&expr);
  Place place;
  Value given;
  const auto findTarget = [&] {
    place = lvalue(*expr.getLHS());
    if (isUsed) place = withSpilledIndices(place, where);
    if (target) *target = place;
  };
  inAnyOrder(expr, findTarget, [&] {
    const SaveAndRestore eager(
        eager_, compound ? eager_ : place.isVariable() && place.type()->isIntegerType());
    given = compound && isPointer(expr) ? Value{index(right)}
            : compound                  ? Value{number(right)}
                                        : value(right);
  });
  if (!compound) return store(place, given, where);
  const Op op = operatorOf(expr);
  const Expr& operand = given.number;
  if (isPointer(expr)) {
    if (expr.getType()->isVoidPointerType()) refuse(where, "this steps a pointer to void");
    const Expr count = op == Op::Subtract ? ir::unary(Op::Negate, operand) : operand;
    return store(place, {nullptr, load(place, where).place->advanced(count, where)}, where);
  }
  Expr old = load(place, where).number;
  const Scalar type = scalarOf(compound->getComputationLHSType(), where);
  old = convert(ir::isComplex(type) && !ir::isComplex(old->type) ? realPartOf(type) : type, old);
  return store(place, {applyOperator(op, old, operand)}, where);
}

Translator::Value Translator::increment(const clang::UnaryOperator& expr, Place* target) {
  const Where where = expr.getExprLoc();
  const Place place = withSpilledIndices(lvalue(*expr.getSubExpr()), where);
  if (target) *target = place;
  Value old = load(place, where);
  Value changed;
  if (old.place) {
    if (expr.getType()->isVoidPointerType()) refuse(where, "this steps a pointer to void");
    changed.place = old.place->advanced(integer(expr.isIncrementOp() ? 1 : -1), where);
  } else {
    const Scalar type = ir::sizeOf(old.number->type) < 4 ? Scalar::Int : old.number->type;
    changed.number = applyOperator(expr.isIncrementOp() ? Op::Add : Op::Subtract,
                                   convert(type, old.number), integer(1, Scalar::Int));
    if (expr.isPostfix() && readsMemory(old.number)) old.number = spilled(old.number, "old", where);
  }
  const Value stored = store(place, changed, where);
  return expr.isPostfix() ? old : stored;
}

Expr Translator::size(const clang::UnaryExprOrTypeTraitExpr& expr) {
  const Where where = expr.getExprLoc();
  if (expr.getKind() != clang::UETT_SizeOf) refuse(where, "this operator is not supported");
  QualType type = expr.getTypeOfArgument();
  // The declarations that shape it are relied on.
  if (program.isCpp() && !type->isVariablyModifiedType())
    return integer(program.bytesOf(type.getNonReferenceType()), typeOf(expr));
  Expr bytes = integer(1);
  if (!expr.isArgumentType() && expr.getArgumentExpr()->isLValue()) {
    if (expr.getArgumentExpr()->HasSideEffects(context)) {
      refuse(where, "the operand of sizeof has side effects");
    }
    // The operand is not evaluated, so it shows nothing to be readable.
    const SaveAndRestore unreached(nest.branches, nest.branches + 2);
    bytes = bytesOf(lvalue(*expr.getArgumentExpr()), where);
  } else {
    reliance.onType(type);
    while (const clang::ArrayType* array = context.getAsArrayType(type)) {
      bytes = times(bytes, invariantExtent(*array, where));
      type = array->getElementType();
    }
    const int64_t each = program.bytesOf(type);
    if (type->isRecordType()) {
      const std::string name = type.getAsString();
      if (!expr.isArgumentType() || name.find('(') != std::string::npos ||
          type->getAsRecordDecl()->getParentFunctionOrMethod()) {
        refuse(where, "the size of this struct cannot be tested before the loops");
      }
      symbols.require(fmt::format("sizeof({}) == {}", name, each),
                      fmt::format("the size of {} has changed", name));
    }
    bytes = times(bytes, integer(each));
  }
  return convert(typeOf(expr), bytes);
}

}  // namespace tunectl::frontend
