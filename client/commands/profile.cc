#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "client/commands.h"
#include "client/kernel_flags.h"
#include "client/output.h"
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

/// Gives only commands that have been seen to be accepted.
class Adviser {
 public:
  Adviser(const Arguments& arguments, const Profile& profile)
      : arguments_(arguments), profile_(profile) {}

  Advice adviceOn(const Profile::Nest& nest) {
    if (!nest.place.obstacle().empty()) return {.obstacle = nest.place.obstacle()};
    const auto [known, isNew] = byFunction_.try_emplace({nest.file, nest.place.function()});
    if (isNew) known->second = forFunctionOf(nest);
    return known->second;
  }

 private:
  /// Why it is refused; empty if it is not.
  std::string refusalOf(const std::string& file, const KernelFlags& flags) {
    try {
      engine_.inspect(inspectRequest(file, flags));
      return "";
    } catch (const Refusal& refusal) {
      const std::string message = refusal.what();
      return message.substr(0, message.find('\n'));
    }
  }

  /// Where the function's nests saw different values, those of the hottest count.
  std::vector<std::string> sizesSeenBy(const Profile::Nest& nest) const {
    std::map<std::string, long> seen;
    for (const Profile::Nest& other : profile_.nests) {
      if (other.file == nest.file && other.place.function() == nest.place.function())
        seen.insert(other.sizes.begin(), other.sizes.end());
    }
    std::vector<std::string> sizes;
    for (const auto& [name, value] : seen) sizes.push_back(fmt::format("{}={}", name, value));
    return sizes;
  }

  Advice forFunctionOf(const Profile::Nest& nest) {
    KernelFlags flags = arguments_.kernel;
    flags.functions = {nest.place.function()};
    flags.sizes = sizesSeenBy(nest);
    if (!refusalOf(nest.file, flags).empty()) {
      for (const std::string& size : std::exchange(flags.sizes, {})) {
        flags.sizes.push_back(size);
        if (!refusalOf(nest.file, flags).empty()) flags.sizes.pop_back();
      }
      if (std::string refusal = refusalOf(nest.file, flags); !refusal.empty())
        return {.obstacle = refusal};
    }
    std::string command = commandLine("submit", nest.file, flags);
    if (arguments_.compiler) command += " --cc " + shellWord(*arguments_.compiler);
    return {.command = command};
  }

  const Arguments& arguments_;
  const Profile& profile_;
  EngineChild engine_;
  std::map<std::pair<std::string, std::string>, Advice> byFunction_;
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
                  {"sizes", std::map(nest.sizes.begin(), nest.sizes.end())},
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

}  // namespace

Exit profile(const Arguments& arguments) {
  Profile profile = profileProgram(arguments);
  std::erase_if(profile.nests, [](const Profile::Nest& nest) { return nest.seconds == 0; });
  std::ranges::sort(profile.nests, std::greater(), &Profile::Nest::seconds);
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
