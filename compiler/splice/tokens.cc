#include "compiler/splice/tokens.h"

#include <clang/Lex/Lexer.h>

#include <set>

namespace tunectl::splice {
namespace {

std::string joined(const char* at, const char* end, const clang::LangOptions& language) {
  std::string spelling;
  while (at < end) {
    const auto next = clang::Lexer::getCharAndSizeNoWarn(at, language);
    spelling += next.Char;
    at += next.Size;
  }
  return spelling;
}

Token::Kind kindOf(const clang::Token& token) {
  if (token.is(clang::tok::comment)) return Token::Kind::Comment;
  return token.is(clang::tok::raw_identifier) ? Token::Kind::Identifier : Token::Kind::Other;
}

}  // namespace

std::vector<Token> tokensOf(std::string_view text) {
  const std::string buffer(text);  // The lexer needs a null byte at the end.
  clang::LangOptions language;
  language.C99 = language.C11 = language.LineComment = language.Digraphs = true;
  language.C23 = language.RawStringLiterals = true;  // For the literals of C++.
  const char* start = buffer.c_str();
  clang::Lexer lexer({}, language, start, start, start + buffer.size());
  lexer.SetCommentRetentionState(true);

  std::vector<Token> tokens;
  int directives = 0;
  bool inDirective = false;
  bool firstOnLine = true;
  for (clang::Token token; lexer.LexFromRawLexer(token), token.isNot(clang::tok::eof);) {
    if (token.isAtStartOfLine()) {
      inDirective = false;
      firstOnLine = true;
    }
    if (firstOnLine && token.is(clang::tok::hash)) {
      inDirective = true;
      ++directives;
    }
    firstOnLine = firstOnLine && token.is(clang::tok::comment);
    const char* end = lexer.getBufferLocation();
    const char* begin = end - token.getLength();
    tokens.push_back(
        {kindOf(token), static_cast<size_t>(begin - start), static_cast<size_t>(end - start),
         inDirective ? directives : 0,
         token.needsCleaning() ? joined(begin, end, language) : std::string(begin, end)});
  }
  return tokens;
}

std::vector<Token> codeTokensOf(std::string_view text) {
  std::vector<Token> tokens = tokensOf(text);
  std::erase_if(tokens, [](const Token& token) { return token.kind == Token::Kind::Comment; });
  std::set<int> marks;
  for (size_t i = 1; i < tokens.size(); ++i) {
    const bool isName = tokens[i].directive != 0 && tokens[i - 1].spelling == "#" &&
                        (i == 1 || tokens[i - 2].directive != tokens[i].directive);
    if (isName && tokens[i].spelling == "line") marks.insert(tokens[i].directive);
  }
  std::erase_if(tokens, [&](const Token& token) { return marks.contains(token.directive); });
  return tokens;
}

}  // namespace tunectl::splice
