#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "client/commands.h"
#include "client/kernel_flags.h"
#include "client/lock/old_results.h"
#include "client/output.h"
#include "client/profile/kernel_call.h"
#include "client/profile/profiled_program.h"
#include "proto/engine_child.h"
#include "proto/refusal.h"
#include "report/text.h"

namespace tunectl::client {
namespace {

/// The text leaves out nests with less of the run's time.
constexpr double kLeastShown = 0.005;

/// One of the two is empty.
struct Advice {
  std::string command;
  std::string obstacle;
};

/// Macros and folders get flags of their own, which any server takes.
void takeCommand(const std::vector<std::string>& command, KernelFlags& flags) {
  const bool undefines =
      std::ranges::any_of(command, [](const std::string& word) { return word.starts_with("-U"); });
  for (const std::string& word : command) {
    if (word.starts_with("-I")) {
      const std::string near = std::filesystem::proximate(word.substr(2));
      flags.includeDirectories.push_back(near.starts_with("..") ? word.substr(2) : near);
    } else if (word.starts_with("-D") && !undefines) {
      flags.definitions.push_back(word.substr(2));
    } else {
      flags.command.push_back(word);
    }
  }
}

/// Gives only commands that have been seen to be accepted.
class Adviser {
 public:
  Adviser(const Arguments& arguments, const Profile& profile)
      : arguments_(arguments), profile_(profile) {}

  Advice adviceOn(const Profile::Nest& nest) {
    if (!nest.kernel) return {.obstacle = nest.place.obstacle()};
    const auto [known, isNew] = byKernel_.try_emplace(*nest.kernel);
    if (isNew) known->second = adviceOn(profile_.kernels[*nest.kernel]);
    return known->second;
  }

 private:
  Advice adviceOn(const Profile::Kernel& kernel) try {
    if (!std::filesystem::exists(kernel.file)) return {.obstacle = "the build removes its file"};
    KernelFlags flags = arguments_.kernel;
    if (!arguments_.build.empty()) takeCommand(kernel.command, flags);
    KernelCall call = callOf(kernel, kernel.shapes.front().sizes, flags, engine_);
    if (!call.inspected.kernels(0).spec().is_lifted()) call.flags.lines.clear();
    std::string command = commandLine("submit", kernel.file, call.flags);
    if (arguments_.compiler) command += " --cc " + shellWord(*arguments_.compiler);
    return {.command = command};
  } catch (const Refusal& refusal) {
    return {.obstacle = reasonIn(refusal.what())};
  }

  const Arguments& arguments_;
  const Profile& profile_;
  EngineChild engine_;
  std::map<size_t, Advice> byKernel_;
};

Json profileJson(const Profile& profile, Adviser& adviser) {
  Json report = {{"seconds", profile.seconds},
                 {"succeeded", profile.status.succeeded()},
                 {"nests", Json::array()}};
  for (const Profile::Nest& nest : profile.nests) {
    const Advice advice = adviser.adviceOn(nest);
    Json entry = {{"file", nest.file},
                  {"line", nest.place.line()},
                  {"last_line", nest.place.last_line()},
                  {"function", nest.place.function()},
                  {"seconds", nest.seconds},
                  {"share", nest.seconds / profile.seconds},
                  {"calls", nest.calls},
                  {"sizes", nest.sizes},
                  {"tunable", advice.obstacle.empty()}};
    entry[advice.obstacle.empty() ? "command" : "reason"] = advice.command + advice.obstacle;
    report["nests"].push_back(entry);
  }
  return report;
}

std::string profileText(const Profile& profile, Adviser& adviser) {
  std::vector<std::vector<std::string>> rows = {{"share", "time", "nest"}};
  double rest = profile.seconds;
  const auto addRow = [&](double seconds, const std::string& what) {
    rows.push_back(
        {fmt::format("{:.1f}%", 100 * seconds / profile.seconds), formatSeconds(seconds), what});
  };
  for (const Profile::Nest& nest : profile.nests) {
    if (nest.seconds < kLeastShown * profile.seconds) break;
    rest -= nest.seconds;
    addRow(nest.seconds,
           fmt::format("{}:{}-{} in {}, {}", nest.file, nest.place.line(), nest.place.last_line(),
                       nest.place.function(), countOf(nest.calls, "run")));
    const Advice advice = adviser.adviceOn(nest);
    rows.push_back({"", "",
                    "  " + (advice.obstacle.empty() ? advice.command
                                                    : "cannot be tuned: " + advice.obstacle)});
  }
  if (rows.size() == 1) {
    return fmt::format("The program ran for {}, and no loop nest took a measurable part of that.\n",
                       formatSeconds(profile.seconds));
  }
  if (rest >= kLeastShown * profile.seconds) addRow(rest, "all the rest");
  return fmt::format("The program ran for {}.\n\n{}", formatSeconds(profile.seconds),
                     formatTable(rows));
}

/// The first build is the one that is left in place.
Profile profileOwnBuild(const Arguments& arguments) {
  if (!arguments.files.empty() || !arguments.passedOn.empty() || arguments.compiler ||
      !arguments.libraries.empty() || arguments.kernel != KernelFlags()) {
    throw InputError("with --build, files and flags are the build's, and arguments are --run's",
                     "leave them out");
  }
  UserProgram program(arguments);
  printLine("building the program as it is, and then with probes");
  program.build({}, kNoDeadline);
  ProbedProgram probed(program, kNoDeadline);
  printLine("running it");
  const auto [profile, run] = probed.run(kNoDeadline);
  if (!run.status.succeeded() && profile.nests.empty()) throw program.failureOf(run);
  if (!run.status.succeeded()) printLine(run.lastWords);
  return profile;
}

}  // namespace

Exit profile(const Arguments& arguments) {
  if (arguments.files.empty() && arguments.build.empty()) {
    throw InputError("no program was given",
                     "give --build COMMAND and --run COMMAND, or name its C files");
  }
  const Profile profile =
      arguments.build.empty() ? profileFiles(arguments) : profileOwnBuild(arguments);
  for (const auto& [file, why] : profile.unprobed)
    printWarning(fmt::format("the nests of {} are not known: {}", file, why));
  if (!profile.status.succeeded())
    printWarning(
        fmt::format("the program {}; this is its profile until then", profile.status.describe()));
  Adviser adviser(arguments, profile);
  if (arguments.json) {
    printJson(profileJson(profile, adviser));
  } else {
    printResult(profileText(profile, adviser));
  }
  if (profile.status.signal == SIGINT) return Exit::Interrupted;
  return profile.status.succeeded() ? Exit::Done : Exit::Failed;
}

}  // namespace tunectl::client
