#include "compiler/frontend/source/source_text.h"

#include <clang/Lex/Preprocessor.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>

#include <algorithm>
#include <utility>

namespace tunectl::frontend {
namespace {

using Kind = Directive::Kind;

Kind kindOf(llvm::StringRef keyword) {
  return llvm::StringSwitch<Kind>(keyword)
      .Cases("if", "ifdef", "ifndef", Kind::If)
      .Cases("else", "elif", "elifdef", "elifndef", Kind::Else)
      .Case("endif", Kind::EndIf)
      .Case("pragma", Kind::Pragma)
      .Cases("include", "include_next", "import", "embed", Kind::Include)
      .Default(Kind::Other);
}

/// Names and numbers whole, and any other character by itself.
std::vector<std::string> wordsOf(llvm::StringRef text) {
  std::vector<std::string> words;
  while (!(text = text.ltrim()).empty()) {
    const llvm::StringRef name =
        text.take_while([](char c) { return llvm::isAlnum(c) || c == '_'; });
    words.push_back((name.empty() ? text.take_front() : name).str());
    text = text.drop_front(words.back().size());
  }
  return words;
}

template <typename Item, typename Offset>
std::span<const Item> startingIn(const std::vector<Item>& items, Span span, Offset offset) {
  return {std::ranges::lower_bound(items, span.begin, {}, offset),
          std::ranges::lower_bound(items, std::max(span.begin, span.end), {}, offset)};
}

}  // namespace

SourceText::SourceText(const clang::Preprocessor& preprocessor, const Preprocessing& record,
                       clang::FileID file)
    : sources_(preprocessor.getSourceManager()), file_(file) {
  std::vector<Span> skipped;
  for (const clang::SourceRange& range : record.skipped) {
    if (sources_.getFileID(range.getBegin()) != file) continue;
    skipped.push_back(
        {sources_.getFileOffset(range.getBegin()), sources_.getFileOffset(range.getEnd())});
  }
  for (const MacroUse& use : record.macroUses) {
    if (sources_.getFileID(use.outermost) == file) macroUses_.push_back(&use);
  }
  // Those of one expansion stay in the order of the record.
  std::ranges::sort(macroUses_, {},
                    [](const MacroUse* use) { return std::pair(use->outermost, use); });
  lex(preprocessor, skipped);
  absorbSilentMacros(record);
  linkConditionals();
}

void SourceText::lex(const clang::Preprocessor& preprocessor, const std::vector<Span>& skipped) {
  const llvm::StringRef buffer = sources_.getBufferData(file_);
  clang::Lexer lexer(file_, sources_.getBufferOrFake(file_), sources_, preprocessor.getLangOpts());
  auto nextSkipped = skipped.begin();
  bool inDirective = false;
  clang::Token token;
  for (lexer.LexFromRawLexer(token); token.isNot(tok::eof); lexer.LexFromRawLexer(token)) {
    const unsigned begin = sources_.getFileOffset(token.getLocation());
    const unsigned end = begin + token.getLength();
    while (nextSkipped != skipped.end() && nextSkipped->end <= begin) ++nextSkipped;
    const bool isSkipped = nextSkipped != skipped.end() && nextSkipped->contains(begin);
    if (token.isAtStartOfLine()) {
      inDirective = token.is(tok::hash);
      if (inDirective) {
        directives_.push_back({.kind = Kind::Other, .span = {begin, end}, .skipped = isSkipped});
        continue;
      }
    }
    if (!inDirective) {
      tokens_.push_back({begin, token.getKind(), isSkipped, buffer.slice(begin, end)});
      continue;
    }
    Directive& directive = directives_.back();
    directive.span.end = end;
    std::string word = preprocessor.getSpelling(token);
    if (directive.keyword.empty()) {
      directive.kind = kindOf(word);
      directive.keyword = std::move(word);
      directive.place = token.getLocation();
      continue;
    }
    directive.text += (token.hasLeadingSpace() && !directive.text.empty() ? " " : "") + word;
    directive.words.push_back(std::move(word));
  }
}

void SourceText::absorbSilentMacros(const Preprocessing& record) {
  std::multimap<clang::SourceLocation, const PragmaOperator*> pragmas;
  for (const PragmaOperator& pragma : record.pragmaOperators) {
    pragmas.emplace(pragma.outermost, &pragma);
  }
  std::set<unsigned> absorbed;
  for (const MacroUse* use : macroUses_) {
    const unsigned begin = sources_.getFileOffset(use->outermost);
    const RawToken* name = tokenFrom(begin);
    if (use->token != use->outermost || !name || name->begin != begin) continue;
    const bool silent = !record.productive.contains(use->outermost);
    Span span{begin, begin};
    if (silent) {
      const bool takesArguments = use->definition->isFunctionLike() || use->name == "_Pragma";
      size_t i = name - tokens_.data();
      absorbed.insert(begin);
      for (int depth = 0; takesArguments && i + 1 < tokens_.size();) {
        absorbed.insert(tokens_[++i].begin);
        depth += tokens_[i].kind == tok::l_paren ? 1 : 0;
        if (tokens_[i].kind == tok::r_paren && --depth == 0) break;
      }
      span.end = tokens_[i].end();
    }
    const auto [first, last] = pragmas.equal_range(use->outermost);
    for (auto pragma = first; pragma != last; ++pragma) {
      directives_.push_back({silent ? Kind::Pragma : Kind::EmbeddedPragma, span, use->outermost,
                             use->name, wordsOf(pragma->second->text), pragma->second->text});
    }
    if (silent && first == last) {
      Directive empty{Kind::EmptyMacro, span, use->outermost, use->name};
      for (const RawToken& token : tokensIn(span)) empty.words.push_back(token.text.str());
      directives_.push_back(std::move(empty));
    }
  }
  std::ranges::sort(directives_, {},
                    [](const Directive& d) { return std::tie(d.span.begin, d.text); });
  std::erase_if(tokens_, [&](const RawToken& token) { return absorbed.contains(token.begin); });
}

void SourceText::linkConditionals() {
  int group = Directive::kNoGroup;
  for (int i = 0; i < static_cast<int>(directives_.size()); ++i) {
    Directive& directive = directives_[i];
    if (directive.kind == Kind::If) {
      directive.opening = group = i;
    } else if (directive.kind == Kind::Else || directive.kind == Kind::EndIf) {
      directive.opening = directives_[group].opening;
      chainEnds_[directive.opening] = directive.span.end;
      group = directive.kind == Kind::Else ? i : groupAround(group);
    }
    directive.group = group;
  }
}

std::span<const RawToken> SourceText::tokensIn(Span span) const {
  return startingIn(tokens_, span, &RawToken::begin);
}

std::span<const Directive> SourceText::directivesIn(Span span) const {
  return startingIn(directives_, span, [](const Directive& one) { return one.span.begin; });
}

std::span<const MacroUse* const> SourceText::macroUsesIn(Span span) const {
  return startingIn(macroUses_, span,
                    [&](const MacroUse* use) { return sources_.getFileOffset(use->outermost); });
}

std::vector<std::span<const RawToken>> SourceText::skippedRunsIn(Span span) const {
  std::vector<std::span<const RawToken>> runs;
  unsigned begin = span.begin;
  const auto cutAt = [&](unsigned end) {
    const auto run = tokensIn({std::exchange(begin, end), end});
    if (!run.empty() && run[0].skipped) runs.push_back(run);
  };
  for (const Directive& directive : directivesIn(span)) {
    if (directive.kind <= Kind::EndIf) cutAt(directive.span.begin);
  }
  cutAt(span.end);
  return runs;
}

clang::SourceLocation SourceText::placeOf(unsigned offset) const {
  return sources_.getComposedLoc(file_, offset);
}

const RawToken* SourceText::tokenBefore(unsigned offset) const {
  const auto before = tokensIn({0, offset});
  const auto found =
      std::find_if(before.rbegin(), before.rend(), [](const RawToken& t) { return !t.skipped; });
  return found == before.rend() ? nullptr : &*found;
}

const RawToken* SourceText::tokenFrom(unsigned offset) const {
  const auto after = tokensIn({offset, ~0U});
  const auto found = std::ranges::find(after, false, &RawToken::skipped);
  return found == after.end() ? nullptr : &*found;
}

Span SourceText::gapBefore(unsigned offset) const {
  const RawToken* previous = tokenBefore(offset);
  return {previous ? previous->end() : 0, offset};
}

int SourceText::groupAt(unsigned offset) const {
  const auto before = directivesIn({0, offset});
  return before.empty() ? Directive::kNoGroup : before.back().group;
}

std::vector<int> SourceText::groupsAt(unsigned offset) const {
  std::vector<int> groups;
  for (int group = groupAt(offset); group != Directive::kNoGroup; group = groupAround(group))
    groups.push_back(group);
  return groups;
}

int SourceText::groupAround(int group) const {
  const int opening = directives_[group].opening;
  return opening == 0 ? Directive::kNoGroup : directives_[opening - 1].group;
}

Span SourceText::chainOf(int group) const {
  const int opening = directives_[group].opening;
  return {directives_[opening].span.begin, chainEnds_.at(opening)};
}

}  // namespace tunectl::frontend
