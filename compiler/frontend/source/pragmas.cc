#include "compiler/frontend/source/pragmas.h"

#include <algorithm>
#include <ranges>

namespace tunectl::frontend {
namespace {

using Kind = Directive::Kind;
using Words = std::set<std::string>;

PragmaRole roleOfOpenMp(const std::vector<Clause>& clauses) {
  static const Words standalone = {"barrier", "flush", "taskwait", "taskyield",   "threadprivate",
                                   "declare", "scan",  "cancel",   "cancellation"};
  static const Words harmless = {
      "omp",     "parallel", "for",       "simd",     "private",     "firstprivate", "shared",
      "default", "schedule", "reduction", "collapse", "if",          "num_threads",  "proc_bind",
      "safelen", "simdlen",  "aligned",   "linear",   "lastprivate", "nontemporal"};
  const auto word = [&](size_t i) { return i < clauses.size() ? clauses[i].name : ""; };
  if (standalone.contains(word(1))) return PragmaRole::Standalone;
  if (word(1) == "target" || word(1) == "teams") return PragmaRole::Foreign;
  if (!std::ranges::all_of(clauses, [](const Clause& c) { return harmless.contains(c.name); })) {
    return PragmaRole::Construct;
  }
  if (word(1) == "simd") return PragmaRole::Hint;
  return word(1) == "parallel" && word(2) == "for" ? PragmaRole::ParallelFor
                                                   : PragmaRole::Construct;
}

void readClauses(const Directive& pragma, Prefix& prefix) {
  constexpr int kEveryLoop = 1000;
  for (const Clause& clause : clausesOf(pragma)) {
    if (clause.name == "private" || clause.name == "firstprivate") {
      prefix.privates.insert(clause.arguments.begin(), clause.arguments.end());
    }
    if ((clause.name == "collapse" || clause.name == "ordered") && !clause.arguments.empty()) {
      int count = 0;
      const bool isNumber = clause.arguments.size() == 1 &&
                            !llvm::StringRef(clause.arguments[0]).getAsInteger(10, count);
      prefix.collapsed = std::max(prefix.collapsed, isNumber ? count : kEveryLoop);
    }
  }
}

}  // namespace

std::vector<Clause> clausesOf(const Directive& pragma) {
  std::vector<Clause> clauses;
  int depth = 0;
  for (const std::string& word : pragma.words) {
    depth -= word == ")" ? 1 : 0;
    if (depth > 0 && !clauses.empty()) {
      if (word != ",") clauses.back().arguments.push_back(word);
    } else if (word != "(" && word != ")" && word != ",") {
      clauses.push_back({word, {}});
    }
    depth += word == "(" ? 1 : 0;
  }
  return clauses;
}

bool setsFloatingPoint(const Directive& pragma) {
  return pragma.text.starts_with("STDC") || pragma.text.starts_with("float_control") ||
         pragma.text.starts_with("fenv_access") || pragma.text.starts_with("clang fp");
}

PragmaRole roleOf(const Directive& pragma) {
  const std::string first = pragma.words.empty() ? "" : pragma.words[0];
  if (first == "scop") return PragmaRole::BeginMarker;
  if (first == "endscop") return PragmaRole::EndMarker;
  if (first == "acc") return PragmaRole::Foreign;
  if (setsFloatingPoint(pragma)) return PragmaRole::Standalone;
  if (pragma.text.starts_with("GCC diagnostic") || pragma.text.starts_with("clang diagnostic") ||
      first == "push_macro" || first == "pop_macro") {
    return PragmaRole::Standalone;
  }
  if (first != "omp") return PragmaRole::Hint;
  const PragmaRole role = roleOfOpenMp(clausesOf(pragma));
  // Which statement of the macro it applies to is unknown.
  return pragma.kind == Kind::EmbeddedPragma && role == PragmaRole::ParallelFor
             ? PragmaRole::Construct
             : role;
}

std::string mustStay(const Directive& pragma) {
  return "'#pragma " + pragma.text + "' must stay as it is";
}

Prefix prefixOf(const SourceText& text, unsigned statement) {
  Prefix prefix{.begin = statement};
  const Span gap{text.gapBefore(statement).begin, statement + 1};
  for (const Directive& directive : text.directivesIn(gap) | std::views::reverse) {
    const bool isPragma = directive.isPragma();
    if (!isPragma && directive.kind != Kind::EmptyMacro) continue;
    // A skipped pragma with code of its own is not this statement's.
    if (directive.skipped &&
        !text.tokensIn({directive.span.end, text.chainOf(directive.group).end}).empty() &&
        text.chainOf(directive.group).end <= statement) {
      continue;
    }
    const PragmaRole role = isPragma ? roleOf(directive) : PragmaRole::Hint;
    if (role > PragmaRole::Foreign) break;
    prefix.begin = directive.span.begin;
    if (isPragma) readClauses(directive, prefix);
    if (!prefix.strictest || role > prefix.role) {
      prefix.role = role;
      prefix.strictest = &directive;
    }
  }
  for (const int group : text.groupsAt(prefix.begin)) {
    const Span chain = text.chainOf(group);
    if (chain.begin >= gap.begin && chain.end <= statement) prefix.begin = chain.begin;
  }
  return prefix;
}

std::vector<std::string> namesReadBy(const Directive& pragma) {
  static const Words onlyNaming = {"private", "shared", "lastprivate", "reduction", "firstprivate"};
  std::vector<std::string> names;
  for (const Clause& clause : clausesOf(pragma)) {
    if (onlyNaming.contains(clause.name)) continue;
    names.insert(names.end(), clause.arguments.begin(), clause.arguments.end());
  }
  return names;
}

}  // namespace tunectl::frontend
