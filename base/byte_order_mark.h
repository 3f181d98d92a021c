#pragma once

#include <string_view>

namespace tunectl {

/// The bytes that a UTF-8 byte-order mark takes at the start of the text; 0 where it has none.
inline size_t byteOrderMarkLength(std::string_view text) {
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  return text.starts_with(kMark) ? kMark.size() : 0;
}

}  // namespace tunectl
