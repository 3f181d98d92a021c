#include "compiler/frontend/source/user_files.h"

#include <clang/Basic/CharInfo.h>
#include <clang/Basic/IdentifierTable.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/MacroInfo.h>
#include <llvm/ADT/StringSet.h>

#include <algorithm>

namespace tunectl::frontend {
namespace {

using Kind = Directive::Kind;
using Tokens = std::span<const RawToken>;

/// Judged by how the statement starts, since nothing has parsed it.
bool mayBeDeclaration(Tokens statement) {
  static const llvm::StringSet<> statements = {"if",     "else", "while", "do",
                                               "switch", "case", "goto",  "return"};
  if (statement.size() < 3 || statement[0].kind != tok::raw_identifier) return false;
  const llvm::StringRef first = statement[0].text;
  if (statements.contains(first)) return false;
  if (statement[1].kind == tok::l_paren) {
    return first == "for" || first == "typeof" || first.starts_with('_') ||
           statement[2].kind == tok::star;
  }
  return statement[1].kind == tok::raw_identifier || statement[1].kind == tok::star ||
         statement[1].kind == tok::l_brace;
}

/// The names that a run of skipped tokens may declare for the code after it.
std::vector<const RawToken*> declaratorsIn(Tokens run) {
  std::vector<const RawToken*> names;
  std::vector<bool> brackets;  // Whether each hides what it holds: all but `(` and those of enums.
  bool declares = mayBeDeclaration(run);
  size_t initializerDepth = SIZE_MAX;
  for (size_t i = 0; i < run.size(); ++i) {
    const tok::TokenKind kind = run[i].kind;
    const auto follows = [&](size_t back) { return i >= back && run[i - back].text == "enum"; };
    if (kind == tok::l_paren || kind == tok::l_square || kind == tok::l_brace) {
      const bool isOpen = kind == tok::l_paren || follows(1) || follows(2);
      brackets.push_back(!isOpen || (!brackets.empty() && brackets.back()));
    } else if (kind == tok::r_paren || kind == tok::r_square || kind == tok::r_brace) {
      if (!brackets.empty()) brackets.pop_back();
    } else if (kind == tok::equal) {
      initializerDepth = std::min(initializerDepth, brackets.size());
    } else if (kind == tok::raw_identifier && declares && initializerDepth == SIZE_MAX &&
               (brackets.empty() || !brackets.back())) {
      names.push_back(&run[i]);
    }
    const bool endsInitializer = kind == tok::comma || kind == tok::semi;
    if (brackets.size() + (endsInitializer ? 0 : 1) <= initializerDepth) {
      initializerDepth = SIZE_MAX;
    }
    if (brackets.empty() && (kind == tok::semi || kind == tok::r_brace)) {
      // A declarator may follow the braces of a struct or an initialiser.
      declares = (declares && kind == tok::r_brace) || mayBeDeclaration(run.subspan(i + 1));
    }
  }
  return names;
}

}  // namespace

UserFiles::UserFiles(const clang::SourceManager& sources,
                     const std::vector<const SourceText*>& texts) {
  for (const SourceText* text : texts) {
    for (const Directive& directive : text->directivesIn({0, ~0U})) readDirective(directive);
    for (const Tokens run : text->skippedRunsIn({0, ~0U})) {
      for (const RawToken* name : declaratorsIn(run)) {
        skippedDeclarations_[name->text].push_back(text->placeOf(name->begin));
      }
    }
  }
  std::ranges::sort(pragmas_, [&](const Directive* a, const Directive* b) {
    return a->place == b->place ? a < b : sources.isBeforeInTranslationUnit(a->place, b->place);
  });
}

void UserFiles::readDirective(const Directive& directive) {
  if (directive.words.empty()) return;
  if (directive.isPragma()) {
    pragmas_.push_back(&directive);
  } else if (directive.keyword == "define" || directive.keyword == "undef") {
    macroLines_[directive.words[0]].push_back(&directive);
    possibleMacros_.insert(directive.words[0]);
  } else if (directive.kind == Kind::If || directive.kind == Kind::Else) {
    for (const std::string& word : directive.words) {
      if (word == "__has_include") break;
      if (clang::isValidAsciiIdentifier(word)) possibleMacros_.insert(word);
    }
  }
}

std::set<std::string> UserFiles::namesBehind(const std::set<std::string>& macros) const {
  std::set<std::string> names;
  std::vector<llvm::StringRef> pending(macros.begin(), macros.end());
  while (!pending.empty()) {
    const llvm::StringRef macro = pending.back();
    pending.pop_back();
    for (const Directive* line : linesOfMacro(macro)) {
      for (const llvm::StringRef name : freeNamesOf(*line)) {
        if (names.insert(name.str()).second) pending.push_back(name);
      }
    }
  }
  return names;
}

std::vector<llvm::StringRef> freeNamesOf(const clang::MacroInfo& macro) {
  std::vector<llvm::StringRef> names;
  bool isField = false;
  for (const clang::Token& token : macro.tokens()) {
    const clang::IdentifierInfo* name = token.getIdentifierInfo();
    if (name && !isField && macro.getParameterNum(name) < 0) names.push_back(name->getName());
    isField = token.isOneOf(tok::period, tok::arrow);
  }
  return names;
}

std::vector<llvm::StringRef> freeNamesOf(const Directive& definition) {
  const std::vector<std::string>& words = definition.words;
  const bool takesArguments = definition.text.starts_with(words[0] + '(');
  const auto body = takesArguments ? std::ranges::find(words, ")") : words.begin() + 1;
  std::vector<llvm::StringRef> names;
  for (auto word = body; word != words.end(); ++word) {
    const bool isField = word[-1] == "." || word[-1] == "->";
    if (clang::isValidAsciiIdentifier(*word) && !isField &&
        std::find(words.begin() + 1, body, *word) == body) {
      names.emplace_back(*word);
    }
  }
  return names;
}

}  // namespace tunectl::frontend
