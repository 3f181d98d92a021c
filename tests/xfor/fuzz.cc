// Any bytes must be translated, or refused with InputError:
//   ninja -C build fuzz-xfor
//   mkdir corpus && build/tests/fuzz-xfor -max_total_time=600 corpus tests/xfor/cases examples

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include "base/error.h"
#include "compiler/splice/tokens.h"
#include "compiler/xfor/file.h"

namespace {

using tunectl::splice::Token;

/// Without the preprocessor, which is Clang's, and would open whatever files the bytes name.
tunectl::frontend::ExpandedFile lexed(const std::string& text) {
  tunectl::frontend::ExpandedFile file;
  for (const Token& token : tunectl::splice::codeTokensOf(text)) {
    if (token.directive != 0) continue;
    file.tokens.push_back(
        {token.spelling, token.kind == Token::Kind::Identifier, token.begin, token.end, false});
  }
  return file;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chooses the name.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  const std::string text(bytes, bytes + size);
  try {
    const tunectl::xfor::File file("input.c", text, lexed(text));
    file.translated();
    file.translated({.isForModel = true, .isInSequence = true});
    file.filled({});
  } catch (const tunectl::InputError&) {
    return 0;
  }
  return 0;
}
