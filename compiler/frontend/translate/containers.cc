// Translator: what the C++ library does in ways that cannot be followed by inlining it.

#include <clang/AST/ExprCXX.h>
#include <fmt/core.h>

#include "compiler/frontend/facts/classes.h"
#include "compiler/frontend/facts/names.h"
#include "compiler/frontend/memory/paths.h"
#include "compiler/frontend/translate/translator.h"

namespace tunectl::frontend {
namespace {

/// The vector whose insides the place lies in, if there is one.
std::optional<Place> vectorAround(const Place& place) {
  for (size_t length = place.steps.size(); length > 0 && place.steps[length - 1].field;) {
    if (hasEndPointer(place.typeAt(--length))) return place.prefix(length);
  }
  return std::nullopt;
}

/// The vector's pointer to its first element.
Place startOf(Place vector) {
  while (const clang::RecordDecl* record = vector.type()->getAsRecordDecl())
    vector = vector.field(*fieldsOf(*record).at(0));
  return vector;
}

}  // namespace

/// Vectors that a loop takes from another are all of one length, or the original loops run.
Expr Translator::lengthOf(const Place& vector, Where where) {
  Place outermost = afterSwaps(vector, where);
  int depth = 0;
  for (; outermost.hasIndex() && vectorAround(outermost.prefix(outermost.steps.size() - 1));
       ++depth) {
    if (storage.textOfPointer(startOf(outermost).pointee()) || !isPlainVector(outermost.type()))
      break;
    outermost = *vectorAround(outermost.prefix(outermost.steps.size() - 1));
  }
  if (!storage.textOfPointer(startOf(outermost).pointee()))
    refuse(where, "the length of this vector changes from one iteration to the next");
  // A row with a fixed subscript has the name of all the rows.
  Place named = outermost;
  int level = depth;
  for (; named.hasIndex() && vectorAround(named.prefix(named.steps.size() - 1)); ++level)
    named = *vectorAround(named.prefix(named.steps.size() - 1));
  const std::string name =
      lengthNameOf(containerNameOf(*declarationAt(named, named.steps.size())), level);
  const std::string bytes =
      fmt::format("tunectl_row_bytes({}, {})", storage.addressOf(outermost), depth);
  if (depth > 0) {
    symbols.require(bytes + " >= 0", fmt::format("the rows of {} differ in length",
                                                 describePath(named, named.steps.size())));
  }
  const int64_t each = program.bytesOf(startOf(vector).type()->getPointeeType());
  const std::string shown = arrayNameOf(named) + (level == 0 ? "_size" : "_row_size");
  return symbols.addIndex(fmt::format("{} / {}", bytes, each), shown, ir::variable(name));
}

/// A vector's end is so many elements from its start, and thus in the same array.
std::optional<Place> Translator::endOfVector(const Place& pointer, Where where) {
  const clang::FieldDecl* field = pointer.steps.empty() ? nullptr : pointer.steps.back().field;
  const auto vector = field && field->getFieldIndex() == 1 ? vectorAround(pointer) : std::nullopt;
  if (!vector) return std::nullopt;
  return load(startOf(*vector), where).place->advanced(lengthOf(*vector, where), where);
}

/// Between vectors of one length, which keeps their memory.
void Translator::assignVector(const Place& to, const Place& from, Where where) {
  const Expr length = lengthOf(to, where);
  symbols.require(ir::binary(Op::Equal, length, lengthOf(from, where)), "vectors differ in length");
  const Place target = *load(startOf(to), where).place;
  const Place source = *load(startOf(from), where).place;
  const bool isNested = isPlainVector(target.type());
  if (!isNested && !target.type().isTriviallyCopyableType(context))
    refuse(where, "this copies objects");
  repeat(length, false, where, [&](const Expr& i) {
    const auto assign = isNested ? &Translator::assignVector : &Translator::copy;
    (this->*assign)(target.advanced(i, where), source.advanced(i, where), where);
  });
}

/// Of `std::min({a, b, c})`, whose pointer into the list would depend on data.
Expr Translator::extremeOf(const Place& list, bool isLeast, Where where) {
  const Place first = list.firstElement();
  Expr best = load(first, where).number;
  for (int64_t i = 1; i < storage.extentOf(list, where)->value; ++i) {
    const Expr next = load(first.advanced(integer(i), where), where).number;
    const Expr isBetter =
        isLeast ? ir::binary(Op::Less, next, best) : ir::binary(Op::Less, best, next);
    best = spilled(ir::select(isBetter, next, best), isLeast ? "least" : "most", where);
  }
  return best;
}

std::optional<Translator::Value> Translator::standardCall(const clang::CallExpr& expr,
                                                          const FunctionDecl& callee) {
  const Where where = expr.getExprLoc();
  if (!program.isCpp() || !isOfLibrary(callee)) return std::nullopt;
  const llvm::StringRef name = nameOf(callee);
  const auto* list = expr.getNumArgs() == 1
                         ? dyn_cast<clang::CXXStdInitializerListExpr>(&unwrapped(*expr.getArg(0)))
                         : nullptr;
  if (list && (name == "min" || name == "max") && findScalar(expr.getType()))
    return Value{extremeOf(lvalue(*list->getSubExpr()), name == "min", where)};

  const clang::Expr* object = objectOf(expr);
  const auto* method = dyn_cast<clang::CXXMethodDecl>(&callee);
  const bool assigns = method && method->isCopyAssignmentOperator() &&
                       isPlainVector(method->getFunctionObjectParameterType());
  const bool swaps = name == "swap" && expr.getNumArgs() == (object ? 1U : 2U);
  if ((!assigns && !swaps) || expr.getArg(0)->getType()->isPointerType()) return std::nullopt;
  // They are evaluated again where the call is inlined after all.
  const std::array operands = {object ? object : expr.getArg(0),
                               expr.getArg(expr.getNumArgs() - 1)};
  for (const clang::Expr* operand : operands) {
    const Effects& effects = program.effectsOf(operand);
    if (effects.writesThroughPointers || !effects.assigned.empty()) return std::nullopt;
  }
  const Place first = operands[0]->isGLValue() ? lvalue(*operands[0]) : pointer(*operands[0]);
  const Place second = lvalue(*operands[1]);
  if (swaps) return swapSlots(first, second, where) ? std::optional(Value()) : std::nullopt;
  touch(first, true);
  assignVector(withSpilledIndices(first, where), withSpilledIndices(second, where), where);
  return Value{nullptr, first};
}

}  // namespace tunectl::frontend
