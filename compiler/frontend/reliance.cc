#include "compiler/frontend/reliance.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/frontend/refusal.h"
#include "compiler/frontend/types.h"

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

std::string placeholder(int parameter) { return fmt::format("tunectl_{}", parameter); }

/// What one step of expansion gives, with placeholders for arguments.
std::string bodyOf(const clang::MacroInfo& macro, const clang::Preprocessor& preprocessor) {
  std::string body;
  bool pastes = false;
  bool quotes = false;
  for (const clang::Token& token : macro.tokens()) {
    if (token.is(clang::tok::hashhash)) {
      pastes = true;
      continue;
    }
    if (token.hasLeadingSpace() && !pastes && !quotes && !body.empty()) body += ' ';
    pastes = false;
    if (token.is(clang::tok::hash) && macro.isFunctionLike()) {
      quotes = true;
      continue;
    }
    const clang::IdentifierInfo* name = token.getIdentifierInfo();
    const int parameter = name ? macro.getParameterNum(name) : -1;
    const std::string word =
        parameter < 0 ? preprocessor.getSpelling(token) : placeholder(parameter);
    body += std::exchange(quotes, false) ? '"' + word + '"' : word;
  }
  return body;
}

bool isBalanced(const clang::MacroInfo& macro) {
  int depth = 0;
  for (const clang::Token& token : macro.tokens()) {
    depth += token.is(clang::tok::l_paren) ? 1 : 0;
    if (token.is(clang::tok::r_paren) && --depth < 0) return false;
  }
  return depth == 0;
}

/// Whether the chain holds nothing but pragmas, whose absence changes no result.
bool holdsOnlyPragmas(const SourceText& text, int group) {
  const Span chain = text.chainOf(group);
  return text.tokensIn(chain).empty() &&
         std::ranges::none_of(text.directivesIn(chain), [](const Directive& directive) {
           return directive.kind > Kind::Pragma;
         });
}

bool isIncludeGuard(const SourceText& text, int group) {
  const Directive& test = text.directive(group);
  if (test.kind != Kind::If || (test.keyword != "ifndef" && !test.text.starts_with('!')))
    return false;
  const Directive& next = text.directive(group + 1);
  return next.keyword == "define" && !next.words.empty() &&
         std::ranges::count(test.words, next.words[0]) > 0;
}

}  // namespace

const clang::MacroInfo* Reliance::macroAt(llvm::StringRef name, clang::SourceLocation place) const {
  clang::Preprocessor& preprocessor = program_.preprocessor;
  return preprocessor.getMacroDefinitionAtLoc(preprocessor.getIdentifierInfo(name), place)
      .getMacroInfo();
}

bool Reliance::isUnconditional(clang::SourceLocation place) {
  return program_.sources.isWrittenInMainFile(place) &&
         program_.textAt(place).groupAt(program_.offsetOf(place)) == Directive::kNoGroup;
}

