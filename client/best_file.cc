#include "client/best_file.h"

#include <fmt/format.h>

#include <future>

#include "client/kernel_flags.h"
#include "client/output.h"

namespace tunectl::client {
namespace {

std::string describeLack(const Arguments& arguments, const std::optional<LockFile>& lock,
                         const LockFile::Answer& locked) {
  if (!lock) return fmt::format("there is no {} above {}", LockFile::kName, arguments.file);
  const std::string path = lock->path();
  if (locked.stale.empty()) return fmt::format("{} has no entry for {}", path, arguments.file);
  const std::string functions = fmt::to_string(fmt::join(locked.stale, " and "));
  return locked.passedOver.empty()
             ? fmt::format("{} is stale: it has {} for other code or options", path, functions)
             : fmt::format("{} has {} only for {}", path, functions,
                           fmt::join(locked.passedOver, ", and for "));
}

}  // namespace

void BestFile::find(const Arguments& arguments, Reach reach) {
  const std::optional<LockFile> lock = LockFile::find(arguments);
  if (lock) otherInputs_.push_back(lock->path());
  if (!lock && !arguments.lock.empty())
    throw InputError(Diagnostic{{arguments.lock}, "there is no such lock"});
  isStale_ = lock && lock->lists(arguments.file);  // If it now has no kernel.
  // Starting a private server takes about as long as reading the file, so both happen at once.
  const bool needsServer = !lock && !arguments.frozen && reach == Reach::AlsoServer;
  const std::shared_future<std::unique_ptr<Connection>> connection =
      std::async(needsServer ? std::launch::async : std::launch::deferred,
                 [&] { return std::make_unique<Connection>(arguments); });
  KernelFile file(arguments, Ambiguity::TakeAll);
  hasKernels_ = true;
  for (const v1::SourceFile& header : file.source().headers()) headers_.push_back(header.path());
  if (const v1::KernelSpec& spec = file.kernels().front().spec(); spec.has_init_source()) {
    otherInputs_.push_back(spec.init_source().main().path());
    for (const v1::SourceFile& header : spec.init_source().headers())
      otherInputs_.push_back(header.path());
  }

  const LockFile::Answer locked = lock ? lock->answer(arguments, file) : LockFile::Answer();
  isStale_ = !locked.stale.empty();
  const bool lacksSizes = isStale_ && !locked.passedOver.empty();
  const std::string cause = describeLack(arguments, lock, locked);
  const bool mayAsk = !arguments.frozen && (!lock || reach == Reach::AlsoServer);
  if (!locked.found.jobs.empty() && !(isStale_ && arguments.frozen)) {
    if (isStale_) printWarning(cause + ", so that is left as it is");
    results_ = locked.found;
    lockPath_ = lock->path();
  } else if (!mayAsk) {
    throw NoResult(cause, lacksSizes
                              ? "name one of those, or give --nearest or --dispatch"
                              : fmt::format("tune it, and run `{}`",
                                            commandLine("lock", arguments.file, arguments.kernel)));
  } else {
    try {
      results_ = findResults(arguments, file, *connection.get());
    } catch (const NoResult&) {
      if (!isStale_ || lacksSizes) throw;
      throw NoResult(cause + ", and no result is stored for it",
                     "tune it again, and run `tunectl lock`");
    }
    if (isStale_)
      results_.notes.push_back(lacksSizes ? cause : cause + "; `tunectl lock` would update it");
  }
  text_ = file.splice(results_.functions);
  for (const std::string& note : results_.notes) printLine(render({.cause = note}, "note"));
}

std::string warnOfOriginal(const std::string& file, const std::string& error) {
  std::string reason = error.substr(0, error.find('\n'));
  if (const size_t at = reason.find("error: "); at != std::string::npos) reason.erase(at, 7);
  if (reason.starts_with("tunectl: ")) reason.erase(0, 9);
  printWarning(fmt::format("using the original {}: {}", file, reason));
  return reason;
}

std::string makeWord(const std::string& path) {
  std::string word;
  for (const char c : path) {
    if (c == ' ' || c == '\t' || c == '#') word += '\\';
    word += c == '$' ? "$$" : std::string(1, c);
  }
  return word;
}

}  // namespace tunectl::client
