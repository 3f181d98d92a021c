#include "client/lock/best_file.h"

#include <fmt/format.h>

#include <future>

#include "base/files.h"
#include "client/kernel_flags.h"
#include "client/lock/old_results.h"
#include "client/output.h"
#include "compiler/splice/marks.h"
#include "proto/refusal.h"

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

/// One job for each function, with the original as its answer; none if the input is not at fault.
std::vector<v1::Job> abandonedBy(const Refusal& refusal, const std::vector<v1::Job>& outdated) {
  std::vector<v1::Job> jobs;
  for (const v1::Job& job : outdated) {
    if (!refusal.failure().bad_input()) break;
    if (jobs.empty() || jobs.back().key().function() != job.key().function())
      abandon(jobs.emplace_back(job), refusal);
  }
  return jobs;
}

/// Takes out of `stale` the functions that an earlier release tuned, and that this one refuses.
std::vector<v1::Job> takeRefused(Arguments arguments, const LockFile& lock, const KernelFile& file,
                                 std::vector<std::string>& stale) {
  std::vector<v1::Job> refused;
  for (const v1::Job& job : lock.outdatedJobs(arguments.file)) {
    const std::string& function = job.key().function();
    const auto isIt = [&](const auto& kernel) { return kernel.spec().function() == function; };
    if (std::ranges::count(stale, function) == 0 || std::ranges::any_of(file.kernels(), isIt))
      continue;
    arguments.kernel.functions = {function};
    try {
      const KernelFile alone(arguments, Ambiguity::TakeAll);
    } catch (const Refusal& refusal) {
      if (!refusal.failure().bad_input()) throw;
      abandon(refused.emplace_back(job), refusal);
      std::erase(stale, function);
    }
  }
  return refused;
}

}  // namespace

void BestFile::find(const Arguments& arguments, Reach reach) {
  std::optional<LockFile> lock;
  if (const auto path = LockFile::find(arguments)) {
    otherInputs_.push_back(std::filesystem::absolute(*path).lexically_normal());
    lock.emplace(*path);
  }
  if (!lock && !arguments.lock.empty())
    throw InputError(Diagnostic{{arguments.lock}, "there is no such lock"});
  isStale_ = lock && lock->lists(arguments.file);  // If it now has no kernel.
  // Most files of a build were never tuned, and need not wait for an engine.
  if (lock && reach == Reach::ServerWithoutLock && !lock->mayServe(arguments.file))
    throw NoResult(describeLack(arguments, lock, {}), "");
  // Starting a private server takes about as long as reading the file, so both happen at once.
  const bool needsServer = !lock && !arguments.frozen && reach == Reach::AlsoServer;
  const std::shared_future<std::unique_ptr<Connection>> connection =
      std::async(needsServer ? std::launch::async : std::launch::deferred,
                 [&] { return std::make_unique<Connection>(arguments); });
  std::optional<KernelFile> read;
  try {
    Arguments reading = arguments;
    // Loops with external procedures in them run only where a launcher has built those too.
    if (lock && arguments.keepsLines) reading.kernel.callees = lock->calleesOf(arguments.file);
    read.emplace(reading, Ambiguity::TakeAll);
  } catch (const Refusal& refusal) {
    if (lock) results_.jobs = abandonedBy(refusal, lock->outdatedJobs(arguments.file));
    if (results_.jobs.empty()) throw;
    lockPath_ = lock->path();
    text_ = originalOf(arguments);
    return;
  }
  KernelFile& file = *read;
  hasKernels_ = true;
  for (const v1::SourceFile& header : file.source().headers()) headers_.push_back(header.path());
  if (const v1::KernelSpec& spec = file.kernels().front().spec(); spec.has_init_source()) {
    otherInputs_.push_back(spec.init_source().main().path());
    for (const v1::SourceFile& header : spec.init_source().headers())
      otherInputs_.push_back(header.path());
  }

  LockFile::Answer locked = lock ? lock->answer(arguments, file) : LockFile::Answer();
  const std::vector<v1::Job> refused =
      lock ? takeRefused(arguments, *lock, file, locked.stale) : std::vector<v1::Job>();
  isStale_ = !locked.stale.empty();
  const bool lacksSizes = isStale_ && !locked.passedOver.empty();
  const std::string cause = describeLack(arguments, lock, locked);
  const bool mayAsk = !arguments.frozen && (!lock || reach == Reach::AlsoServer);
  if ((!locked.found.jobs.empty() || !refused.empty()) && !(isStale_ && arguments.frozen)) {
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
  text_ = spliceRenewed(results_, file);
  results_.jobs.insert(results_.jobs.end(), refused.begin(), refused.end());
  for (const std::string& note : results_.notes) printLine(render({.cause = note}, "note"));
}

std::string originalOf(const Arguments& arguments) {
  std::string text = readFile(arguments.file);
  if (splice::standingOf(text) == splice::Standing::Unmarked) return text;
  try {
    return KernelFile(arguments, Ambiguity::TakeAll).splice({});
  } catch (const Refusal&) {
    printWarning(
        fmt::format("the tuning in {} cannot be checked, so it is left out", arguments.file));
    v1::UntuneRequest request;
    request.set_path(arguments.file);
    return EngineChild().untune(request);
  }
}

std::string warnOfOriginal(const std::string& file, const std::string& error) {
  std::string reason = reasonIn(error);
  printWarning(fmt::format("using the original {}: {}", file, reason));
  return reason;
}

}  // namespace tunectl::client
