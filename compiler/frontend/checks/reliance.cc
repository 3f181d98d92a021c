#include "compiler/frontend/checks/reliance.h"

#include <clang/Basic/CharInfo.h>
#include <fmt/format.h>

#include <algorithm>

#include "compiler/frontend/facts/types.h"
#include "compiler/frontend/values/arithmetic.h"

namespace tunectl::frontend {
namespace {

using Kind = Directive::Kind;

bool isLiteralArithmetic(const clang::Stmt& stmt) {
  return isa<clang::IntegerLiteral, clang::FloatingLiteral, clang::CharacterLiteral,
             clang::ParenExpr, clang::UnaryOperator, clang::BinaryOperator, clang::CastExpr>(
             stmt) &&
         std::ranges::all_of(stmt.children(),
                             [](const clang::Stmt* child) { return isLiteralArithmetic(*child); });
}

/// Whether the chain holds nothing but pragmas, whose absence changes no result.
bool holdsOnlyPragmas(const SourceText& text, int group) {
  const Span chain = text.chainOf(group);
  return text.tokensIn(chain).empty() &&
         std::ranges::none_of(text.directivesIn(chain), [](const Directive& directive) {
           return directive.kind > Kind::Pragma;
         });
}

/// A condition: the compiler's front end finds a value for the expression. By itself, the builtin
/// would also accept what the optimiser knows of a variable at this one place.
std::string isConstant(const Program& program, const std::string& expression) {
  return program.isCpp()
             ? fmt::format("TUNECTL_IS_CONSTANT({})", expression)
             : fmt::format("__builtin_choose_expr(__builtin_constant_p({}), 1, 0)", expression);
}

bool isKeyword(const Program& program, llvm::StringRef word) {
  return program.preprocessor.getIdentifierInfo(word)->getTokenID() != tok::identifier;
}

}  // namespace

bool Reliance::isUnconditional(SourceLocation place) {
  return program.sources.isWrittenInMainFile(place) &&
         site.text.groupAt(program.offsetOf(place)) == Directive::kNoGroup;
}

bool Reliance::namesUserMacro(const clang::MacroInfo& macro) const {
  return std::ranges::any_of(macro.tokens(), [&](const clang::Token& token) {
    const clang::IdentifierInfo* name = token.getIdentifierInfo();
    const clang::MacroInfo* inner = name ? site.macro(name->getName()) : nullptr;
    return inner && !program.isSystemMacro(*inner);
  });
}

Expr Reliance::constantFor(const clang::Expr& expr) {
  if (!isa<clang::IntegerLiteral, clang::FloatingLiteral, clang::ParenExpr, clang::UnaryOperator>(
          expr) ||
      expr.getExprLoc().isFileID()) {
    return nullptr;
  }
  const clang::SourceManager& sources = program.sources;
  const auto outsideArguments = [&](SourceLocation place) {
    while (sources.isMacroArgExpansion(place)) place = sources.getImmediateSpellingLoc(place);
    return place;
  };
  const SourceLocation begin = outsideArguments(expr.getBeginLoc());
  const SourceLocation end = outsideArguments(expr.getEndLoc());
  if (begin.isFileID() || sources.getFileID(begin) != sources.getFileID(end)) return nullptr;
  const MacroUse* use = program.macroUseAt(sources.getImmediateExpansionRange(begin).getBegin());
  if (!use) return nullptr;
  const clang::MacroInfo& macro = *use->definition;
  const auto type = findScalar(expr.getType());
  if (!type || !macro.isObjectLike() || program.isSystemMacro(macro) || macro.tokens_empty() ||
      sources.getSpellingLoc(begin) != macro.tokens().front().getLocation() ||
      sources.getSpellingLoc(end) != macro.tokens().back().getLocation() ||
      !isLiteralArithmetic(expr) || namesUserMacro(macro) || site.macro(use->name) != &macro) {
    return nullptr;
  }
  const auto value = expr.getIntegerConstantExpr(program.context);
  // Limits and masks are no sizes, and a guard would find them too large.
  if (ir::isInteger(*type) && (!value || value->abs().getActiveBits() > 30)) return nullptr;

  symbolic_.insert(use);
  const std::string& name = use->name;
  if (use->token != use->outermost && !isUnconditional(macro.getDefinitionLoc())) {
    requireOfPreprocessor(fmt::format("defined({})", name), name + " is not defined");
  }
  // The two sizes differ for a body like `1 + 2`, which the code around it could take apart.
  symbols.require(fmt::format("{1} && (sizeof +{0}) == sizeof +({0})", name,
                              program.hasType(name, ir::spelling(*type))),
                  fmt::format("{} is not a single {}", name, ir::spelling(*type)));
  // Under -frounding-math, gcc leaves `(1.0 / 3)` to run time.
  const bool mayRound = !value && macro.getNumTokens() > 1;
  symbols.require(isConstant(program, name) + (mayRound ? " || " + isUnchanged(*use) : ""),
                  name + " is not a constant");
  // A definition that names what only the loops declare would not even compile at the site.
  const auto isCode = [&](llvm::StringRef word) {
    return !isKeyword(program, word) && program.userFiles().linesOfMacro(word).empty() &&
           !site.macro(word);
  };
  keepLinesSkipped(name,
                   [&](const Directive& line) { return llvm::any_of(freeNamesOf(line), isCode); });
  return value ? symbols.addConstant(name, *type, value->getExtValue())
               : symbols.add(name, name, *type, nullptr);
}

Expr Reliance::constantFor(const clang::EnumConstantDecl& enumerator, Scalar type) {
  if (program.isCpp()) return compileTimeValueOf(enumerator);
  const int64_t value = enumerator.getInitVal().getExtValue();
  const auto& enumeration = *llvm::cast<clang::EnumDecl>(enumerator.getDeclContext());
  if (site.sees(enumerator) && type == Scalar::Int) {
    const std::string name = enumerator.getNameAsString();
    symbols.require(program.hasType(name, "int") + " && " + isConstant(program, name),
                    name + " is not a constant int");
    const Expr constant = symbols.addConstant(name, type, value);
    // One of several is a tag, whose value means nothing.
    if (!llvm::hasSingleElement(enumeration.enumerators())) symbols.pinSmall(constant);
    return constant;
  }
  onText(enumeration.getSourceRange());
  return integer(value, type);
}

void Reliance::onType(QualType type) {
  if (program.isCpp()) return;  // All its declarations are relied on in the end.
  if (const auto* alias = type->getAs<clang::TypedefType>()) {
    const clang::TypedefNameDecl& decl = *alias->getDecl();
    if (program.sources.isInSystemHeader(decl.getLocation())) return;
    const auto scalar = findScalar(type);
    if (scalar && site.sees(decl)) {
      const std::string name = decl.getNameAsString();
      return symbols.require(
          fmt::format("__builtin_types_compatible_p({}, {})", name, ir::spelling(*scalar)),
          fmt::format("{} is not {}", name, ir::spelling(*scalar)));
    }
    if (!type->isRecordType()) {
      onText(decl.getSourceRange());
      requireSameGroupsAround(decl.getLocation());
    }
    return onType(decl.getUnderlyingType());
  }
  if (const QualType inner = innerTypeOf(type); !inner.isNull()) onType(inner);
}

void Reliance::onText(clang::SourceRange range, Passage::Kind kind) {
  if (range.isInvalid()) return;
  if (program.sources.isInSystemHeader(program.sources.getExpansionLoc(range.getBegin()))) return;
  const SourceText& text = program.textAt(range.getBegin());
  const Span span = program.spanOf(range);
  Passage& passage =
      passages_.try_emplace({text.file(), span.begin}, &text, span, kind).first->second;
  passage.span.end = std::max(passage.span.end, span.end);
  passage.kind = std::max(passage.kind, kind);
}

void Reliance::onHelper(const FunctionDecl& helper) {
  const SourceLocation place = program.sources.getExpansionLoc(helper.getBeginLoc());
  if (program.sources.isInSystemHeader(place) || helper.isDefaulted()) return;
  onText(helper.getBody()->getSourceRange());
  const SourceText& text = program.textAt(place);
  const Span signature{program.offsetOf(place), program.offsetOf(helper.getBody()->getBeginLoc())};
  passages_.try_emplace({text.file(), signature.begin}, &text, signature, Passage::Kind::Signature);
  requireSameGroupsAround(place);
}

std::vector<host::Check> Reliance::finish() {
  const Reach reach = site.reach();
  if (program.isCpp()) onDeclarations(reach);
  for (const clang::RecordDecl* record : checkTypes(*this, reach)) {
    onText(record->getSourceRange());
    requireSameGroupsAround(record->getLocation());
    for (const clang::FieldDecl* field : record->fields()) onType(field->getType());
  }
  // Programs are built with -Ddouble=float, which would reach the checks of types too.
  std::set<std::string> names = {"double", "float", "int"};
  const auto check = [&](const Passage& passage) {
    checkDirectives(passage);
    checkMacros(passage);
    if (passage.kind != Passage::Kind::Declaration) names.merge(checkNames(passage));
  };
  check({&site.text, site.span});
  for (const auto& [start, passage] : passages_) check(passage);
  requireNoMacros(names);
  checkSkippedCode(*this, reach);
  checkOutsideMacros(*this, reach);
  for (const FunctionDecl* helper : reach.helpers) {
    const SourceLocation body = helper->getBody()->getBeginLoc();
    const bool isInlined = passages_.contains(program.sources.getDecomposedExpansionLoc(body));
    if (isInlined) checkHeaderHelper(*this, *helper);
  }
  return ofPreprocessor;
}

void Reliance::checkDirectives(const Passage& passage) {
  for (const Directive& directive : passage.text->directivesIn(passage.span)) {
    if (directive.kind == Kind::If || directive.kind == Kind::Else) {
      if (!holdsOnlyPragmas(*passage.text, directive.group)) requireSameOutcome(directive);
    } else if (directive.kind == Kind::Include && !directive.skipped) {
      refuse(directive.place, "a region cannot hold an #include", "move it out of the loops");
    } else if (directive.isPragma()) {
      const PragmaRole role = roleOf(directive);
      const bool isMarker = role == PragmaRole::BeginMarker || role == PragmaRole::EndMarker;
      if (role > PragmaRole::ParallelFor && !isMarker && passage.kind != Passage::Kind::Declaration)
        refuse(directive.place, mustStay(directive));
    }
  }
}

void Reliance::checkMacros(const Passage& passage) {
  for (const MacroUse* use : passage.text->macroUsesIn(passage.span)) {
    // Compilers spell the system's macros in their own ways, so those are compared only where the
    // user has a stand-in, as for M_PI.
    const bool isSystems = program.isSystemMacro(*use->definition) &&
                           (program.userFiles().linesOfMacro(use->name).empty() ||
                            use->definition->isBuiltinMacro() || !canTest(*use));
    if (symbolic_.contains(use) || isSystems) continue;
    // A parameter's extents are those of its argument, which has symbols for them.
    const auto tokens = use->definition->tokens();
    const auto isNumber = [](const clang::Token& t) { return t.is(tok::numeric_constant); };
    if (passage.kind == Passage::Kind::Signature && !program.isCpp() &&
        std::ranges::any_of(tokens, isNumber))
      continue;
    const unsigned offset = program.offsetOf(use->outermost);
    const auto here = passage.text->directivesIn({offset, offset + 1});
    if (!here.empty() && here[0].kind == Kind::Pragma) continue;
    if (!checkedMacros_.insert(use->definition).second) continue;
    if (canTest(*use)) {
      symbols.require(isUnchanged(*use), fmt::format("the macro {} has changed", use->name));
    } else if (!isUnconditional(use->definition->getDefinitionLoc())) {
      refuse(use->outermost,
             fmt::format("the macro '{}' cannot be tested before the loops", use->name),
             "define it once, above the function");
    }
  }
}

/// Returns the names in the passage and its macros that another build must not make macros of.
std::set<std::string> Reliance::checkNames(const Passage& passage) {
  std::set<llvm::StringRef> words;
  for (const RawToken& token : passage.text->tokensIn(passage.span)) {
    if (!token.skipped && token.kind == tok::raw_identifier) words.insert(token.text);
  }
  for (const MacroUse* use : passage.text->macroUsesIn(passage.span)) {
    if (program.isSystemMacro(*use->definition)) continue;
    for (const clang::Token& token : use->definition->tokens()) {
      const clang::IdentifierInfo* name = token.getIdentifierInfo();
      if (name && use->definition->getParameterNum(name) < 0) words.insert(name->getName());
    }
  }
  // Other keywords, such as `restrict`, become macros only to suit a compiler.
  static const std::set<llvm::StringRef> kKeywords = {"char", "short", "long", "unsigned", "for"};
  std::set<std::string> names;
  for (const llvm::StringRef word : words) {
    checkRedefinitions(word, passage.text->placeOf(passage.span.begin));
    const bool isName = clang::isValidAsciiIdentifier(word) && !word.starts_with("__") &&
                        word != "defined" && !isKeyword(program, word);
    if (isName || kKeywords.contains(word)) names.insert(word.str());
  }
  return names;
}

/// A test at the site says nothing of a name that is undefined between there and its use.
void Reliance::checkRedefinitions(llvm::StringRef name, SourceLocation use) {
  const SourceLocation end = site.text.placeOf(site.span.end);
  const auto isBetween = [&](const Directive* line) {
    return line->keyword == "undef" &&
           program.precedes(use, line->place) != program.precedes(end, line->place);
  };
  if (llvm::any_of(program.userFiles().linesOfMacro(name), isBetween)) keepLinesSkipped(name);
}

}  // namespace tunectl::frontend
