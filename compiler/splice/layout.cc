#include "compiler/splice/layout.h"

#include <algorithm>

#include "base/byte_order_mark.h"
#include "compiler/splice/tokens.h"

namespace tunectl::splice {
namespace {

constexpr std::string_view kBlanks = " \t";
constexpr std::string_view kLineBreaks = "\r\n";

size_t lineEnd(std::string_view text, size_t offset) {
  return std::min(text.find_first_of(kLineBreaks, offset), text.size());
}

size_t nextLineStart(std::string_view text, size_t offset) {
  const size_t end = lineEnd(text, offset);
  return std::min(end + (text.substr(end).starts_with("\r\n") ? 2 : 1), text.size());
}

size_t pastBlanks(std::string_view text, size_t offset) {
  return std::min(text.find_first_not_of(kBlanks, offset), text.size());
}

}  // namespace

size_t lineStart(std::string_view text, size_t offset) {
  const size_t lineBreak = text.substr(0, offset).find_last_of(kLineBreaks);
  return lineBreak == std::string_view::npos ? byteOrderMarkLength(text) : lineBreak + 1;
}

std::optional<size_t> blankBackToLineStart(std::string_view text, size_t offset) {
  const size_t start = lineStart(text, offset);
  if (pastBlanks(text, start) < offset) return std::nullopt;
  return start;
}

std::optional<size_t> blankUpToNextLine(std::string_view text, size_t offset) {
  if (pastBlanks(text, offset) < lineEnd(text, offset)) return std::nullopt;
  return nextLineStart(text, offset);
}

std::optional<size_t> noCodeUpToNextLine(std::string_view text, size_t offset) {
  std::string_view rest = text.substr(offset, lineEnd(text, offset) - offset);
  rest = rest.substr(0, rest.find_last_not_of(kBlanks) + 1);
  if (rest.ends_with('\\') || rest.ends_with("?\?/")) return std::nullopt;
  size_t covered = 0;
  for (const Token& token : tokensOf(rest)) {
    if (token.kind != Token::Kind::Comment) return std::nullopt;
    covered = token.end;
  }
  if (covered < rest.size()) return std::nullopt;  // A comment goes on past the line.
  return nextLineStart(text, offset);
}

std::string_view lineEnding(std::string_view text, size_t offset) {
  size_t at = text.find_first_of(kLineBreaks, offset);
  if (at == std::string_view::npos) at = text.find_last_of(kLineBreaks);
  if (at == std::string_view::npos) return "\n";
  if (text[at] == '\r') return text.substr(at).starts_with("\r\n") ? "\r\n" : "\r";
  return text.substr(0, at).ends_with('\r') ? "\r\n" : "\n";
}

Indentation indentationOf(std::string_view text, size_t begin, size_t end) {
  constexpr size_t kWidestUnit = 8;
  std::optional<Indentation> found;
  bool continued = false;
  for (size_t start = lineStart(text, begin); start < end; start = nextLineStart(text, start)) {
    const size_t first = pastBlanks(text, start);
    const std::string_view content = text.substr(first, lineEnd(text, first) - first);
    const bool directive = continued || content.starts_with('#');
    continued = directive && content.ends_with('\\');
    if (directive || content.empty()) continue;
    const std::string_view margin = text.substr(start, first - start);
    if (!found) {
      found = {std::string(margin), margin.starts_with('\t') ? "\t" : "  "};
    } else if (margin.size() > found->margin.size() && margin.starts_with(found->margin)) {
      const std::string_view unit = margin.substr(found->margin.size());
      if (unit.size() <= kWidestUnit) found->unit = unit;
      break;
    }
  }
  return found.value_or(Indentation{});
}

std::string laidOut(std::string_view code, const Indentation& indentation,
                    std::string_view ending) {
  std::string text;
  for (size_t start = 0; start < code.size(); start = nextLineStart(code, start)) {
    std::string_view line = code.substr(start, lineEnd(code, start) - start);
    if (!line.empty() && !line.starts_with('#')) text += indentation.margin;
    for (; line.starts_with("  "); line.remove_prefix(2)) text += indentation.unit;
    text += line;
    text += ending;
  }
  return text;
}

LineTable::LineTable(std::string_view text) : text_(text), starts_{byteOrderMarkLength(text)} {
  while (lineEnd(text, starts_.back()) < text.size()) {
    starts_.push_back(nextLineStart(text, starts_.back()));
  }
}

size_t LineTable::offsetOf(int line, int column) const {
  const size_t start = starts_[std::clamp<size_t>(line, 1, starts_.size()) - 1];
  return std::min(start + std::max(column, 1) - 1, text_.size());
}

Location LineTable::locate(const std::string& file, size_t offset) const {
  constexpr size_t kLongestLineShown = 400;
  offset = std::max(offset, starts_.front());
  const auto line = std::ranges::upper_bound(starts_, offset) - starts_.begin();
  const size_t start = starts_[line - 1];
  const std::string_view shown = text_.substr(start, kLongestLineShown + 1);
  const size_t length = lineEnd(shown, 0);
  return {file, static_cast<int>(line), static_cast<int>(offset - start + 1),
          std::string(length > kLongestLineShown ? "" : shown.substr(0, length))};
}

}  // namespace tunectl::splice
