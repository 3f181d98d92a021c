#include "compiler/frontend/facts/program.h"
#include <clang/AST/ASTLambda.h>
#include "compiler/frontend/source/definitions.h"

namespace tunectl::frontend {

Program::Program(clang::ASTContext& context, clang::Preprocessor& preprocessor,
                 const Preprocessing& preprocessing)
    : context(context),
      preprocessor(preprocessor),
      preprocessing(preprocessing),
      definitions(prepareDefinitions(context)) {
  for (const MacroUse& use : preprocessing.macroUses) macroUses_[use.token] = &use;
  std::ranges::copy_if(
      definitions, std::back_inserter(functions), [&](const FunctionDecl* function) {
        return isInMainFile(function->getLocation()) &&
               isa<clang::CompoundStmt>(function->getBody()) &&
               !function->getParentFunctionOrMethod() && !clang::isLambdaCallOperator(function);
      });
}

std::string Program::hasType(const std::string& expression, std::string_view type) const {
  return isCpp()
             ? fmt::format("TUNECTL_HAS_TYPE({}, {})", type, expression)
             : fmt::format("__builtin_types_compatible_p(__typeof__({}), {})", expression, type);
}

const VarDecl& Program::standIn(const std::string& key, const std::string& name, QualType type) {
  const VarDecl*& made = standIns_[{key, name, type.getAsOpaquePtr()}];
  if (!made) {
    made = clang::ImplicitParamDecl::Create(context, context.getTranslationUnitDecl(), {},
                                            &context.Idents.get(name), type,
                                            clang::ImplicitParamKind::Other);
  }
  return *made;
}

unsigned Program::offsetOf(SourceLocation place) const {
  return sources.getDecomposedExpansionLoc(place).second;
}

bool Program::isInMainFile(SourceLocation place) const {
  return sources.isWrittenInMainFile(sources.getExpansionLoc(place));
}

bool Program::precedes(SourceLocation a, SourceLocation b) const {
  return sources.isBeforeInTranslationUnit(sources.getExpansionLoc(a), sources.getExpansionLoc(b));
}

bool Program::startsItsText(SourceLocation token) const {
  return token.isFileID() ||
         clang::Lexer::isAtStartOfMacroExpansion(token, sources, context.getLangOpts());
}

const SourceText& Program::textAt(SourceLocation place) {
  const clang::FileID file = sources.getDecomposedExpansionLoc(place).first;
  return texts_.try_emplace(file, preprocessor, preprocessing, file).first->second;
}

Span Program::spanOf(clang::SourceRange range) const {
  const SourceLocation last = sources.getExpansionRange(range.getEnd()).getEnd();
  return {offsetOf(range.getBegin()),
          offsetOf(last) + clang::Lexer::MeasureTokenLength(last, sources, context.getLangOpts())};
}

Prefix Program::prefixOf(const clang::Stmt& stmt) {
  const SourceLocation begin = withoutAttributes(stmt).getBeginLoc();
  const Prefix prefix = frontend::prefixOf(textAt(begin), offsetOf(begin));
  const bool isEmbedded =
      prefix.strictest && prefix.strictest->kind == Directive::Kind::EmbeddedPragma;
  return startsItsText(begin) || isEmbedded ? prefix : Prefix{.begin = offsetOf(begin)};
}

bool Program::isSystemMacro(const clang::MacroInfo& macro) const {
  return macro.isBuiltinMacro() || sources.isInSystemHeader(macro.getDefinitionLoc()) ||
         sources.isWrittenInBuiltinFile(macro.getDefinitionLoc());
}

const clang::MacroInfo* Program::macroAt(llvm::StringRef name, SourceLocation place) const {
  return preprocessor.getMacroDefinitionAtLoc(preprocessor.getIdentifierInfo(name), place)
      .getMacroInfo();
}

const UserFiles& Program::userFiles() {
  if (!userFiles_) {
    std::vector<const SourceText*> texts;
    for (const clang::FileID file : preprocessing.files) {
      texts.push_back(&textAt(sources.getLocForStartOfFile(file)));
    }
    userFiles_.emplace(sources, texts);
  }
  return *userFiles_;
}

const Usage& Program::usageOf(const FunctionDecl& function) {
  return usages_.try_emplace(&function, function, textAt(function.getLocation()), userFiles())
      .first->second;
}

const Liveness& Program::livenessOf(const FunctionDecl& function) {
  const SourceText& text = textAt(function.getLocation());
  const int everyBuild = text.groupAt(offsetOf(function.getBody()->getBeginLoc()));
  const auto mayBeSkipped = [this, &text, everyBuild](const clang::Stmt& stmt) {
    return text.groupAt(offsetOf(stmt.getBeginLoc())) != everyBuild ||
           prefixOf(stmt).role != PragmaRole::Hint;
  };
  return livenesses_.try_emplace(&function, *function.getBody(), mayBeSkipped).first->second;
}

bool Program::isLiveAfter(const FunctionDecl& function, const clang::Stmt& stmt,
                          const VarDecl& variable) {
  return ownerOf(variable) != &function || !usageOf(function).isInPlainSight(variable) ||
         livenessOf(function).isLiveAfter(stmt, variable);
}

}  // namespace tunectl::frontend
