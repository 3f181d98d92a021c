// A launcher: compiles the best form of each C file in place of the file, or else runs the command
// as it was given.

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <list>
#include <map>

#include "base/descriptor.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/process.h"
#include "base/user_folders.h"
#include "client/best_file.h"
#include "client/commands.h"
#include "client/launcher/compiler_words.h"
#include "client/launcher/stand_in.h"
#include "client/old_results.h"
#include "client/output.h"
#include "client/private_server.h"
#include "compiler/splice/marks.h"
#include "proto/records.h"
#include "proto/refusal.h"

namespace tunectl::client {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

/// A build has many files, so a server that did not answer is left alone for a while.
class Silence {
 public:
  explicit Silence(const std::string& server) {
    if (!server.empty() && !cacheFolder().empty())
      mark_ = cacheFolder() / ("silent-" + sha256(server).substr(0, 16));
  }

  bool isRecent() const {
    std::error_code absent;
    const fs::file_time_type noted = fs::last_write_time(mark_, absent);
    return !absent && fs::file_time_type::clock::now() - noted < std::chrono::seconds(30);
  }

  void note() const {
    std::error_code unwritable;
    fs::create_directories(mark_.parent_path(), unwritable);
    std::ofstream(mark_) << '\n';
  }

 private:
  fs::path mark_;
};

bool wasOnceTuned(const Arguments& arguments) try {
  const fs::path file = fs::absolute(arguments.file).lexically_normal();
  v1::ListJobsRequest request;
  request.set_limit(100);
  request.set_only_bests(true);
  request.set_search(file.filename());
  return std::ranges::any_of(Connection(arguments).jobs(request), [&](const v1::Job& job) {
    return file.string().ends_with(("/" / fs::path(job.file())).lexically_normal().string());
  });
} catch (const std::runtime_error&) {
  return false;
}

/// Nothing where the original is to be compiled. Most files of a build were never tuned, and get no
/// warning.
std::optional<std::string> tunedTextOf(const Arguments& arguments) {
  const std::string& file = arguments.file;
  const Silence silence(namedServer(arguments));
  BestFile best;
  const auto askedServer = [&] { return best.otherInputs().empty() && !arguments.frozen; };
  try {
    const bool hasServer =
        namedServer(arguments).empty() ? hasPrivateDatabase() : !silence.isRecent();
    if (!hasServer && !arguments.frozen && arguments.lock.empty() && !LockFile::find(arguments))
      return std::nullopt;
    best.find(arguments, BestFile::Reach::ServerWithoutLock);
    if (std::ranges::any_of(best.results().jobs, isTuned, &v1::Job::result)) return best.text();
    for (const v1::Job& job : best.results().jobs) {
      if (isAbandoned(job)) warnOfOriginal(file, job.result().why_original());
    }
  } catch (const NoResult& miss) {
    if (best.isStale() && arguments.frozen) throw;
    if (best.isStale() || (askedServer() && wasOnceTuned(arguments)))
      warnOfOriginal(file, miss.what());
  } catch (const Refusal& refusal) {
    if (!best.isStale() && !best.hasKernels()) return std::nullopt;
    if (arguments.frozen) throw;
    warnOfOriginal(file, refusal.what());
  } catch (const std::exception& error) {
    if (arguments.frozen) throw;
    if (best.hasKernels() && askedServer()) silence.note();
    warnOfOriginal(file, error.what());
  }
  return std::nullopt;
}

/// Nothing where the file is to be compiled as it is. One that holds tuning may have been edited
/// since, and so may its headers.
std::optional<std::string> textToCompile(Arguments arguments, const std::string& file) {
  arguments.file = file;
  arguments.kernel.command = arguments.passedOn;
  arguments.orOriginal = arguments.keepsLines = true;
  if (std::optional<std::string> tuned = tunedTextOf(arguments)) return tuned;
  std::error_code absent;
  if (!fs::is_regular_file(file, absent) || access(file.c_str(), R_OK) != 0) return std::nullopt;
  const std::set<std::string> tuned = splice::tunedFunctionsIn(readFile(file));
  if (tuned.empty()) return std::nullopt;
  std::string text = originalOf(arguments);
  return splice::tunedFunctionsIn(text) == tuned ? std::nullopt : std::optional(std::move(text));
}

void relay(const ProgramResult& result) {
  writeAll(STDERR_FILENO, result.errors);
  printBytes(result.output);
}

/// False where the command is still to be run as it was given.
bool compileTuned(const Arguments& arguments) {
  Words command = arguments.passedOn;
  const std::vector<size_t> inputs = inputsOf(command);
  std::map<size_t, std::string> texts;
  for (const size_t k : inputs) {
    if (std::optional<std::string> text = textToCompile(arguments, command[k]))
      texts[k] = std::move(*text);
  }
  if (texts.empty()) return false;

  const Words depfiles = depfilesOf(command, inputs);
  const std::vector<PrefixMap> maps = prefixMapsOf(command);
  const HeldSignals signals;
  std::list<StandIn> standIns;
  for (const auto& [k, text] : texts) {
    try {
      if (mayHideDepfile(command)) throw SystemError("a response file asks for a depfile");
      command[k] = standIns.emplace_back(command[k], text).path();
    } catch (const std::runtime_error& error) {
      if (arguments.frozen) throw;
      warnOfOriginal(command[k], error.what());
    }
  }
  if (standIns.empty()) return false;
  for (const StandIn& standIn : standIns) {
    const Words flags = standIn.prefixMaps(maps);
    command.insert(std::ranges::find(command, "--"), flags.begin(), flags.end());
  }

  ProgramResult tuned = HeldSignals::run(command);
  for (const StandIn& standIn : standIns) {
    for (const std::string& depfile : depfiles) standIn.mendDepfile(depfile);
    tuned.errors = standIn.mendMessages(tuned.errors);
  }
  if (HeldSignals::hasArrived()) return true;
  if (tuned.status.succeeded()) {
    relay(tuned);
    return true;
  }
  const ProgramResult original = HeldSignals::run(arguments.passedOn);
  if (!original.status.succeeded()) return false;  // The fault is not ours.
  warnOfOriginal(standIns.front().original(),
                 "with its tuned form, the compiler " + tuned.status.describe());
  relay(original);
  return true;
}

}  // namespace

Exit launch(const Arguments& arguments) {
  if (arguments.passedOn.empty())
    throw InputError("no compiler was given", "write `tunectl cc COMPILER ARGUMENT...`");
  if (compileTuned(arguments)) return Exit::Done;
  Words command = arguments.passedOn;
  std::vector<char*> words;
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  execvp(words.front(), words.data());
  throwErrno("cannot run " + command.front());
}

}  // namespace tunectl::client
