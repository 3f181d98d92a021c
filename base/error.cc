#include "base/error.h"

#include <fmt/core.h>

#include <utility>

namespace tunectl {
namespace {

std::string placeOf(const Location& location) {
  if (location.file.empty()) return "tunectl";
  if (location.line == 0) return location.file;
  return fmt::format("{}:{}:{}", location.file, location.line, location.column);
}

/// Keeps the line's tabs, so that the caret lines up at any tab width.
std::string caretUnder(const Location& location) {
  std::string indent = location.sourceLine.substr(0, location.column - 1);
  for (char& c : indent) c = c == '\t' ? '\t' : ' ';
  return indent + '^';
}

}  // namespace

std::string render(const Diagnostic& diagnostic, const std::string& severity) {
  const Location& location = diagnostic.location;
  std::string text = fmt::format("{}: {}: {}", placeOf(location), severity, diagnostic.cause);
  if (!location.sourceLine.empty() && location.column > 0) {
    text += fmt::format("\n{:5} | {}\n      | {}", location.line, location.sourceLine,
                        caretUnder(location));
  }
  if (!diagnostic.remedy.empty()) text += "\nhelp: " + diagnostic.remedy;
  return text;
}

InputError::InputError(Diagnostic diagnostic)
    : std::runtime_error(render(diagnostic)), diagnostic_(std::move(diagnostic)) {}

InputError::InputError(std::string cause, std::string remedy)
    : InputError(Diagnostic{{}, std::move(cause), std::move(remedy)}) {}

InternalError::InternalError(const std::string& what)
    : std::logic_error("internal error, a bug in tunectl: " + what) {}

}  // namespace tunectl
