#include "compiler/frontend/checks/reliance.h"

#include <clang/Basic/CharInfo.h>
#include <fmt/format.h>

#include <algorithm>

#include "compiler/frontend/checks/build_checks.h"
#include "compiler/frontend/facts/refusal.h"
#include "compiler/frontend/facts/types.h"

namespace tunectl::frontend {
namespace {

using Kind = Directive::Kind;
using llvm::isa;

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

bool isKeyword(const Program& program, llvm::StringRef word) {
  return program.preprocessor.getIdentifierInfo(word)->getTokenID() != clang::tok::identifier;
}

}  // namespace

bool Reliance::isUnconditional(clang::SourceLocation place) {
  return program_.sources.isWrittenInMainFile(place) &&
         program_.textAt(place).groupAt(program_.offsetOf(place)) == Directive::kNoGroup;
}

bool Reliance::namesUserMacro(const clang::MacroInfo& macro) const {
  return std::ranges::any_of(macro.tokens(), [&](const clang::Token& token) {
    const clang::IdentifierInfo* name = token.getIdentifierInfo();
    const clang::MacroInfo* inner = name ? program_.macroAt(name->getName(), site_.place) : nullptr;
    return inner && !program_.isSystemMacro(*inner);
  });
}

ir::Expr Reliance::constantFor(const clang::Expr& expr) {
  if (!isa<clang::IntegerLiteral, clang::FloatingLiteral, clang::ParenExpr, clang::UnaryOperator>(
          expr) ||
      expr.getExprLoc().isFileID()) {
    return nullptr;
  }
  const clang::SourceManager& sources = program_.sources;
  const auto outsideArguments = [&](clang::SourceLocation place) {
    while (sources.isMacroArgExpansion(place)) place = sources.getImmediateSpellingLoc(place);
    return place;
  };
  const clang::SourceLocation begin = outsideArguments(expr.getBeginLoc());
  const clang::SourceLocation end = outsideArguments(expr.getEndLoc());
  if (begin.isFileID() || sources.getFileID(begin) != sources.getFileID(end)) return nullptr;
  const MacroUse* use = program_.macroUseAt(sources.getImmediateExpansionRange(begin).getBegin());
  if (!use) return nullptr;
  const clang::MacroInfo& macro = *use->definition;
  const auto type = findScalar(expr.getType());
  if (!type || !macro.isObjectLike() || program_.isSystemMacro(macro) || macro.tokens_empty() ||
      sources.getSpellingLoc(begin) != macro.tokens().front().getLocation() ||
      sources.getSpellingLoc(end) != macro.tokens().back().getLocation() ||
      !isLiteralArithmetic(expr) || namesUserMacro(macro) ||
      program_.macroAt(use->name, site_.place) != &macro) {
    return nullptr;
  }
  const auto value = expr.getIntegerConstantExpr(program_.context);
  // Limits and masks are no sizes, and a guard would find them too large.
  if (ir::isInteger(*type) && (!value || value->abs().getActiveBits() > 30)) return nullptr;

  symbolic_.insert(use);
  const std::string& name = use->name;
  if (use->token != use->outermost && !isUnconditional(macro.getDefinitionLoc())) {
    checks_.requireOfPreprocessor(fmt::format("defined({})", name), name + " is not defined");
  }
  // The two sizes differ for a body like `1 + 2`, which the code around it could take apart.
  symbols_.require(fmt::format("{1} && (sizeof +{0}) == sizeof +({0})", name,
                               hasType(name, ir::spelling(*type))),
                   fmt::format("{} is not a single {}", name, ir::spelling(*type)));
  // Under -frounding-math, gcc leaves `(1.0 / 3)` to run time.
  const bool mayRound = !value && macro.getNumTokens() > 1;
  symbols_.require(isConstantInC(name) + (mayRound ? " || " + checks_.isUnchanged(*use) : ""),
                   name + " is not a constant");
  // A definition that names what only the loops declare would not even compile at the site.
  for (const Directive* line : program_.userFiles().linesOfMacro(name)) {
    const auto isCode = [&](llvm::StringRef word) {
      return !isKeyword(program_, word) && program_.userFiles().linesOfMacro(word).empty() &&
             !program_.macroAt(word, site_.place);
    };
    if (line->skipped && std::ranges::any_of(freeNamesOf(*line), isCode)) {
      checks_.keepSkipped(line->place);
    }
  }
  return value ? symbols_.addConstant(name, *type, value->getExtValue())
               : symbols_.add(name, name, *type, nullptr);
}

ir::Expr Reliance::constantFor(const clang::EnumConstantDecl& enumerator, ir::Scalar type) {
  const int64_t value = enumerator.getInitVal().getExtValue();
  if (isVisible(program_, site_, enumerator) && type == ir::Scalar::Int) {
    const std::string name = enumerator.getNameAsString();
    symbols_.require(hasType(name, "int") + " && " + isConstantInC(name),
                     name + " is not a constant int");
    return symbols_.addConstant(name, type, value);
  }
  onText(llvm::cast<clang::EnumDecl>(enumerator.getDeclContext())->getSourceRange());
  return ir::integer(value, type);
}

void Reliance::onType(clang::QualType type, clang::SourceLocation place) {
  if (const auto* alias = type->getAs<clang::TypedefType>()) {
    const clang::TypedefNameDecl& decl = *alias->getDecl();
    if (program_.sources.isInSystemHeader(decl.getLocation())) return;
    const auto scalar = findScalar(type);
    if (scalar && isVisible(program_, site_, decl)) {
      const std::string name = decl.getNameAsString();
      return symbols_.require(
          fmt::format("__builtin_types_compatible_p({}, {})", name, ir::spelling(*scalar)),
          fmt::format("{} is not {}", name, ir::spelling(*scalar)));
    }
    if (!type->isRecordType()) {
      onText(decl.getSourceRange());
      checks_.requireSameGroupsAround(decl.getLocation());
    }
    return onType(decl.getUnderlyingType(), place);
  }
  if (const clang::ArrayType* array = type->getAsArrayTypeUnsafe()) {
    return onType(array->getElementType(), place);
  }
  if (type->isPointerType()) onType(type->getPointeeType(), place);
}

void Reliance::onText(clang::SourceRange range) {
  if (program_.sources.isInSystemHeader(program_.sources.getExpansionLoc(range.getBegin()))) return;
  const SourceText& text = program_.textAt(range.getBegin());
  const Span span = program_.spanOf(range);
  Passage& passage = passages_.try_emplace({text.file(), span.begin}, &text, span).first->second;
  passage.span.end = std::max(passage.span.end, span.end);
  passage.isSignature = false;
}

void Reliance::onHelper(const clang::FunctionDecl& helper) {
  const clang::SourceLocation place = program_.sources.getExpansionLoc(helper.getBeginLoc());
  if (program_.sources.isInSystemHeader(place)) return;
  onText(helper.getBody()->getSourceRange());
  const SourceText& text = program_.textAt(place);
  const Span signature{program_.offsetOf(place),
                       program_.offsetOf(helper.getBody()->getBeginLoc())};
  passages_.try_emplace({text.file(), signature.begin}, &text, signature, true);
  checks_.requireSameGroupsAround(place);
}

bool Reliance::isFixed(const clang::DeclaratorDecl& decl) {
  const clang::SourceLocation place = program_.sources.getExpansionLoc(decl.getBeginLoc());
  if (!program_.sources.isWrittenInMainFile(place)) return false;
  for (clang::QualType type = decl.getType(); !type.isNull();) {
    if (const auto* alias = type->getAs<clang::TypedefType>()) {
      if (!program_.sources.isInSystemHeader(alias->getDecl()->getLocation())) return false;
      break;
    }
    const clang::ArrayType* array = type->getAsArrayTypeUnsafe();
    type = array ? array->getElementType() : type->getPointeeType();
  }
  const SourceText& text = program_.textAt(place);
  const Span declarator = program_.spanOf({place, decl.getLocation()});
  const int group = text.groupAt(declarator.begin);
  return text.macroUsesIn(declarator).empty() && text.directivesIn(declarator).empty() &&
         (group == Directive::kNoGroup || group == text.groupAt(site_.span.begin));
}

std::vector<host::Check> Reliance::finish() {
  const Reach reach = reachOf(*site_.function, site_.statements);
  for (const clang::RecordDecl* record : checkTypes(checks_, reach, *this)) {
    onText(record->getSourceRange());
    checks_.requireSameGroupsAround(record->getLocation());
    for (const clang::FieldDecl* field : record->fields()) {
      onType(field->getType(), field->getLocation());
    }
  }
  // Programs are built with -Ddouble=float, which would reach the checks of types too.
  std::set<std::string> names = {"double", "float", "int"};
  const auto check = [&](const Passage& passage) {
    checkDirectives(passage);
    checkMacros(passage);
    names.merge(checkNames(passage));
  };
  check({&program_.textAt(site_.place), site_.span});
  for (const auto& [start, passage] : passages_) check(passage);
  checks_.requireNoMacros(names);
  checkSkippedCode(checks_, reach);
  checkOutsideMacros(checks_, reach);
  for (const clang::FunctionDecl* helper : reach.helpers) {
    const clang::SourceLocation body = helper->getBody()->getBeginLoc();
    const bool isInlined = passages_.contains(program_.sources.getDecomposedExpansionLoc(body));
    if (isInlined) checkHeaderHelper(checks_, *helper);
  }
  return checks_.ofPreprocessor();
}

void Reliance::checkDirectives(const Passage& passage) {
  for (const Directive& directive : passage.text->directivesIn(passage.span)) {
    if (directive.kind == Kind::If || directive.kind == Kind::Else) {
      if (!holdsOnlyPragmas(*passage.text, directive.group)) checks_.requireSameOutcome(directive);
    } else if (directive.kind == Kind::Include && !directive.skipped) {
      refuse(directive.place, "a region cannot hold an #include", "move it out of the loops");
    } else if (directive.kind == Kind::Pragma || directive.kind == Kind::EmbeddedPragma) {
      const PragmaRole role = roleOf(directive);
      const bool isMarker = role == PragmaRole::BeginMarker || role == PragmaRole::EndMarker;
      if (role <= PragmaRole::ParallelFor || isMarker) continue;
      refuse(directive.place, fmt::format("'#pragma {}' must stay as it is", directive.text));
    }
  }
}

void Reliance::checkMacros(const Passage& passage) {
  for (const MacroUse* use : passage.text->macroUsesIn(passage.span)) {
    // Compilers spell the system's macros in their own ways, so those are compared only where the
    // user has a stand-in, as for M_PI.
    const bool isSystems = program_.isSystemMacro(*use->definition) &&
                           (program_.userFiles().linesOfMacro(use->name).empty() ||
                            use->definition->isBuiltinMacro() || !checks_.canTest(*use));
    if (symbolic_.contains(use) || isSystems) continue;
    // A parameter's extents are those of its argument, which has symbols for them.
    const auto tokens = use->definition->tokens();
    const auto isNumber = [](const clang::Token& t) { return t.is(clang::tok::numeric_constant); };
    if (passage.isSignature && std::ranges::any_of(tokens, isNumber)) continue;
    const unsigned offset = program_.offsetOf(use->outermost);
    const auto here = passage.text->directivesIn({offset, offset + 1});
    if (here.empty() || here[0].kind != Kind::Pragma) checkMacro(*use);
  }
}

void Reliance::checkMacro(const MacroUse& use) {
  if (!checkedMacros_.insert(use.definition).second) return;
  if (!checks_.canTest(use)) {
    if (isUnconditional(use.definition->getDefinitionLoc())) return;
    refuse(use.outermost, fmt::format("the macro '{}' cannot be tested before the loops", use.name),
           "define it once, above the function");
  }
  symbols_.require(checks_.isUnchanged(use), fmt::format("the macro {} has changed", use.name));
}

/// Returns the names in the passage and its macros that another build must not make macros of.
std::set<std::string> Reliance::checkNames(const Passage& passage) {
  std::set<llvm::StringRef> words;
  for (const RawToken& token : passage.text->tokensIn(passage.span)) {
    if (!token.skipped && token.kind == clang::tok::raw_identifier) words.insert(token.text);
  }
  for (const MacroUse* use : passage.text->macroUsesIn(passage.span)) {
    if (program_.isSystemMacro(*use->definition)) continue;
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
                        word != "defined" && !isKeyword(program_, word);
    if (isName || kKeywords.contains(word)) names.insert(word.str());
  }
  return names;
}

/// A test at the site says nothing of a name that is undefined between there and its use.
void Reliance::checkRedefinitions(llvm::StringRef name, clang::SourceLocation use) {
  const clang::SourceManager& sources = program_.sources;
  const clang::SourceLocation end = program_.textAt(site_.place).placeOf(site_.span.end);
  const auto isBetween = [&](const Directive* line) {
    const auto follows = [&](clang::SourceLocation place) {
      return sources.isBeforeInTranslationUnit(place, line->place);
    };
    return line->keyword == "undef" && (follows(use) != follows(end));
  };
  const auto lines = program_.userFiles().linesOfMacro(name);
  if (std::ranges::none_of(lines, isBetween)) return;
  for (const Directive* line : lines) {
    if (line->skipped) checks_.keepSkipped(line->place);
  }
}

}  // namespace tunectl::frontend
