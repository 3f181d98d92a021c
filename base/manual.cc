#include "base/manual.h"

#include <fmt/core.h>

#include <CLI/CLI.hpp>

#include "base/host.h"

namespace tunectl {
namespace {

std::string roff(const std::string& text) {
  std::string escaped = "\\&";
  for (const char c : text) escaped += c == '-' ? "\\-" : c == '\\' ? "\\e" : std::string(1, c);
  return escaped;
}

std::string flagsOf(const CLI::App& app,
                    const std::function<bool(const std::string&)>& takesGroup) {
  std::string text;
  for (const CLI::Option* option : app.get_options()) {
    if (option->get_group().empty() || option == app.get_help_ptr() ||
        !takesGroup(option->get_group()))
      continue;
    text += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n",
                        roff(option->get_name(option->get_positional(), !option->get_positional())),
                        roff(option->get_type_name()), roff(option->get_description()));
  }
  return text;
}

/// A group of flags that many commands share is listed once, in `groups`.
std::string commandsOf(const CLI::App& app, const std::string& name,
                       std::map<std::string, std::string>& groups) {
  std::string text;
  for (const CLI::App* command : app.get_subcommands(nullptr)) {
    const std::string words = name + ' ' + command->get_name();
    text += fmt::format(".SS {}\n{}.\n", roff(words), roff(command->get_description()));
    for (const std::string& group : command->get_groups()) {
      if (group.empty() || group == "Options") continue;
      text += fmt::format("It takes {} flags.\n", CLI::detail::to_lower(group));
      const std::string flags =
          flagsOf(*command, [&](const std::string& one) { return one == group; });
      if (flags.size() > groups[group].size()) groups[group] = flags;
    }
    text += flagsOf(*command, [](const std::string& group) { return group == "Options"; }) +
            commandsOf(*command, words, groups);
  }
  return text;
}

}  // namespace

std::string manualOf(const CLI::App& app, const std::string& more) {
  std::map<std::string, std::string> groups;
  const std::string commands = commandsOf(app, app.get_name(), groups);
  std::string text = fmt::format(
      ".TH {0} 1 \"\" \"tunectl {1}\"\n.SH NAME\n{0} \\- {2}\n.SH SYNOPSIS\n.B "
      "{0}\n{3}[\\fIFLAG\\fR]...\n.SH FLAGS\n{4}",
      app.get_name(), version(), roff(app.get_description()),
      commands.empty() ? "" : ".I COMMAND\n",
      flagsOf(app, [](const std::string& group) { return group == "Options"; }));
  if (!commands.empty()) text += ".SH COMMANDS\n" + commands;
  for (const auto& [group, flags] : groups) {
    std::string title = group;
    for (char& c : title) c = static_cast<char>(std::toupper(c));
    text += fmt::format(".SH {} FLAGS\n{}", title, flags);
  }
  return text + more;
}

}  // namespace tunectl
