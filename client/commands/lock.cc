#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/descriptor.h"
#include "client/commands.h"
#include "client/goal.h"
#include "client/kernel_flags.h"
#include "client/lock/lock_file.h"
#include "client/lock/lock_options.h"
#include "client/lock/old_results.h"
#include "client/lock/turn.h"
#include "client/lock/vendor.h"
#include "client/output.h"
#include "client/output_file.h"
#include "proto/records.h"
#include "proto/refusal.h"
#include "report/summary.h"
#include "report/text.h"

namespace tunectl::client {
namespace {

namespace fs = std::filesystem;
using Entry = v1::Lock::Entry;

fs::path placeOfLock(const Arguments& arguments) {
  if (const std::optional<fs::path> found = LockFile::find(arguments)) return *found;
  if (arguments.frozen) throw NoResult("there is no lock", "run `tunectl lock` without --frozen");
  if (!arguments.lock.empty()) return arguments.lock;
  const auto isBelow = [](const fs::path& file) {
    return *fs::absolute(file).lexically_normal().lexically_relative(fs::current_path()).begin() !=
           "..";
  };
  if (arguments.file.empty() || isBelow(arguments.file)) return LockFile::kName;
  return fs::path(arguments.file).replace_filename(LockFile::kName);
}

void add(LockFile& lock, const Arguments& arguments, KernelFile& file, Connection& connection) {
  StoredResults found = findResults(arguments, file, connection);
  renew(found, file);
  for (const std::string& note : found.notes) printLine(render({.cause = note}, "note"));
  for (size_t k = 0; k < found.jobs.size(); ++k) {
    Entry entry = entryOf(found.jobs[k], found.functions[k]);
    entry.set_file(lock.entryPath(arguments.file));
    *entry.mutable_options() = optionsOf(lock, arguments, file.source(), file.compiler());
    // Several forms, or the nearest, are each found again by their own sizes.
    if (arguments.dispatch || arguments.nearest) {
      entry.mutable_options()->clear_size();
      for (const v1::Size& size : entry.key().sizes())
        entry.mutable_options()->add_size(fmt::format("{}={}", size.name(), size.value()));
    }
    lock.put(entry);
  }
}

/// Gives an entry of an earlier release today's C. One whose recipe fails keeps that recipe.
void renewEntry(LockFile& lock, const Entry& old, KernelFile& file) {
  StoredResults results = {{jobOf(old)}, {functionOf(old)}};
  renew(results, file);
  if (!old.region().empty() && !isTuned(results.jobs.front().result())) {
    return printWarning(fmt::format("{} in {} is left as it is: {}", old.function(), old.file(),
                                    results.jobs.front().result().why_original()));
  }
  Entry fresh = entryOf(results.jobs.front(), results.functions.front());
  fresh.set_file(old.file());
  *fresh.mutable_options() = old.options();
  lock.put(fresh);
}

/// Whether its function is as it was tuned, or the server has a result for it as it now is.
bool bringUpToDate(LockFile& lock, const Entry& entry, const Arguments& arguments,
                   Connection* connection) {
  KernelFile file(arguments, Ambiguity::TakeAll);
  try {
    if (connection != nullptr) {
      add(lock, arguments, file, *connection);
      return true;
    }
  } catch (const NoResult&) {  // NOLINT(bugprone-empty-catch): it matters only if stale.
  }
  lock.requireUnmixed(entry);
  if (file.kernels().front().meaning() != entry.key().meaning()) return false;
  if (connection != nullptr && isOutdated(entry)) renewEntry(lock, entry, file);
  return true;
}

/// No entry is dropped, since the lock may hold its only copy.
void refresh(LockFile& lock, const Arguments& common, Connection* connection) {
  for (const Entry& entry : std::vector(lock.entries())) {
    const Arguments arguments = argumentsFor(lock, entry, common);
    if (!fs::exists(arguments.file)) {
      printWarning(
          fmt::format("{} is gone: delete its entry for {}, or if it has moved, run "
                      "`tunectl lock NEW_FILE`",
                      entry.file(), entry.function()));
      continue;
    }
    try {
      if (bringUpToDate(lock, entry, arguments, connection)) continue;
    } catch (const Refusal& refusal) {
      if (!refusal.failure().bad_input()) throw;
      if (isOutdated(entry)) {
        printWarning(fmt::format("{} in {} is left as it is: {}", entry.function(), entry.file(),
                                 reasonIn(refusal.what())));
        continue;
      }
      printLine(refusal.what());
    }
    throw NoResult(
        fmt::format("{} is stale: {} in {} has changed since it was tuned for {}",
                    lock.path().string(), entry.function(), entry.file(), entry.machine_class()),
        "tune it again and run `tunectl lock`, or delete its entry");
  }
}

/// Adds the results for this machine's class that were submitted from the lock's folder or below
/// it, for functions that it does not have yet.
void discover(LockFile& lock, const Arguments& common, Connection& connection) {
  std::set<std::pair<std::string, std::string>> known;
  for (const Entry& entry : lock.entries()) known.emplace(entry.file(), entry.function());
  const std::string machineClass = wantedClass(common);
  for (const v1::Job& job : connection.bests()) {
    if (!common.dispatch && job.machine().machine_class() != machineClass) continue;
    const v1::KernelSpec spec = connection.code(job, true).spec();
    const std::string path =
        lock.entryPath(fs::path(spec.source().directory()) / spec.source().main().path());
    if (fs::path(path).is_absolute() || known.contains({path, spec.function()})) continue;
    Arguments arguments = argumentsFor(lock, spec, job, common);
    try {
      KernelFile file(arguments, Ambiguity::TakeAll);
      add(lock, arguments, file, connection);
    } catch (const NoResult&) {
      continue;  // It was for an earlier state of the file, as is the next.
    } catch (const Refusal&) {
      continue;
    }
  }
}

void report(const Arguments& arguments, LockFile& lock, const std::vector<std::string>& vendored) {
  Json list = Json::array();
  std::vector<std::vector<std::string>> rows;
  for (const Entry& entry : lock.entries()) {
    const double speedup =
        entry.region().empty() ? 1 : entry.baseline_seconds() / entry.best_seconds();
    list.push_back({{"file", entry.file()},
                    {"function", entry.function()},
                    {"sizes", sizesJson(entry.key().sizes())},
                    {"machine_class", entry.machine_class()},
                    {"recipe", entry.recipe()},
                    {"speedup", speedup}});
    rows.push_back({"  " + entry.file(), entry.function(), describeKey(entry.key()),
                    entry.machine_class(), fmt::format("{:.2f}x", speedup)});
  }
  if (arguments.json)
    return printJson({{"lock", lock.path().string()}, {"entries", list}, {"vendored", vendored}});
  printResult(fmt::format("{} holds {}:\n{}", lock.path().string(),
                          countOf(std::ssize(rows), "result"), formatTable(rows)));
  if (!vendored.empty())
    printResult(
        fmt::format("Wrote {} to {}\n", countOf(std::ssize(vendored), "file"), arguments.vendor));
}

}  // namespace

Exit lock(const Arguments& arguments) {
  if (arguments.file.empty() && arguments.kernel != KernelFlags()) {
    throw InputError("flags that describe a kernel need its file",
                     "write `tunectl lock FILE FLAG...`");
  }
  const fs::path place = placeOfLock(arguments);
  if (!arguments.frozen) OutputFile(place, OutputFile::Kind::Lock, arguments).check();
  std::optional<TurnAtLock> turn;
  if (!arguments.frozen) turn.emplace(place);
  LockFile lock(place);
  if (arguments.frozen) {
    refresh(lock, arguments, nullptr);
  } else {
    Connection connection(arguments);
    if (arguments.file.empty()) {
      refresh(lock, arguments, &connection);
      discover(lock, arguments, connection);
      for (const Entry& entry : lock.entries()) lock.requireUnmixed(entry);
    } else {
      KernelFile file(arguments, Ambiguity::TakeAll);
      add(lock, arguments, file, connection);
    }
    if (lock.entries().empty() && !fs::exists(lock.path())) {
      throw NoResult("no result is stored for a file in this folder or below it",
                     "tune one, or name one: `tunectl lock FILE`");
    }
    lock.save(arguments);
  }
  report(arguments, lock,
         arguments.vendor.empty() ? std::vector<std::string>() : vendor(lock, arguments));
  return Exit::Done;
}

}  // namespace tunectl::client
