#pragma once

// A tuned Fortran file comes with C. Until they are written or compiled they travel as one text,
// as a tuned C file does.

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace tunectl {

inline constexpr std::string_view kBetweenParts{"\0tunectl part\0", 14};

/// The file's own text is the first, and C is the last. Most texts have just one.
inline std::vector<std::string> partsOf(std::string_view text) {
  std::vector<std::string> parts;
  for (size_t end = 0; end != std::string_view::npos;
       text.remove_prefix(std::min(text.size(), end + kBetweenParts.size())))
    parts.emplace_back(text.substr(0, end = text.find(kBetweenParts)));
  return parts;
}

inline std::string joinedParts(const std::vector<std::string>& parts) {
  std::string text;
  for (const std::string& part : parts)
    text.append(&part == parts.data() ? "" : kBetweenParts).append(part);
  return text;
}

/// For people to read: with the others as Fortran comments below the first.
inline std::string shownAsOne(std::string_view text) {
  const std::vector<std::string> parts = partsOf(text);
  std::string shown = parts[0];
  for (size_t k = 1; k < parts.size(); ++k) {
    for (const char c : '\n' + parts[k]) shown += c == '\n' ? "\n! " : std::string(1, c);
    shown += '\n';
  }
  return shown;
}

/// Where the C goes that a tuned Fortran file calls.
inline std::string companionOf(const std::string& path) {
  const size_t dot = path.rfind('.');
  const bool hasEnding = dot != std::string::npos && path.find('/', dot) == std::string::npos;
  return path.substr(0, hasEnding ? dot : path.size()) + ".tunectl.c";
}

}  // namespace tunectl