bool Reliance::namesUserMacro(const clang::MacroInfo& macro) const {
  return std::ranges::any_of(macro.tokens(), [&](const clang::Token& token) {
    const clang::IdentifierInfo* name = token.getIdentifierInfo();
    const clang::MacroInfo* inner = name ? macroAt(name->getName(), site_.place) : nullptr;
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
      macroAt(use->name, site_.place) != &macro) {
    return nullptr;
  }
  const auto value = expr.getIntegerConstantExpr(program_.context);
  // Limits and masks are no sizes, and a guard would find them too large.
  if (ir::isInteger(*type) && (!value || value->abs().getActiveBits() > 30)) return nullptr;

  symbolic_.insert(use);
  const std::string& name = use->name;
  if (use->token != use->outermost && !isUnconditional(macro.getDefinitionLoc())) {
    requireOfPreprocessor(fmt::format("defined({})", name), name + " is not defined");
  }
  // The two sizes differ for a body like `1 + 2`, which the code around it could take apart.
  symbols_.require(fmt::format("{1} && (sizeof +{0}) == sizeof +({0})", name,
                               hasType(name, ir::spelling(*type))),
                   fmt::format("{} is not a single {}", name, ir::spelling(*type)));
  return value ? symbols_.addConstant(name, *type, value->getExtValue())
               : symbols_.add(name, name, *type, nullptr);
}

ir::Expr Reliance::constantFor(const clang::EnumConstantDecl& enumerator, ir::Scalar type) {
  const int64_t value = enumerator.getInitVal().getExtValue();
  if (isVisible(program_, site_, enumerator) && type == ir::Scalar::Int) {
    return symbols_.addConstant(enumerator.getNameAsString(), type, value);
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
      checkGroupsAround(decl.getLocation());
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
  checkGroupsAround(place);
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

std::vector<ir::Check> Reliance::finish() {
  const Passage own{&program_.textAt(site_.place), site_.span};
  checkDirectives(own);
  checkMacros(own);
  for (const auto& [start, passage] : passages_) {
    checkDirectives(passage);
    checkMacros(passage);
  }
  return preprocessorChecks_;
}

void Reliance::checkDirectives(const Passage& passage) {
  for (const Directive& directive : passage.text->directivesIn(passage.span)) {
    if (directive.kind == Kind::If || directive.kind == Kind::Else) {
      if (!holdsOnlyPragmas(*passage.text, directive.group)) checkCondition(directive);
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
    if (symbolic_.contains(use) || program_.isSystemMacro(*use->definition)) continue;
    // A parameter's extents are those of its argument, which has symbols for them.
    const auto tokens = use->definition->tokens();
    const auto isNumber = [](const clang::Token& t) { return t.is(clang::tok::numeric_constant); };
    if (passage.isSignature && std::ranges::any_of(tokens, isNumber)) continue;
    const unsigned offset = program_.offsetOf(use->outermost);
    const auto here = passage.text->directivesIn({offset, offset + 1});
    if (here.empty() || here[0].kind != Kind::Pragma) checkMacro(*use);
  }
}

/// Compares the macro with its present body, both expanded where the region stands. The macros in
/// that body are thus free to change, and have checks or symbols of their own.
void Reliance::checkMacro(const MacroUse& use) {
  const clang::MacroInfo& macro = *use.definition;
  if (!checkedMacros_.insert(&macro).second) return;
  if (macroAt(use.name, site_.place) != &macro || !isBalanced(macro)) {
    if (isUnconditional(macro.getDefinitionLoc())) return;
    refuse(use.outermost, fmt::format("the macro '{}' cannot be tested before the loops", use.name),
           "define it once, above the function");
  }
  std::string invocation = use.name;
  if (macro.isFunctionLike()) {
    std::vector<std::string> arguments;
    for (unsigned i = 0; i < macro.getNumParams(); ++i) arguments.push_back(placeholder(i));
    invocation += fmt::format("({})", fmt::join(arguments, ", "));
  }
  symbols_.require(fmt::format("__builtin_strcmp(TUNECTL_TEXT({}), TUNECTL_TEXT({})) == 0",
                               invocation, bodyOf(macro, program_.preprocessor)),
                   fmt::format("the macro {} has changed", use.name));
}

void Reliance::checkCondition(const Directive& directive) {
  const auto outcome = program_.preprocessing.outcomes.find(directive.place);
  if (directive.keyword.ends_with("def") && directive.keyword.starts_with("elif")) {
    refuse(directive.place, fmt::format("'#{}' is not supported here", directive.keyword),
           "write it as #elif with defined()");
  }
  if (outcome == program_.preprocessing.outcomes.end()) return;
  for (const std::string& word : directive.words) {
    if (macroAt(word, directive.place) == macroAt(word, site_.place)) continue;
    refuse(directive.place, fmt::format("'{}' is defined differently here and at the loops", word),
           "define it once, above the function");
  }
  const bool isIfndef = directive.keyword == "ifndef";
  const std::string test =
      fmt::format("{}({})", directive.keyword.ends_with("def") ? "defined" : "", directive.text);
  requireOfPreprocessor((outcome->second != isIfndef ? "" : "!") + test,
                        fmt::format("#{} {} has changed", directive.keyword, directive.text));
}

/// Another build may choose another definition than the one at this place.
void Reliance::checkGroupsAround(clang::SourceLocation place) {
  for (place = program_.sources.getExpansionLoc(place); place.isValid();
       place = program_.sources.getIncludeLoc(program_.sources.getFileID(place))) {
    const SourceText& text = program_.textAt(place);
    for (int group = text.groupAt(program_.offsetOf(place)); group != Directive::kNoGroup;
         group = text.groupAround(group)) {
      const Directive& last = text.directive(group);
      if (isIncludeGuard(text, group)) continue;
      for (const Directive& test : text.directivesIn({text.chainOf(group).begin, last.span.end})) {
        if (test.opening == last.opening) checkCondition(test);
      }
    }
  }
}

void Reliance::requireOfPreprocessor(const std::string& condition, const std::string& reason) {
  if (std::ranges::count(preprocessorChecks_, condition, &ir::Check::condition) == 0) {
    preprocessorChecks_.push_back({condition, reason});
  }
}

}  // namespace tunectl::frontend
