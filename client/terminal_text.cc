#include "client/terminal_text.h"

#include <fmt/core.h>

namespace tunectl::client {
namespace {

std::string escaped(std::string_view text, bool keepsLayout) {
  const auto byteAt = [&](size_t at) {
    return at < text.size() ? static_cast<unsigned char>(text[at]) : 0;
  };
  std::string safe;
  for (size_t at = 0; at < text.size(); ++at) {
    const int byte = byteAt(at);
    const int next = byteAt(at + 1);
    const bool isLayout = byte == '\t' || byte == '\n' || (byte == '\r' && next == '\n');
    if (byte == 0xc2 && next >= 0x80 && next <= 0x9f) {  // U+009B does what ESC [ does.
      safe += fmt::format("\\u{:04x}", next);
      ++at;
    } else if ((byte < ' ' || byte == 0x7f) && !(isLayout && keepsLayout)) {
      safe += fmt::format("\\u{:04x}", byte);
    } else {
      safe += text[at];
    }
  }
  return safe;
}

}  // namespace

std::string withoutControls(std::string_view text) { return escaped(text, /*keepsLayout=*/true); }

std::string asOneLine(std::string_view text) { return escaped(text, /*keepsLayout=*/false); }

}  // namespace tunectl::client
