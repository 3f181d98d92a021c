#include "compiler/frontend/facts/program.h"

namespace tunectl::frontend {

Program::Program(clang::ASTContext& context, clang::Preprocessor& preprocessor,
                 const Preprocessing& preprocessing)
    : context(context),
      preprocessor(preprocessor),
      sources(context.getSourceManager()),
      preprocessing(preprocessing) {
  for (const MacroUse& use : preprocessing.macroUses) macroUses_[use.token] = &use;
}

unsigned Program::offsetOf(clang::SourceLocation place) const {
  return sources.getDecomposedExpansionLoc(place).second;
}

const SourceText& Program::textAt(clang::SourceLocation place) {
  const clang::FileID file = sources.getDecomposedExpansionLoc(place).first;
  return texts_.try_emplace(file, preprocessor, preprocessing, file).first->second;
}

Span Program::spanOf(clang::SourceRange range) const {
  const clang::SourceLocation last = sources.getExpansionRange(range.getEnd()).getEnd();
  return {offsetOf(range.getBegin()),
          offsetOf(last) + clang::Lexer::MeasureTokenLength(last, sources, context.getLangOpts())};
}

Prefix Program::prefixOf(const clang::Stmt& stmt) {
  const clang::SourceLocation begin = withoutAttributes(stmt).getBeginLoc();
  const Prefix prefix = frontend::prefixOf(textAt(begin), offsetOf(begin));
  const bool isFirst = begin.isFileID() || clang::Lexer::isAtStartOfMacroExpansion(
                                               begin, sources, context.getLangOpts());
  const bool isEmbedded =
      prefix.strictest && prefix.strictest->kind == Directive::Kind::EmbeddedPragma;
  return isFirst || isEmbedded ? prefix : Prefix{.begin = offsetOf(begin)};
}

const MacroUse* Program::macroUseAt(clang::SourceLocation token) const {
  const auto found = macroUses_.find(token);
  return found == macroUses_.end() ? nullptr : found->second;
}

bool Program::isSystemMacro(const clang::MacroInfo& macro) const {
  return macro.isBuiltinMacro() || sources.isInSystemHeader(macro.getDefinitionLoc()) ||
         sources.isWrittenInBuiltinFile(macro.getDefinitionLoc());
}

const clang::MacroInfo* Program::macroAt(llvm::StringRef name, clang::SourceLocation place) const {
  return preprocessor.getMacroDefinitionAtLoc(preprocessor.getIdentifierInfo(name), place)
      .getMacroInfo();
}

const UserFiles& Program::userFiles() {
  if (!userFiles_) {
    std::vector<const SourceText*> texts;
    texts.reserve(preprocessing.files.size());
    for (const clang::FileID file : preprocessing.files) {
      texts.push_back(&textAt(sources.getLocForStartOfFile(file)));
    }
    userFiles_.emplace(sources, texts);
  }
  return *userFiles_;
}

const Usage& Program::usageOf(const clang::FunctionDecl& function) {
  return usages_.try_emplace(&function, function, textAt(function.getLocation()), userFiles())
      .first->second;
}

const Liveness& Program::livenessOf(const clang::FunctionDecl& function) {
  const SourceText& text = textAt(function.getLocation());
  const Span body = spanOf(function.getBody()->getSourceRange());
  const auto mayBeSkipped = [this, &text, body](const clang::Stmt& stmt) {
    const int group = text.groupAt(offsetOf(stmt.getBeginLoc()));
    const bool conditional = group != text.groupAt(body.begin);
    return conditional || prefixOf(stmt).role != PragmaRole::Hint;
  };
  return livenesses_.try_emplace(&function, *function.getBody(), mayBeSkipped).first->second;
}

bool Program::isLiveAfter(const clang::FunctionDecl& function, const clang::Stmt& stmt,
                          const clang::VarDecl& variable) {
  const Usage& usage = usageOf(function);
  return ownerOf(variable) != &function || !usage.of(variable).addresses.empty() ||
         usage.isMentionedUnseen(variable) || livenessOf(function).isLiveAfter(stmt, variable);
}

const clang::Stmt& withoutAttributes(const clang::Stmt& stmt) {
  const auto* attributed = llvm::dyn_cast<clang::AttributedStmt>(&stmt);
  return attributed ? withoutAttributes(*attributed->getSubStmt()) : stmt;
}

const clang::FunctionDecl* ownerOf(const clang::VarDecl& variable) {
  return llvm::dyn_cast<clang::FunctionDecl>(variable.getDeclContext());
}

bool isConfinedTo(Program& program, const Site& site, const clang::VarDecl& variable) {
  const Usage& usage = program.usageOf(*site.function);
  const unsigned declared = program.offsetOf(variable.getLocation());
  const auto isInside = [&](unsigned offset) { return site.span.contains(offset); };
  return variable.isLocalVarDecl() && variable.hasLocalStorage() &&
         declared >= site.constructBegin &&
         std::ranges::all_of(usage.of(variable).mentions, isInside) &&
         !usage.isMentionedUnseen(variable) && !usage.hasGoto() &&
         std::ranges::all_of(site.loopsAround, [&](Span loop) { return loop.contains(declared); });
}

bool isVisible(Program& program, const Site& site, const clang::NamedDecl& decl) {
  const clang::Decl* canonical = decl.getCanonicalDecl();
  const Usage& usage = program.usageOf(*site.function);
  if (const clang::NamedDecl* local = usage.lookUp(decl.getName(), site.span.begin)) {
    return local->getCanonicalDecl() == canonical;
  }
  return !canonical->getParentFunctionOrMethod(/*LexicalParent=*/true) &&
         (canonical->getLocation().isInvalid() ||
          program.sources.isBeforeInTranslationUnit(
              program.sources.getExpansionLoc(canonical->getLocation()), site.place));
}

}  // namespace tunectl::frontend
