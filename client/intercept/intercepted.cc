// What a compiler becomes in an intercepted build. It does what the plan says, and leaves a record.

#include <unistd.h>

#include <filesystem>
#include <future>
#include <semaphore>
#include <sstream>
#include <thread>

#include "base/host.h"
#include "base/language.h"
#include "client/commands.h"
#include "client/intercept/interception.h"
#include "client/intercept/locked_forms.h"
#include "client/intercept/probes.h"
#include "client/launcher/compiler_words.h"
#include "client/launcher/substitution.h"
#include "client/launcher/vouching.h"
#include "client/lock/old_results.h"
#include "proto/engine_child.h"

namespace tunectl::client {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

/// Its name alone, if PATH leads from that to it. Workers allow compilers by such names, and a
/// result then serves every build that calls this one.
std::string nameInPath(const std::string& program) {
  const fs::path path = fs::absolute(program).lexically_normal();
  std::istringstream folders(environmentVariable("PATH"));
  for (std::string folder; std::getline(folders, folder, ':');) {
    const fs::path found = fs::path(folder) / path.filename();
    if (access(found.c_str(), X_OK) == 0) return found == path ? path.filename() : path;
  }
  return path;
}

bool takesForms(const v1::Interception& plan) {
  return plan.treatment() == v1::Interception::TREATMENT_FORMS ||
         plan.treatment() == v1::Interception::TREATMENT_FORMS_IN_TURNS;
}

std::optional<Substitute> hookedToCapture(const v1::Interception& plan, const std::string& file,
                                          const Words& command, v1::Compile::File& record) {
  for (v1::InstrumentRequest request : plan.captures()) {
    std::error_code absent;
    if (!fs::equivalent(request.path(), file, absent)) continue;
    request.set_path(file);
    request.mutable_command()->Add(command.begin(), command.end());
    const v1::InstrumentReply reply = EngineChild().instrument(request);
    *record.mutable_probes()->mutable_uncaptured() = reply.uncaptured();
    return Substitute{reply.text()};
  }
  return std::nullopt;
}

std::optional<Substitute> substituteFor(const v1::Interception& plan, const std::string& file,
                                        const Words& command, v1::Compile::File& record) {
  if (plan.treatment() == v1::Interception::TREATMENT_PROBES) {
    v1::InstrumentRequest request;
    request.set_path(file);
    request.mutable_command()->Add(command.begin(), command.end());
    *request.mutable_callees() = plan.callees();
    Substitute substitute = probed(request, plan.probes(), record);
    return record.probes().nests().empty() ? std::nullopt : std::optional(std::move(substitute));
  }
  if (plan.treatment() == v1::Interception::TREATMENT_CAPTURES)
    return hookedToCapture(plan, file, command, record);
  if (!takesForms(plan)) return std::nullopt;
  std::optional<std::string> text = lockedTextOf(file, command, plan, record);
  return text ? std::optional<Substitute>({std::move(*text)}) : std::nullopt;
}

std::string whyFailed(const ProgramResult& failed) {
  const size_t error = failed.errors.find("error: ");
  return "with what tunectl adds to it, the compiler " +
         (error == std::string::npos ? failed.status.describe()
                                     : "says: " + reasonIn(failed.errors.substr(error)));
}

/// The file is compiled as it is after all.
void withdraw(v1::Compile::File& record, const std::string& why) {
  for (const v1::Compile::Form& form : record.forms()) record.add_unserved(form.key().function());
  record.clear_forms();
  record.clear_probes();
  record.set_obstacle(why);
}

/// False where the command is still to be run as it was given.
bool treat(const CaughtCall& call, const Words& command, v1::Compile& compile) {
  const Words words(compile.words().begin(), compile.words().end());
  // Every file is read for probes, and one command often compiles a whole program.
  const bool isSideBySide = call.plan().treatment() == v1::Interception::TREATMENT_PROBES;
  std::counting_semaphore<> cores(std::max(std::thread::hardware_concurrency(), 1U));
  struct Input {
    size_t word;
    v1::Compile::File* record;
    std::future<std::optional<Substitute>> substitute;
  };
  std::vector<Input> inputs;
  for (const size_t k : inputsOf(words)) {
    std::error_code absent;
    if (!fs::is_regular_file(words[k], absent)) continue;
    v1::Compile::File* record = compile.add_files();
    const fs::path file = fs::absolute(words[k]);
    record->set_path(fs::canonical(file.parent_path()) / file.filename());
    for (const std::string& flag : fastFlagsLackedBy(words)) record->add_lacked_flags(flag);
    const auto work = [&, k, record] {
      cores.acquire();
      const auto release = [](auto* held) { held->release(); };
      const std::unique_ptr<decltype(cores), decltype(release)> turn(&cores, release);
      return substituteFor(call.plan(), words[k], words, *record);
    };
    inputs.push_back(
        {k, record, std::async(isSideBySide ? std::launch::async : std::launch::deferred, work)});
  }
  Substitutes substitutes;
  Additions additions;
  std::vector<v1::Compile::File*> substituted;
  for (auto& [k, record, pending] : inputs) {
    try {
      if (takesForms(call.plan()) && isInlinedByLock(words[k], call.plan()))
        additions.assembly += vouchFor(words[k], words);
      if (std::optional<Substitute> substitute = pending.get()) {
        substitutes[k] = std::move(*substitute);
        substituted.push_back(record);
      }
    } catch (const std::runtime_error& error) {
      if (call.plan().frozen()) throw;
      withdraw(*record, reasonIn(error.what()));
    }
  }
  if (substitutes.empty() && additions.assembly.empty()) return false;
  const auto withdrawAll = [&](const ProgramResult& failed) {
    for (v1::Compile::File* record : substituted) withdraw(*record, whyFailed(failed));
  };
  // Probes are not written to pass every warning that a build may make an error.

  if (!call.plan().probes().empty() || !call.plan().captures().empty()) additions.flags = {"-w"};
  // What captures a call names private members. A compiler of C passes over the option.
  if (!call.plan().captures().empty() && !isFortranCompilerName(command.front()))
    additions.flags.emplace_back("-fno-access-control");
  return compileOrFallBack(command, substitutes, withdrawAll, additions);
}

}  // namespace

Exit intercepted(const Arguments& arguments) {
  const CaughtCall call;
  Words command(arguments.passedOn.begin() + 1, arguments.passedOn.end());
  command.front() = nameInPath(arguments.passedOn.front());

  v1::Compile compile;
  const Words words = withResponsesRead(command);
  compile.set_directory(fs::current_path());
  compile.mutable_words()->Add(words.begin(), words.end());
  if (!outputOf(words).empty()) compile.set_output(fs::absolute(outputOf(words)));
  const bool isDone = treat(call, command, compile);
  call.record(compile);
  if (isDone) return Exit::Done;
  if (call.plan().treatment() == v1::Interception::TREATMENT_FAST_FLAGS && !compile.files().empty())
    addFlags(command, fastFlagsLackedBy(words));
  CaughtCall::allowCache();
  becomeCompiler(command);
}

}  // namespace tunectl::client
