#include "client/command_line.h"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <cstdlib>

#include "base/byte_order_mark.h"
#include "base/error.h"
#include "base/files.h"
#include "base/host.h"
#include "base/manual.h"
#include "base/user_folders.h"
#include "client/output.h"

namespace tunectl::client {
namespace {

using Words = std::vector<std::string>;

constexpr const char* kMoreOfManual = R"(.SH EXIT STATUS
0 when done, 1 on failure, 2 for bad input or usage, 3 where no result is stored, and 130 when
interrupted.
.SH ENVIRONMENT
.B TUNECTL_HOME
moves the private database.
.B NO_COLOR
turns colour off. The server's flags name their own variables.
.SH FILES
.I ~/.config/tunectl/config.toml
may set server, ca, token-file and budget.
.I ~/.local/share/tunectl
holds the private database, and
.I ~/.cache/tunectl
may be deleted. All three follow the XDG variables.
.SH SEE ALSO
.BR tune-server (1),
.BR tune-worker (1)
)";

/// A flag beats the environment, which beats this file. A fault in it must not stop a build.
void applyConfiguration(Arguments& arguments) {
  const std::filesystem::path path = configFolder() / "config.toml";
  std::error_code absent;
  if (configFolder().empty() || !std::filesystem::is_regular_file(path, absent)) return;
  const std::map<std::string, const char*> variables = {
      {"server", "TUNECTL_SERVER"}, {"ca", "TUNECTL_CA"}, {"token-file", "TUNECTL_TOKEN_FILE"}};
  try {
    const std::string text = readFile(path);
    std::istringstream stream(text.substr(byteOrderMarkLength(text)));
    for (const CLI::ConfigItem& item : CLI::ConfigTOML().from_config(stream)) {
      const std::string name = item.fullname();
      const std::string value = CLI::detail::join(item.inputs, " ");
      if (name == "budget") {
        arguments.budget = value;
      } else if (name == "server") {
        setenv(variables.at(name), value.c_str(), /*replace=*/0);
      } else if (variables.contains(name)) {
        const std::string file =
            value.starts_with("~/") ? environmentVariable("HOME") + value.substr(1) : value;
        setenv(variables.at(name), (configFolder() / file).c_str(), /*replace=*/0);
      } else {
        printWarning(fmt::format("{}: '{}' is none of server, ca, token-file and budget",
                                 path.string(), name));
      }
    }
  } catch (const std::runtime_error& error) {
    printWarning(error.what());
  }
}

/// Prints what the last word could become. Nothing where it is a value that has no list, for the
/// shell to offer files.
void complete(const CLI::App& app, const Words& words) {
  const CLI::App* command = &app;
  for (size_t k = 0; k + 1 < words.size(); ++k) {
    const auto named =
        command->get_subcommands([&](const CLI::App* one) { return one->get_name() == words[k]; });
    if (!named.empty()) command = named.front();
  }
  const std::string start = words.empty() ? "" : words.back();
  Words all;
  for (const CLI::App* inner : command->get_subcommands(nullptr)) all.push_back(inner->get_name());
  const CLI::Option* before =
      words.size() < 2 ? nullptr : command->get_option_no_throw(words[words.size() - 2]);
  if (before != nullptr && before->nonpositional() && before->get_expected_min() > 0) {
    all = CLI::detail::split(before->get_type_name(), '|');
    if (all.size() < 2) return;
  }
  for (const CLI::Option* option : command->get_options()) {
    if (!start.starts_with('-') || option->get_group().empty()) continue;
    for (const std::string& name : option->get_lnames()) all.push_back("--" + name);
    for (const std::string& name : option->get_snames()) all.push_back("-" + name);
  }
  for (const std::string& word : all) {
    if (word.starts_with(start)) printResult(word + '\n');
  }
}

/// Takes off what belongs to another program, whatever it looks like: a compiler's command after
/// `cc`, or what follows the `--` of `build`, `profile` and `workers start`.
Words takePassedOn(Words& words) {
  const auto passesOn = [](const std::string& word) {
    return word == "build" || word == "profile" || word == "workers";
  };
  auto start = std::ranges::find(words, "--");
  if (!words.empty() && words.front() == "cc") {
    start = std::find_if(words.begin() + 1, words.end(), [](const std::string& word) {
      return word == "--" || !word.starts_with('-');
    });
  } else if (std::none_of(words.begin(), start, passesOn)) {
    return {};
  }
  Words passed(start + (start != words.end() && *start == "--" ? 1 : 0), words.end());
  words.erase(start, words.end());
  return passed;
}

}  // namespace

Command parseCommandLine(int argc, const char* const* argv, Arguments& arguments) {
  if (argc > 3 && std::string_view(argv[1]) == "--intercepted") {
    arguments.passedOn.assign(argv + 2, argv + argc);
    return intercepted;
  }
  CLI::App app("Rewrites the loops of a C file to run faster, with the same results.", "tunectl");
  app.set_version_flag("--version", "tunectl " + version());
  app.footer(
      "Start with `tunectl optimize --build COMMAND --run COMMAND`, or `tunectl submit FILE.c`.\n"
      "`tunectl COMMAND --help` lists a command's flags.");
  app.get_formatter()->column_width(32);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.require_subcommand(0, 1)->fallthrough();
  Command chosen = nullptr;
  std::string help = "see `tunectl --help`";
  declareCommands(app, arguments, [&](Command command, const std::string& name) {
    chosen = command;
    help = "see `tunectl " + name + " --help`";
  });

  Words words(argv + std::min(argc, 1), argv + argc);
  if (words == Words{"--manual"}) {
    printResult(manualOf(app, kMoreOfManual));
    return nullptr;
  }
  if (!words.empty() && words.front() == "--complete") {
    complete(app, {words.begin() + 1, words.end()});
    return nullptr;
  }
  applyConfiguration(arguments);
  arguments.passedOn = takePassedOn(words);
  // Known ahead of parsing, so that a usage error is reported as JSON too.
  arguments.json = std::ranges::count(words, "--json") > 0;
  try {
    app.parse(Words(words.rbegin(), words.rend()));
  } catch (const CLI::Success& request) {
    app.exit(request);
    return nullptr;
  } catch (const CLI::ParseError& error) {
    throw InputError(error.what(), help);
  }
  if (chosen == nullptr) throw InputError("no command was given", help);
  return chosen;
}

}  // namespace tunectl::client
