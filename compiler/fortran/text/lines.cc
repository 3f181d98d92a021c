#include "compiler/fortran/text/lines.h"

#include <algorithm>
#include <cctype>
#include <map>

#include "base/language.h"
#include "base/pattern.h"

namespace tunectl::fortran {
namespace {

using Role = Directive::Role;

constexpr const char* kBlanks = " \t\r\n";
constexpr size_t kMarkColumn = 5;  ///< Of a continuation in fixed form.

std::string squeezed(std::string text) {
  std::erase_if(text, [](unsigned char c) { return std::isspace(c) != 0; });
  return text;
}

bool startsWithAny(const std::string& text, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](auto start) { return text.starts_with(start); });
}

Role roleOf(const Directive& directive) {
  const std::string& text = directive.text;
  if (text.starts_with("paralleldo")) return Role::ParallelDo;
  if (startsWithAny(text, {"endparalleldo", "endsimd"})) return Role::LoopEnd;
  if (text.starts_with("simd") && directive.collapsed() == 1 &&
      text.find("reduction") == std::string::npos)
    return Role::Hint;
  const std::string words = text.substr(0, text.find('('));
  const auto has = [&](const char* word) { return words.find(word) != std::string::npos; };
  const bool binds = has("loop") || has("distribute") || has("paralleldo") ||
                     startsWithAny(words, {"do", "simd", "atomic", "tile", "unroll", "targetsimd"});
  return binds && !words.starts_with("end") ? Role::Binding : Role::Other;
}

}  // namespace

std::vector<std::string> linesOf(std::string_view text) {
  std::vector<std::string> lines;
  for (size_t from = 0; from < text.size(); from += lines.back().size())
    lines.emplace_back(text.substr(from, std::min(text.find('\n', from), text.size()) - from + 1));
  return lines;
}

std::set<std::string> identifiersIn(std::string_view text) {
  const auto isPart = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '$'; };
  std::set<std::string> names;
  for (const auto* at = text.begin(); at != text.end();) {
    const auto* start = std::find_if(at, text.end(), isPart);
    at = std::find_if_not(start, text.end(), isPart);
    if (start != at && std::isdigit(static_cast<unsigned char>(*start)) == 0)
      names.emplace(start, at);
  }
  return names;
}

int Directive::collapsed() const {
  static const Pattern clause(R"(.*(?:collapse|ordered)\((\d?)[^)]*\).*)");
  constexpr int kAny = 15;
  const std::vector<std::string> match = clause.groupsOf(text);
  return match.empty() ? 1 : match[1].empty() ? kAny : std::stoi(match[1]);
}

Lines::Lines(std::string_view text, bool isFixedForm) {
  bool continuesMacro = false;
  for (const std::string& line : linesOf(text)) {
    const int number = count() + 1;
    const size_t start = line.find_first_not_of(kBlanks);
    const char first = start == std::string::npos ? '!' : line[start];
    const bool isComment = isFixedForm
                               ? std::string_view("cCdD*").find(line[0]) != std::string::npos ||
                                     (first == '!' && start != kMarkColumn)
                               : first == '!';
    code_.emplace_back();
    if (continuesMacro || (first == '#' && !(isFixedForm && start == kMarkColumn))) {
      if (!continuesMacro) directives_.push_back({Role::Preprocessor, number});
      directives_.back().last = number;
      directives_.back().text += line;
      continuesMacro = squeezed(line).ends_with('\\');
    } else if (!isComment) {
      code_.back() = line.substr(0, line.find('!', isFixedForm ? kMarkColumn + 1 : 0));
    } else if (start != std::string::npos) {
      addComment(number, lowercase(line.substr(start + 1)), isFixedForm);
    }
  }
  std::map<std::string, int> opened;
  for (Directive& directive : directives_) {
    if (directive.role != Role::Other) continue;
    std::erase(directive.text, '&');
    directive.role = roleOf(directive);
    const std::string& words = directive.text;
    if (startsWithAny(words, {"targetdata", "targetupdate", "targete", "endtargetdata"})) continue;
    for (const std::string kind : {"workshare", "parallelworkshare", "target"}) {
      if (words.starts_with(kind)) opened[kind] = directive.first;
      if (words.starts_with("end" + kind)) foreign_.emplace_back(opened[kind], directive.last);
    }
  }
}

void Lines::addComment(int line, const std::string& text, bool isFixedForm) {
  static const Pattern conditional(R"(\$([ \t&]|[ \d]{3})[^]*)");
  const std::string dense = squeezed(text.substr(0, text.find('!')));
  if (text.starts_with("$omp")) {
    const bool continues =
        !directives_.empty() && directives_.back().role == Role::Other &&
        (isFixedForm
             ? text.size() > 4 && std::string_view(" \t0").find(text[4]) == std::string::npos
             : directives_.back().text.ends_with('&'));
    if (!continues) directives_.push_back({Role::Other, line});
    directives_.back().last = line;
    directives_.back().text += dense.substr(continues && isFixedForm ? 5 : 4);
  } else if (startsWithAny(text, {"gcc$", "dir$", "dec$"}) ||
             (dense.starts_with("$acc") && !dense.starts_with("$accend") &&
              dense.find("loop") != std::string::npos)) {
    directives_.push_back({Role::Hint, line, line});
  } else if (conditional.matches(text.substr(0, 5)) && dense.size() > 1) {
    directives_.push_back({Role::Conditional, line, line, text});
  }
}

std::vector<Directive> Lines::directivesIn(int first, int last) const {
  return {std::ranges::lower_bound(directives_, first, {}, &Directive::first),
          std::ranges::upper_bound(directives_, std::max(last, first - 1), {}, &Directive::first)};
}

std::vector<Directive> Lines::before(int line) const {
  int first = line;
  while (first > 1 && codeAt(first - 1).empty()) --first;
  return directivesIn(first, line - 1);
}

std::vector<Directive> Lines::after(int line) const {
  int last = line;
  while (last < count() && codeAt(last + 1).empty()) ++last;
  return directivesIn(line + 1, last);
}

bool Lines::isForeign(int line) const {
  return std::ranges::any_of(
      foreign_, [&](const auto& range) { return range.first < line && line < range.second; });
}

std::set<std::string> Lines::hiddenNamesIn(int first, int last) const {
  static const Pattern idle(R"((?:^|\b|do|parallel)(?:private|shared)\([^)]*\))");
  std::string text;
  std::vector<int> open;
  const auto addCodeUpTo = [&](int end) {
    for (int line = open.empty() ? first : open.back(); line <= end; ++line)
      text += lowercase(codeAt(line)) + ' ';
    if (!open.empty()) open.pop_back();
  };
  for (const Directive& directive : directivesIn(first, last)) {
    const std::string words = squeezed(directive.text);
    if (directive.role != Role::Preprocessor) text += idle.replacedIn(directive.text, " ") + ' ';
    if (words.starts_with("#if")) open.push_back(directive.first);
    if (words.starts_with("#endif")) addCodeUpTo(directive.first);
  }
  while (!open.empty()) addCodeUpTo(last);
  return identifiersIn(text);
}

}  // namespace tunectl::fortran
