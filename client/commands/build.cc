// Runs any build, with each compile taking its forms from the lock.

#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <map>

#include "client/commands.h"
#include "client/intercept/interception.h"
#include "client/intercept/locked_forms.h"
#include "client/lock/lock_file.h"
#include "client/output.h"
#include "client/program/shell.h"
#include "report/summary.h"
#include "report/text.h"

namespace tunectl::client {
namespace {

/// What a build's compiles found in the lock. Each is listed once, however often it was compiled.
struct FormsTaken {
  explicit FormsTaken(const std::vector<v1::Compile>& compiles) {
    for (const v1::Compile& compile : compiles) {
      for (const v1::Compile::File& file : compile.files()) add(file);
    }
    for (const auto& [place, form] : used) unused.erase({std::get<0>(place), std::get<1>(place)});
  }

  void add(const v1::Compile::File& file) {
    ++files;
    if (!file.lock().empty()) lock = file.lock();
    const std::string path = std::filesystem::proximate(file.path());
    for (const v1::Compile::Form& form : file.forms())
      used[{path, form.key().function(), describeKey(form.key()), form.key().meaning()}] = form;
    for (const std::string& function : file.unserved()) {
      unused[{path, function}] =
          file.obstacle().empty() ? "it was tuned for other code or flags" : file.obstacle();
    }
    if (file.unserved().empty() && !file.obstacle().empty())
      unused[{path, "every function"}] = file.obstacle();
  }

  int files = 0;
  std::string lock;
  std::map<std::tuple<std::string, std::string, std::string, std::string>, v1::Compile::Form> used;
  std::map<std::pair<std::string, std::string>, std::string> unused;  ///< With the reasons.
};

Json formsJson(const FormsTaken& taken, const ExitStatus& status) {
  Json report = {{"succeeded", status.succeeded()},
                 {"lock", taken.lock.empty() ? Json() : Json(taken.lock)},
                 {"compiled_files", taken.files},
                 {"used", Json::array()},
                 {"unused", Json::array()}};
  for (const auto& [place, form] : taken.used) {
    report["used"].push_back({{"file", std::get<0>(place)},
                              {"function", form.key().function()},
                              {"sizes", sizesJson(form.key().sizes())},
                              {"speedup", form.speedup()}});
  }
  for (const auto& [place, why] : taken.unused)
    report["unused"].push_back(
        {{"file", place.first}, {"function", place.second}, {"reason", why}});
  return report;
}

std::string formsText(const FormsTaken& taken) {
  if (taken.files == 0)
    return "tunectl: the build compiled no file of C or C++, so no form was used";
  if (taken.lock.empty()) return "tunectl: there is no tunectl.lock, so no form was used";
  std::vector<std::vector<std::string>> rows;
  for (const auto& [place, form] : taken.used) {
    rows.push_back({"  " + std::get<0>(place), form.key().function(), describeKey(form.key()),
                    fmt::format("{:.2f}x when tuned", form.speedup())});
  }
  std::string text = fmt::format("tunectl: used {} from {}{}", countOf(std::ssize(rows), "form"),
                                 std::filesystem::proximate(taken.lock).string(),
                                 rows.empty() ? "\n" : ":\n" + formatTable(rows));
  text.pop_back();
  return text;
}

}  // namespace

Exit build(const Arguments& arguments) {
  if (arguments.passedOn.empty())
    throw InputError("no build was given", "write `tunectl build -- COMMAND...`");
  v1::Interception plan;
  plan.set_treatment(v1::Interception::TREATMENT_FORMS);
  plan.set_frozen(arguments.frozen);
  *plan.mutable_wanted() = formsWantedBy(arguments);
  plan.set_keeps_to_lock(!arguments.lock.empty());
  if (const auto lock = LockFile::find(arguments)) {
    plan.set_lock(LockFile(*lock).path());  // One that cannot be read stops us before the build.
  } else if (plan.keeps_to_lock()) {
    throw InputError(Diagnostic{{arguments.lock}, "there is no such lock"});
  }

  const Interception interception(plan);
  const ExitStatus status = runInForeground(
      shellLine(arguments.passedOn) + (arguments.json ? " >&2" : ""), interception.environment());
  FormsTaken taken(interception.compiles());
  if (taken.lock.empty()) taken.lock = plan.lock();
  for (const auto& [place, why] : taken.unused)
    printWarning(
        fmt::format("{} in {} has its original loops: {}", place.second, place.first, why));
  if (arguments.json) {
    printJson(formsJson(taken, status));
  } else if (status.succeeded()) {
    printLine(formsText(taken));
  }

  constexpr int kSignalled = 128;  // As a shell tells it.
  if (!status.succeeded())
    return static_cast<Exit>(status.signal != 0 ? kSignalled + status.signal : status.code);
  const bool lacksForms = !taken.unused.empty() || (taken.lock.empty() && taken.files > 0);
  return arguments.frozen && lacksForms ? Exit::NoResult : Exit::Done;
}

}  // namespace tunectl::client
