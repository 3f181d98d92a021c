#pragma once

// What a file's markers say of it, read without a lexer, so that the client can ask too. Blanks and
// line endings count for nothing, since formatters and version control change them.

#include <cstdint>
#include <set>
#include <string>
#include <string_view>

namespace tunectl::splice {

enum class Standing : uint8_t {
  Unmarked,
  Headless,  ///< It has tuning, and does not say where it came from.
  Intact,    ///< The user's text in it is what its head says.
  Edited,
};

Standing standingOf(std::string_view text);

/// Of the text outside the markers.
std::string checksumOf(std::string_view text);

/// Whether the head, or the command of a region, gives a file of this name as the source.
bool namesAsItsSource(std::string_view text, const std::string& fileName);

/// A function's name as one word of a marker, with `%20` for a space and so on; and back.
std::string asWord(const std::string& function);
std::string fromWord(const std::string& word);

std::set<std::string> tunedFunctionsIn(std::string_view text);

}  // namespace tunectl::splice
