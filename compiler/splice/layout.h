#pragma once

// Lines, their endings and their indentation in a user's file. A line ends in LF, CRLF or CR, and
// a byte-order mark is no part of the first.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace tunectl::splice {

size_t lineStart(std::string_view text, size_t offset);
/// The start of the line, if only blanks lie between it and `offset`.
std::optional<size_t> blankBackToLineStart(std::string_view text, size_t offset);
/// The start of the next line, if only blanks lie between `offset` and it.
std::optional<size_t> blankUpToNextLine(std::string_view text, size_t offset);
/// The same, where comments that end on this line count as blank.
std::optional<size_t> noCodeUpToNextLine(std::string_view text, size_t offset);
/// How the line at `offset` ends; as the one before it, if it is the last.
std::string_view lineEnding(std::string_view text, size_t offset);

struct Indentation {
  std::string margin;
  std::string unit = "  ";  ///< What one more level adds.
};

/// Of the code from `begin` to `end`. Directives, often in the first column, do not count.
Indentation indentationOf(std::string_view text, size_t begin, size_t end);

/// Generated lines, nested by two spaces and ending in LF, as the user would have laid them out.
std::string laidOut(std::string_view code, const Indentation& indentation, std::string_view ending);

/// Converts between offsets and places. The text must outlive it.
class LineTable {
 public:
  explicit LineTable(std::string_view text);
  size_t offsetOf(int line, int column) const;
  Location locate(const std::string& file, size_t offset) const;

 private:
  std::string_view text_;
  std::vector<size_t> starts_;
};

}  // namespace tunectl::splice
