// A launcher: compiles the best form of each source in place of the file, or else runs the command
// as it was given.

#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "base/files.h"
#include "base/hash.h"
#include "base/language.h"
#include "base/parts.h"
#include "base/process.h"
#include "base/user_folders.h"
#include "client/commands.h"
#include "client/launcher/compiler_words.h"
#include "client/launcher/substitution.h"
#include "client/launcher/vouching.h"
#include "client/lock/best_file.h"
#include "client/lock/old_results.h"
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
  constexpr std::string_view kLoops =
      "-DTUNECTL_LOOPS=";  // From CMake, for a file that `best` wrote.
  for (const std::string& word : arguments.passedOn) {
    if (word.starts_with(kLoops) && isFortranName(file))
      return joinedParts({readFile(file), readFile(word.substr(kLoops.size()))});
  }
  if (std::optional<std::string> tuned = tunedTextOf(arguments)) return tuned;
  std::error_code absent;
  if (!fs::is_regular_file(file, absent) || access(file.c_str(), R_OK) != 0) return std::nullopt;
  const std::set<std::string> tuned = splice::tunedFunctionsIn(readFile(file));
  // The C of a Fortran file is then the build's to compile.
  if (tuned.empty() ||
      (isFortranName(file) && splice::standingOf(readFile(file)) == splice::Standing::Intact))
    return std::nullopt;
  std::string text = originalOf(arguments);
  return splice::tunedFunctionsIn(text) == tuned ? std::nullopt : std::optional(std::move(text));
}

/// Without a lock, it is not known which procedures a server's results have inlined.
bool mayBeInlined(Arguments arguments, const std::string& file) try {
  if (!isFortranName(file)) return false;
  arguments.file = file;
  if (const auto lock = LockFile::find(arguments)) return LockFile(*lock).mayHaveInlined(file);
  return lowercase(readFile(file)).find("contains") != std::string::npos;
} catch (const std::runtime_error&) {
  return false;  // The compiler, or the search for a form, names the cause.
}

/// False where the command is still to be run as it was given.
bool compileTuned(const Arguments& arguments) {
  const Words command = withResponsesRead(arguments.passedOn);
  Substitutes tuned;
  Additions additions;
  for (const size_t k : inputsOf(command)) {
    if (mayBeInlined(arguments, command[k])) additions.assembly += vouchFor(command[k], command);
    if (std::optional<std::string> text = textToCompile(arguments, command[k]))
      tuned[k] = {std::move(*text)};
  }
  if (tuned.empty() && additions.assembly.empty()) return false;
  const auto warn = [&](const std::string& why) {
    if (!tuned.empty()) warnOfOriginal(command[tuned.begin()->first], why);
  };
  try {
    return compileOrFallBack(
        arguments.passedOn, tuned,
        [&](const ProgramResult& failed) {
          warn("with its tuned form, the compiler " + failed.status.describe());
        },
        additions);
  } catch (const std::runtime_error& error) {
    if (arguments.frozen) throw;
    warn(error.what());
    return false;
  }
}

}  // namespace

Exit launch(const Arguments& arguments) {
  if (arguments.passedOn.empty())
    throw InputError("no compiler was given", "write `tunectl cc COMPILER ARGUMENT...`");
  if (compileTuned(arguments)) return Exit::Done;
  becomeCompiler(arguments.passedOn);
}

}  // namespace tunectl::client
