// Translator: constant tables that the loops or their helpers declare. The code before a region
// cannot name one, so it declares a copy.

#include "compiler/frontend/translate/translator.h"

namespace tunectl::frontend {

namespace {

/// Whether storing its entries one by one is beyond a region.
bool isUnwieldy(const VarDecl& table) {
  const clang::ASTContext& context = table.getASTContext();
  const auto* list = dyn_cast<clang::InitListExpr>(table.getInit());
  const auto isString = [](const clang::Expr* part) { return isa<clang::StringLiteral>(part); };
  return !list || std::ranges::any_of(list->inits(), isString) ||
         context.getConstantArrayElementCount(context.getAsConstantArrayType(table.getType())) >
             kMaxRegionStatements;
}

}  // namespace

bool Translator::keepsItsValue(const VarDecl& variable) {
  if (isSetAtRunTime(variable) || variable.getType()->isReferenceType()) return false;
  if (!variable.hasInit() || variable.getType().isConstant(context)) return variable.hasInit();
  return !program.usageOf(*ownerOf(variable)).isMentionedUnseen(variable) && isOnlyRead(variable);
}

bool Translator::isConstantTable(const VarDecl& variable) {
  return variable.isLocalVarDecl() && variable.getType()->isConstantArrayType() &&
         keepsItsValue(variable) && variable.getInit()->isConstantInitializer(context, false);
}

/// A small table with regular subscripts is better off as scalars, so it is not declared here.
bool Translator::declareTable(const VarDecl& variable) {
  if (!lessons.copiedTables.contains(&variable) &&
      !(isConstantTable(variable) && isUnwieldy(variable))) {
    return false;
  }
  declare(variable);
  Place::Root& root = bindings_.at(&variable).home.root;
  root.instance = copiedTables_.try_emplace(&variable, root.instance).first->second;
  root.loopsAround = 0;
  for (const Expr& extent : root.extents) symbols.pin(extent);
  return true;
}

Expr Translator::loadFromTemporary(const Place& place, Where where) {
  const Expr element = storage.element(place, where);
  const VarDecl* variable = place.root.variable;
  if (!variable || !copiedTables_.contains(variable)) {
    unrollAround(element);
    // Unrolling may yet make the subscripts constant.
    if (variable && !lessons.grew && !std::ranges::all_of(element->operands, isAffine) &&
        isConstantTable(*variable)) {
      lessons.learn(lessons.copiedTables, variable);
    }
  } else if (storage.families().at(element->name).array.isTemporary) {
    std::vector<std::string> entries;
    gatherEntries(variable->getInit(), variable->getType(), place.steps, entries);
    storage.setContents(
        element->name,
        fmt::format("__extension__({{ static const {} tunectl_table[] = {{{}}}; tunectl_table; }})",
                    ir::spelling(element->type), fmt::join(entries, ", ")));
  }
  return element;
}

std::vector<int64_t> Translator::entriesOf(const clang::Expr& initializer) {
  constexpr size_t kMostEntries = 128;
  const auto* list = dyn_cast<clang::InitListExpr>(initializer.IgnoreParenImpCasts());
  if (!list) {
    const auto entry = initializer.getIntegerConstantExpr(context);
    return entry && entry->getSignificantBits() <= 32 ? std::vector{entry->getExtValue()}
                                                      : std::vector<int64_t>();
  }
  if (list->hasArrayFiller()) return {};
  std::vector<int64_t> entries;
  for (const clang::Expr* part : list->inits()) {
    const std::vector<int64_t> own = entriesOf(*part);
    if (own.empty() || entries.size() + own.size() > kMostEntries) return {};
    extend(entries, own);
  }
  return entries;
}

/// The C text of each entry that the steps reach with any indices. A null initialiser means zeros.
void Translator::gatherEntries(const clang::Expr* initializer, QualType type,
                               std::span<const Place::Step> steps,
                               std::vector<std::string>& entries) {
  const Where where = initializer ? initializer->getExprLoc() : Where();
  countWork(where);
  if (llvm::isa_and_nonnull<clang::ImplicitValueInitExpr>(initializer)) initializer = nullptr;
  const auto* list = dyn_cast_or_null<clang::InitListExpr>(initializer);
  const auto part = [&](uint64_t i) {
    return list && i < list->getNumInits() ? list->getInit(i) : nullptr;
  };
  if (list && (steps.empty() || list->isStringLiteralInit()))
    return gatherEntries(part(0), type, steps, entries);
  if (steps.empty()) {
    const Expr entry = initializer ? number(*initializer) : zeroOf(Scalar::Int);
    if (!isInvariant(entry)) refuse(where, "this initialiser is not supported");
    return entries.push_back(symbols.textOf(convert(scalarOf(type, where), entry)));
  }

  const Place::Step& step = steps.front();
  const auto* string = dyn_cast_or_null<clang::StringLiteral>(initializer);
  const clang::RecordDecl* record = step.field ? step.field->getParent() : nullptr;
  const auto isBitField = std::mem_fn(&clang::FieldDecl::isBitField);
  const bool isOddField =
      record && (record->isUnion() || llvm::any_of(record->fields(), isBitField));
  if ((initializer && !list && !string) || isOddField)
    refuse(where, "this initialiser is not supported");
  if (step.field)
    return gatherEntries(part(step.field->getFieldIndex()), step.type, steps.subspan(1), entries);
  for (uint64_t i = 0; i < context.getAsConstantArrayType(type)->getZExtSize(); ++i) {
    if (string && i < string->getLength()) {
      entries.push_back(
          fmt::format("({}){}", ir::spelling(scalarOf(step.type, where)), string->getCodeUnit(i)));
    } else {
      gatherEntries(part(i), step.type, steps.subspan(1), entries);
    }
  }
}

}  // namespace tunectl::frontend
