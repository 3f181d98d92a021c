// Translator: constant tables that the loops or their helpers declare. The code before a region
// cannot name one, so it declares a copy.

#include <fmt/format.h>

#include <algorithm>

#include "compiler/frontend/facts/refusal.h"
#include "compiler/frontend/facts/types.h"
#include "compiler/frontend/facts/variable_reads.h"
#include "compiler/frontend/source/input_limits.h"
#include "compiler/frontend/translate/translator.h"
#include "compiler/frontend/values/arithmetic.h"

namespace tunectl::frontend {

using llvm::dyn_cast;

namespace {

/// Whether storing its entries one by one is beyond a region.
bool isUnwieldy(const clang::VarDecl& table) {
  const clang::ASTContext& context = table.getASTContext();
  const auto* list = dyn_cast<clang::InitListExpr>(table.getInit());
  const auto isString = [](const clang::Expr* part) {
    return llvm::isa<clang::StringLiteral>(part);
  };
  return !list || std::ranges::any_of(list->inits(), isString) ||
         context.getConstantArrayElementCount(context.getAsConstantArrayType(table.getType())) >
             kMaxRegionStatements;
}

}  // namespace

bool Translator::keepsItsValue(const clang::VarDecl& variable) {
  if (!variable.hasInit() || variable.getType().isConstant(program_.context))
    return variable.hasInit();
  return !program_.usageOf(*ownerOf(variable)).isMentionedUnseen(variable) && isOnlyRead(variable);
}

bool Translator::isConstantTable(const clang::VarDecl& variable) {
  return variable.isLocalVarDecl() && variable.getType()->isConstantArrayType() &&
         keepsItsValue(variable) &&
         variable.getInit()->isConstantInitializer(program_.context, false);
}

/// A small table with regular subscripts is better off as scalars, so it is not declared here.
bool Translator::declareTable(const clang::VarDecl& variable) {
  if (!pass_.lessons.copiedTables.contains(&variable) &&
      !(isConstantTable(variable) && isUnwieldy(variable))) {
    return false;
  }
  declare(variable);
  Place::Root& root = bindings_.at(&variable).home.root;
  root.instance = copiedTables_.try_emplace(&variable, root.instance).first->second;
  root.loopsAround = 0;
  for (const ir::Expr& extent : root.extents) pass_.symbols.pin(extent);
  return true;
}

ir::Expr Translator::loadFromTemporary(const Place& place, Where where) {
  const ir::Expr element = pass_.storage.element(place, where);
  const clang::VarDecl* variable = place.root.variable;
  if (!variable || !copiedTables_.contains(variable)) {
    unrollAround(element);
    // Unrolling may yet make the subscripts constant.
    if (variable && !pass_.lessons.grew && !std::ranges::all_of(element->operands, isAffine) &&
        isConstantTable(*variable)) {
      pass_.lessons.learn(pass_.lessons.copiedTables, variable);
    }
  } else if (pass_.storage.families().at(element->name).array.isTemporary) {
    std::vector<std::string> entries;
    gatherEntries(variable->getInit(), variable->getType(), place.steps, entries);
    pass_.storage.setContents(
        element->name,
        fmt::format("__extension__({{ static const {} tunectl_table[] = {{{}}}; tunectl_table; }})",
                    ir::spelling(element->type), fmt::join(entries, ", ")));
  }
  return element;
}

/// The C text of each entry that the steps reach with any indices. A null initialiser means zeros.
void Translator::gatherEntries(const clang::Expr* initializer, clang::QualType type,
                               std::span<const Place::Step> steps,
                               std::vector<std::string>& entries) {
  const Where where = initializer ? initializer->getExprLoc() : Where();
  countWork(where);
  if (llvm::isa_and_nonnull<clang::ImplicitValueInitExpr>(initializer)) initializer = nullptr;
  const auto* list = llvm::dyn_cast_or_null<clang::InitListExpr>(initializer);
  const auto part = [&](uint64_t i) {
    return list && i < list->getNumInits() ? list->getInit(i) : nullptr;
  };
  if (list && (steps.empty() || list->isStringLiteralInit()))
    return gatherEntries(part(0), type, steps, entries);
  if (steps.empty()) {
    const ir::Expr entry = initializer ? number(*initializer) : zeroOf(ir::Scalar::Int);
    if (!isInvariant(entry)) refuse(where, "this initialiser is not supported");
    return entries.push_back(pass_.symbols.textOf(convert(scalarOf(type, where), entry)));
  }

  const Place::Step& step = steps.front();
  const auto* string = llvm::dyn_cast_or_null<clang::StringLiteral>(initializer);
  const bool isOddField =
      step.field &&
      (step.field->getParent()->isUnion() ||
       llvm::any_of(step.field->getParent()->fields(),
                    [](const clang::FieldDecl* field) { return field->isBitField(); }));
  if ((initializer && !list && !string) || isOddField)
    refuse(where, "this initialiser is not supported");
  if (step.field)
    return gatherEntries(part(step.field->getFieldIndex()), step.type, steps.subspan(1), entries);
  for (uint64_t i = 0; i < program_.context.getAsConstantArrayType(type)->getZExtSize(); ++i) {
    if (string && i < string->getLength()) {
      entries.push_back(
          fmt::format("({}){}", ir::spelling(scalarOf(step.type, where)), string->getCodeUnit(i)));
    } else {
      gatherEntries(part(i), step.type, steps.subspan(1), entries);
    }
  }
}

}  // namespace tunectl::frontend
