// A launcher: compiles the best form of each C file in place of the file, or else runs the command
// as it was given.

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "base/descriptor.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/process.h"
#include "client/best_file.h"
#include "client/commands.h"
#include "client/output.h"
#include "client/user_folders.h"
#include "proto/refusal.h"

namespace tunectl::client {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

/// Where the C files are among the words; none unless the command compiles C.
std::vector<size_t> inputsOf(const Words& command) {
  static const std::set<std::string> compilesNothing = {"-E", "-M", "-MM", "-fsyntax-only", "-###"};
  static const std::set<std::string> takesFile = {"-o",  "-MF",      "-MT",
                                                  "-MQ", "-include", "-imacros"};
  std::vector<size_t> places;
  for (size_t k = 0; k < command.size(); ++k) {
    const std::string& word = command[k];
    const bool isOtherLanguage =
        word.starts_with("-x")
            ? word != "-xc" && (word != "-x" || k + 1 == command.size() || command[k + 1] != "c")
            : k < 2 && fs::path(word).filename().string().find("++") != std::string::npos;
    if (compilesNothing.contains(word) || isOtherLanguage) return {};
    if (k > 0 && word.ends_with(".c") && !word.starts_with('-') &&
        !takesFile.contains(command[k - 1]))
      places.push_back(k);
  }
  return places;
}

/// The files in which the compiler may have listed what it read.
Words depfilesOf(const Words& command, const std::vector<size_t>& inputs) {
  Words named;
  std::string output;
  for (size_t k = 1; k < command.size(); ++k) {
    const std::string& word = command[k];
    const auto valueOf = [&](size_t length) {
      return word.size() > length || k + 1 == command.size() ? word.substr(length) : command[k + 1];
    };
    if (word.starts_with("-MF")) named.push_back(valueOf(3));
    if (word.starts_with("-o")) output = valueOf(2);
    if (word.starts_with("-Wp,-MD,") || word.starts_with("-Wp,-MMD,")) {
      const size_t start = word.find("D,") + 2;
      named.push_back(word.substr(start, word.find(',', start) - start));
    }
  }
  if (!named.empty() ||
      (std::ranges::count(command, "-MD") + std::ranges::count(command, "-MMD")) == 0)
    return named;
  if (!output.empty()) return {fs::path(output).replace_extension(".d")};
  for (const size_t k : inputs)
    named.push_back(fs::path(command[k]).filename().replace_extension(".d"));
  return named;
}

/// A tuned file in the cache, at its own absolute path under a root. Each of its headers stands
/// there as one that includes the real one, so that an include finds what it always did.
struct StandIn {
  StandIn(const std::string& original, const BestFile& best) : original(original) {
    const fs::path place = fs::absolute(original).lexically_normal();
    std::string identity = best.text() + place.string();
    for (const std::string& header : best.headers()) identity += header;
    if (cacheFolder().empty())
      throw SystemError("there is no cache folder: set HOME or XDG_CACHE_HOME");
    root = cacheFolder() / "sources" / sha256(identity).substr(0, 32);
    path = root / place.relative_path();
    const auto write = [](const fs::path& file, const std::string& text) {
      fs::create_directories(file.parent_path());
      writeIfChanged(file, text);
    };
    for (const std::string& header : best.headers())
      write(root / fs::path(header).relative_path(), fmt::format("#include \"{}\"\n", header));
    write(path, best.text());
    fs::permissions(root, fs::perms::owner_all);
  }

  /// Keeps `__FILE__` as it was.
  std::string prefixMap() const {
    return fmt::format("-fmacro-prefix-map={}={}", path.string(), original);
  }

  /// The build must watch the user's files, and not these.
  void mend(const std::string& depfile) const {
    std::error_code absent;
    if (!fs::is_regular_file(depfile, absent)) return;
    std::string text = readFile(depfile);
    for (const auto& [from, to] :
         {std::pair(makeWord(path), makeWord(original)), {makeWord(root), ""}}) {
      for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
        text.replace(at, from.size(), to);
    }
    writeFileAtomically(depfile, text);
  }

  std::string original;
  fs::path root;
  fs::path path;
};

bool wasOnceTuned(const Arguments& arguments) try {
  v1::ListJobsRequest request;
  request.set_limit(100);
  request.set_only_bests(true);
  request.set_search(fs::path(arguments.file).filename());
  return std::ranges::any_of(Connection(arguments).jobs(request), [&](const v1::Job& job) {
    return fs::path(job.file()).filename() == request.search();
  });
} catch (const std::runtime_error&) {
  return false;
}

/// Most files of a build were never tuned, and get no warning.
std::optional<StandIn> standInFor(Arguments arguments, const std::string& file) {
  arguments.file = file;
  arguments.kernel.command = arguments.passedOn;
  arguments.orOriginal = true;
  BestFile best;
  try {
    best.find(arguments, BestFile::Reach::ServerWithoutLock);
    if (best.text() != readFile(file)) return StandIn(file, best);
  } catch (const NoResult& miss) {
    if (best.isStale() && arguments.frozen) throw;
    const bool askedServer = best.otherInputs().empty() && !arguments.frozen;
    if (best.isStale() || (askedServer && wasOnceTuned(arguments)))
      warnOfOriginal(file, miss.what());
  } catch (const Refusal& refusal) {
    if (best.hasKernels()) warnOfOriginal(file, refusal.what());
  } catch (const std::exception& error) {
    warnOfOriginal(file, error.what());
  }
  return std::nullopt;
}

bool compileTuned(const Arguments& arguments) {
  Words command = arguments.passedOn;
  const std::vector<size_t> inputs = inputsOf(command);
  const Words depfiles = depfilesOf(command, inputs);
  std::vector<StandIn> standIns;
  for (const size_t k : inputs) {
    if (const std::optional<StandIn> standIn = standInFor(arguments, command[k])) {
      command[k] = standIn->path;
      command.push_back(standIn->prefixMap());
      standIns.push_back(*standIn);
    }
  }
  if (standIns.empty()) return false;
  const ProgramResult result = runProgram({.arguments = command});
  if (!result.status.succeeded()) {
    warnOfOriginal(standIns.front().original,
                   "with its tuned form, the compiler " + result.status.describe());
    return false;
  }
  for (const StandIn& standIn : standIns) {
    for (const std::string& depfile : depfiles) standIn.mend(depfile);
  }
  writeAll(STDERR_FILENO, result.errors);
  printResult(result.output);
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
