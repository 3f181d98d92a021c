#include "compiler/frontend/facts/own_blocks.h"

#include <clang/AST/Attr.h>

#include "compiler/frontend/facts/classes.h"

namespace tunectl::frontend {
namespace {

/// Written out, since a macro may stand for more in another build.
bool callsOneOf(const clang::Stmt* stmt, std::initializer_list<llvm::StringRef> names) {
  const auto* call = dyn_cast<clang::CallExpr>(stmt);
  return call && call->getBeginLoc().isFileID() && llvm::is_contained(names, libraryNameOf(*call));
}

bool isNull(const clang::Expr& value, const Site& site) {
  return value.IgnoreParenCasts()->isNullPointerConstant(
             site.program.context, clang::Expr::NPC_ValueDependentIsNotNull) !=
         clang::Expr::NPCK_NotNull;
}

bool isFresh(const clang::Expr& value, const Site& site) {
  const clang::Expr* bare = value.IgnoreParenCasts();
  if (const auto* made = dyn_cast<clang::CXXNewExpr>(bare)) {
    return made->getBeginLoc().isFileID() && made->getNumPlacementArgs() == 0 &&
           made->getOperatorNew()->isReplaceableGlobalAllocationFunction() &&
           made->getAllocatedType().isTrivialType(site.program.context);
  }
  return callsOneOf(bare, {"malloc", "calloc", "aligned_alloc"}) ||
         (isNull(value, site) && (value.getBeginLoc().isFileID() ||
                                  site.program.sources.isInSystemMacro(value.getBeginLoc())));
}

/// The operands of a statement that may be a pointer, and yet neither follow it nor pass it on.
std::vector<const clang::Expr*> idleOperandsOf(const clang::Stmt& stmt, const Site& site) {
  if (callsOneOf(&stmt, {"free"})) return allOfKind<clang::Expr>(stmt.children());
  if (const auto* freed = dyn_cast<clang::CXXDeleteExpr>(&stmt)) return {freed->getArgument()};
  if (const auto* branch = dyn_cast<clang::IfStmt>(&stmt)) return {branch->getCond()};
  if (const clang::Expr* negated = operandOf(&stmt, clang::UO_LNot)) return {negated};
  if (const clang::Expr* tested = operandOf(&stmt, clang::CK_PointerToBoolean)) return {tested};
  const auto* binary = dyn_cast<clang::BinaryOperator>(&stmt);
  if (!binary) return {};
  const clang::Expr* left = binary->getLHS();
  const clang::Expr* right = binary->getRHS();
  if (binary->isLogicalOp() ||
      (binary->isEqualityOp() && (isNull(*left, site) || isNull(*right, site))))
    return {left, right};
  return {};
}

/// Counts each mention once.
size_t idleMentionsOf(const VarDecl& pointer, const Site& site) {
  const clang::SourceManager& sources = site.program.sources;
  std::set<const clang::Stmt*> idle;
  const auto note = [&](const clang::Expr* operand) {
    const clang::Expr* name = operand ? operand->IgnoreParenCasts() : nullptr;
    if (!name || variableOf(name) != &pointer) return;
    const SourceLocation place = name->getBeginLoc();
    const bool isAsWritten =
        place.isFileID() ||
        sources.isInSystemMacro(sources.getImmediateExpansionRange(place).getBegin());
    if (isAsWritten && !site.span.contains(site.program.offsetOf(place))) idle.insert(name);
  };
  walk(site.function->getBody(), [&](const clang::Stmt& stmt) {
    for (const clang::Expr* operand : idleOperandsOf(stmt, site)) note(operand);
    const auto* size = dyn_cast<clang::UnaryExprOrTypeTraitExpr>(&stmt);
    if (size && !size->isArgumentType())
      walk(size, [&](const clang::Stmt& part) { note(dyn_cast<clang::Expr>(&part)); });
    if (!isa<clang::CompoundStmt>(stmt)) return;
    // Only as a statement of its own does an assignment hand its value to nothing else.
    for (const clang::Stmt* child : stmt.children()) {
      const auto* assignment = asBinary(child, clang::BO_Assign);
      if (assignment && isFresh(*assignment->getRHS(), site)) note(assignment->getLHS());
    }
  });
  return idle.size();
}

/// A vector that is made from numbers has memory that no other has had.
bool ownsVector(const Site& site, const VarDecl& vector) {
  const auto* made = dyn_cast<clang::CXXConstructExpr>(&unwrapped(*vector.getInit()));
  const auto isNumber = [](const clang::Expr* argument) {
    return argument->isDefaultArgument() || argument->getType()->isArithmeticType();
  };
  return made && llvm::all_of(made->arguments(), isNumber) &&
         site.usage().isNamedOnlyIn(site.span, vector);
}

}  // namespace

bool ownsBlock(const Site& site, const VarDecl& variable) {
  const Usage::OfVariable& uses = site.usage().of(variable);
  const auto isInside = [&](unsigned offset) { return site.span.contains(offset); };
  if (!variable.isLocalVarDecl() || !variable.hasLocalStorage() || variable.hasAttrs() ||
      ownerOf(variable) != site.function || !variable.getLocation().isFileID() ||
      site.program.offsetOf(variable.getLocation()) < site.constructBegin)
    return false;
  const QualType type = variable.getType();
  if (isPlainVector(type)) return variable.hasInit() && ownsVector(site, variable);
  if (!type->isPointerType() || !site.usage().isInPlainSight(variable) ||
      std::ranges::any_of(uses.changes, isInside) ||
      (variable.hasInit() && !isFresh(*variable.getInit(), site)))
    return false;
  return idleMentionsOf(variable, site) + std::ranges::count_if(uses.mentions, isInside) ==
         uses.mentions.size();
}

}  // namespace tunectl::frontend
