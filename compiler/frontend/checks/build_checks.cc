#include "compiler/frontend/checks/build_checks.h"

#include <fmt/format.h>

#include <algorithm>

namespace tunectl::frontend {
namespace {

std::string placeholder(int parameter) { return fmt::format("tunectl_{}", parameter); }

/// What one step of expansion gives, with placeholders for arguments.
std::string bodyOf(const clang::MacroInfo& macro, const clang::Preprocessor& preprocessor) {
  std::string body;
  bool pastes = false;
  bool quotes = false;
  for (const clang::Token& token : macro.tokens()) {
    if (token.is(tok::hashhash)) {
      pastes = true;
      continue;
    }
    if (token.hasLeadingSpace() && !pastes && !quotes && !body.empty()) body += ' ';
    pastes = false;
    if (token.is(tok::hash) && macro.isFunctionLike()) {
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
    depth += token.is(tok::l_paren) ? 1 : 0;
    if (token.is(tok::r_paren) && --depth < 0) return false;
  }
  return depth == 0;
}

bool isIncludeGuard(const SourceText& text, int group) {
  const Directive& test = text.directive(group);
  if (test.kind != Directive::Kind::If || (test.keyword != "ifndef" && !test.text.starts_with('!')))
    return false;
  const Directive& next = text.directive(group + 1);
  return next.keyword == "define" && !next.words.empty() && contains(test.words, next.words[0]);
}

std::string expansionOf(const MacroUse& use) {
  if (use.definition->isObjectLike()) return fmt::format("TUNECTL_TEXT({})", use.name);
  const auto arguments = mapped(indices(use.definition->getNumParams()), placeholder);
  return fmt::format("TUNECTL_TEXT({}({}))", use.name, fmt::join(arguments, ", "));
}

/// Those of its chain that decide whether the group is taken.
std::vector<const Directive*> testsOf(const SourceText& text, int group) {
  std::vector<const Directive*> tests;
  const Directive& last = text.directive(group);
  for (const Directive& test : text.directivesIn({text.chainOf(group).begin, last.span.end})) {
    if (test.opening == last.opening) tests.push_back(&test);
  }
  return tests;
}

bool isElifdef(const Directive& test) {
  return test.keyword.starts_with("elif") && test.keyword.ends_with("def");
}

}  // namespace

void BuildChecks::requireOfPreprocessor(const std::string& condition, const std::string& reason) {
  if (!contains(ofPreprocessor, condition, &host::Check::condition)) {
    ofPreprocessor.push_back({condition, reason});
  }
}

void BuildChecks::requireNoMacros(const std::set<std::string>& names) {
  constexpr size_t kNamesInLine = 5;
  const auto isFree = [&](const std::string& name) { return !site.macro(name); };
  const auto free = filtered(std::vector(names.begin(), names.end()), isFree);
  for (size_t first = 0; first < free.size(); first += kNamesInLine) {
    const auto line = std::span(free).subspan(first, std::min(kNamesInLine, free.size() - first));
    requireOfPreprocessor(fmt::format("!defined({})", fmt::join(line, ") && !defined(")),
                          fmt::format("one of these is a macro: {}", fmt::join(line, ", ")));
  }
}

const std::string* BuildChecks::unstableWordOf(const Directive& test) const {
  for (const std::string& word : test.words) {
    if (program.macroAt(word, test.place) != site.macro(word)) return &word;
  }
  return nullptr;
}

void BuildChecks::requireSameOutcome(const Directive& test) {
  if (isElifdef(test)) {
    refuse(test.place, fmt::format("'#{}' is not supported here", test.keyword),
           "write it as #elif with defined()");
  }
  const auto outcome = program.preprocessing.outcomes.find(test.place);
  if (outcome == program.preprocessing.outcomes.end()) return;
  if (const std::string* word = unstableWordOf(test)) {
    refuse(test.place, fmt::format("'{}' is defined differently here and at the loops", *word),
           "define it once, above the function");
  }
  const bool isIfndef = test.keyword == "ifndef";
  const std::string condition =
      fmt::format("{}({})", test.keyword.ends_with("def") ? "defined" : "", test.text);
  requireOfPreprocessor((outcome->second != isIfndef ? "" : "!") + condition,
                        fmt::format("#{} {} has changed", test.keyword, test.text));
}

void BuildChecks::requireSameGroupsAround(SourceLocation place) {
  for (place = program.sources.getExpansionLoc(place); place.isValid();
       place = program.sources.getIncludeLoc(program.sources.getFileID(place))) {
    const SourceText& text = program.textAt(place);
    for (const int group : text.groupsAt(program.offsetOf(place))) {
      if (isIncludeGuard(text, group)) continue;
      for (const Directive* test : testsOf(text, group)) requireSameOutcome(*test);
    }
  }
}

bool BuildChecks::keepSkipped(SourceLocation place) {
  const SourceText& text = program.textAt(place);
  const auto& outcomes = program.preprocessing.outcomes;
  for (const int group : text.groupsAt(program.offsetOf(place))) {
    const auto wasEvaluated = [&](const Directive* test) { return outcomes.contains(test->place); };
    const auto tests = filtered(testsOf(text, group), wasEvaluated);
    if (tests.empty()) continue;
    // Either its own test failed, or one before it held.
    const Directive& deciding = *tests.back();
    if (isElifdef(deciding) || unstableWordOf(deciding)) return false;
    requireSameOutcome(deciding);
    return true;
  }
  return false;
}

void BuildChecks::keepLinesSkipped(llvm::StringRef macro,
                                   llvm::function_ref<bool(const Directive&)> matters) {
  for (const Directive* line : program.userFiles().linesOfMacro(macro)) {
    if (line->skipped && (!matters || matters(*line))) keepSkipped(line->place);
  }
}

bool BuildChecks::canTest(const MacroUse& use) const {
  return site.macro(use.name) == use.definition && isBalanced(*use.definition);
}

std::string BuildChecks::isUnchanged(const MacroUse& use) const {
  return fmt::format("__builtin_strcmp({}, TUNECTL_TEXT({})) == 0", expansionOf(use),
                     bodyOf(*use.definition, program.preprocessor));
}

std::string BuildChecks::lacks(const MacroUse& use, const std::string& word) const {
  // The compound literal keeps gcc from warning that a match is never null.
  return fmt::format("(const char *){{__builtin_strstr({}, \"{}\")}} == 0", expansionOf(use), word);
}

}  // namespace tunectl::frontend
