#pragma once

// A file as it is written, with the directives and the skipped code that the AST leaves out.

#include <clang/Basic/TokenKinds.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <span>
#include <string>
#include <vector>

#include "compiler/frontend/source/preprocessing.h"

namespace tunectl::frontend {

namespace tok = clang::tok;

/// Byte offsets in one file, from `begin` to just before `end`.
struct Span {
  unsigned begin = 0;
  unsigned end = 0;

  bool contains(unsigned offset) const { return begin <= offset && offset < end; }
  bool containsAll(std::span<const unsigned> offsets) const {
    return llvm::all_of(offsets, [&](unsigned offset) { return contains(offset); });
  }
};

struct RawToken {
  unsigned begin;
  clang::tok::TokenKind kind;  ///< Keywords are raw identifiers.
  bool skipped;
  llvm::StringRef text;

  unsigned end() const { return begin + text.size(); }
};

struct Directive {
  enum class Kind : uint8_t {
    If,    ///< Also `#ifdef` and `#ifndef`.
    Else,  ///< Also `#elif` and its like.
    EndIf,
    Pragma,          ///< Also a macro that expands to a `_Pragma` alone.
    EmbeddedPragma,  ///< A `_Pragma` among other tokens of a macro.
    EmptyMacro,      ///< Other flags may well make a pragma of it.
    Include,
    Other,
  };
  static constexpr int kNoGroup = -1;

  Kind kind;
  Span span;
  clang::SourceLocation place;
  std::string keyword;
  std::vector<std::string> words;  ///< The tokens after the keyword.
  std::string text;                ///< The same, on one line and without comments.
  bool skipped = false;
  // A group of conditional lines is named by the index of the If or Else that opens it.
  int group = kNoGroup;    ///< In force after this directive.
  int opening = kNoGroup;  ///< For If, Else and EndIf: the If of their chain.

  bool isPragma() const { return kind == Kind::Pragma || kind == Kind::EmbeddedPragma; }
};

class SourceText {
 public:
  SourceText(const clang::Preprocessor& preprocessor, const Preprocessing& record,
             clang::FileID file);

  clang::FileID file() const { return file_; }
  /// Those that start in the span. Tokens of directives and of empty macros are left out.
  std::span<const RawToken> tokensIn(Span span) const;
  std::span<const Directive> directivesIn(Span span) const;
  std::span<const MacroUse* const> macroUsesIn(Span span) const;
  /// The skipped tokens, cut at each `#if`, `#else` and `#endif`.
  std::vector<std::span<const RawToken>> skippedRunsIn(Span span) const;
  const Directive& directive(int index) const { return directives_[index]; }

  /// The nearest token that the parser saw, or null.
  const RawToken* tokenBefore(unsigned offset) const;
  const RawToken* tokenFrom(unsigned offset) const;
  /// From the end of the token before.
  Span gapBefore(unsigned offset) const;

  clang::SourceLocation placeOf(unsigned offset) const;

  int groupAt(unsigned offset) const;
  /// From the innermost outwards.
  std::vector<int> groupsAt(unsigned offset) const;
  /// From the `#if` of the chain to the end of its `#endif`.
  Span chainOf(int group) const;

 private:
  void lex(const clang::Preprocessor& preprocessor, const std::vector<Span>& skipped);
  void absorbSilentMacros(const Preprocessing& record);
  void linkConditionals();
  /// The group that holds the whole chain of `group`.
  int groupAround(int group) const;

  const clang::SourceManager& sources_;
  clang::FileID file_;
  std::vector<RawToken> tokens_;
  std::vector<Directive> directives_;
  std::vector<const MacroUse*> macroUses_;
  std::map<int, unsigned> chainEnds_;
};

}  // namespace tunectl::frontend
