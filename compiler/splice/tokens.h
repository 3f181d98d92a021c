#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tunectl::splice {

struct Token {
  enum class Kind : uint8_t { Comment, Identifier, Other };

  Kind kind;
  size_t begin;
  size_t end;
  int directive;         ///< Which preprocessor directive it is part of, from 1; 0 for none.
  std::string spelling;  ///< With continued lines joined.
};

/// C or C++ text as tokens, before any preprocessing. Takes any bytes.
std::vector<Token> tokensOf(std::string_view text);

/// Without comments and `#line`, which are no part of what code means.
std::vector<Token> codeTokensOf(std::string_view text);

}  // namespace tunectl::splice
