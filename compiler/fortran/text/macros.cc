#include "compiler/fortran/text/macros.h"

#include <fmt/format.h>

#include "base/pattern.h"
#include "compiler/fortran/text/refusal.h"

namespace tunectl::fortran {
namespace {

struct Command {
  std::string word;
  std::string name;
  std::string rest;  ///< After that name.
  std::set<std::string> tested;
};

Command commandIn(const std::string& text) {
  constexpr size_t kLongest = 2000;  // Matching takes stack in proportion.
  static const Pattern parts(R"(\s*#\s*([a-z]*)\s*(\w*)([^]*?)\s*)");
  const std::vector<std::string> match = parts.groupsOf(text.substr(0, kLongest));
  if (match.empty()) return {};
  Command command = {match[1], match[2], match[3]};
  if (command.word.starts_with("if") || command.word == "elif")
    command.tested = identifiersIn(command.name + command.rest.substr(0, command.rest.find("/*")));
  command.tested.erase("defined");
  return command;
}

}  // namespace

Macros::Macros(const std::string& definitions, const std::vector<Lines>& files) {
  for (const std::string& line : linesOf(definitions)) {
    const Command command = commandIn(line);
    bodies_[command.name] = command.rest;
  }
  for (const Lines& file : files) {
    std::vector<std::set<std::string>> open;
    for (const Directive& directive : file.directivesIn(1, file.count())) {
      if (directive.role != Directive::Role::Preprocessor) continue;
      Command command = commandIn(directive.text);
      if (command.word.starts_with("if")) open.emplace_back();
      if (!open.empty()) open.back().merge(command.tested);
      if (command.word == "endif" && !open.empty()) open.pop_back();
      if (command.word != "define") continue;
      std::set<std::string>& deciders = deciders_[command.name];
      for (const std::set<std::string>& names : open) deciders.insert(names.begin(), names.end());
    }
  }
}

void Macros::pinValue(const std::string& name, int line, MacroPins& pins,
                      std::set<std::string>& seen) const {
  static const Pattern integer(R"( +\(?-?(0|[1-9]\d{0,15})\)?)");
  static const Pattern real(R"( +\(?-?[\d.]+([edED][-+]?\d+)?(_\w+)?\)?)");
  if (!seen.insert(name).second || name == "__LINE__") return;
  const auto found = bodies_.find(name);
  if (found == bodies_.end()) {
    pins.forPreprocessor.insert(fmt::format("!defined({})", name));
    return;
  }
  const std::string& body = found->second;
  pins.forPreprocessor.insert(fmt::format("defined({})", name));
  if (integer.matches(body)) {
    pins.forPreprocessor.insert(fmt::format("{} =={}", name, body));
  } else if (real.matches(body)) {
    pins.forFortran.insert(fmt::format("({0}) >= ({1}) .and. ({0}) <= ({1})", name, body));
  } else if (deciders_.contains(name) && !deciders_.at(name).contains(name)) {
    for (const std::string& decider : deciders_.at(name)) pinValue(decider, line, pins, seen);
    for (const std::string& inner : identifiersIn(body)) {
      if (bodies_.contains(inner)) pinValue(inner, line, pins, seen);
    }
  } else if (!body.empty()) {
    refuse(fmt::format("another build may give the macro '{}' any other text", name), line);
  }
}

void Macros::pin(const Lines& lines, int first, int last, MacroPins& pins) const {
  std::set<std::string> seen;
  int depth = 0;
  for (const Directive& directive : lines.directivesIn(first, last)) {
    if (directive.role != Directive::Role::Preprocessor) continue;
    const Command command = commandIn(directive.text);
    if (command.word.empty() || command.word == "line") continue;
    if (command.word.starts_with("if")) ++depth;
    if (depth == 0 || !(command.word.starts_with("if") || command.word.starts_with('e')))
      refuse(fmt::format("#{} stands among the loops", command.word), directive.first);
    if (command.word == "endif") --depth;
    for (const std::string& name : command.tested) pinValue(name, directive.first, pins, seen);
  }
  if (depth > 0) refuse("these loops start and end under different #if lines", first);
  for (int line = first; line <= last; ++line) {
    for (const std::string& name : identifiersIn(lines.codeAt(line))) {
      if (bodies_.contains(name)) pinValue(name, line, pins, seen);
    }
  }
}

}  // namespace tunectl::fortran
