#include "client/intercept/locked_forms.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/language.h"
#include "client/goal.h"
#include "client/intercept/probes.h"
#include "client/kernel_flags.h"
#include "client/lock/lock_file.h"
#include "client/lock/lock_options.h"
#include "client/lock/old_results.h"
#include "proto/records.h"
#include "proto/refusal.h"

namespace tunectl::client {
namespace {

using Entries = std::vector<v1::Lock::Entry>;

std::optional<LockFile> lockFor(const std::string& file, const v1::Interception& plan) {
  std::optional<LockFile> lock;
  if (!plan.lock().empty()) lock.emplace(plan.lock());
  if (plan.keeps_to_lock() || (lock && !lock->entriesOf(file).empty())) return lock;
  const auto nearest = LockFile::find({.file = file});
  if (nearest && *nearest != plan.lock()) lock.emplace(*nearest);
  return lock;
}

bool isAllowed(const v1::Lock::Entry& entry, const v1::Interception::Wanted& wanted) {
  return entry.key().floating_point() == v1::FLOATING_POINT_STRICT ||
         wanted.floating_point() == v1::FLOATING_POINT_RELAXED;
}

/// A file is read once for all entries that agree in these. Those that are wanted come first.
std::vector<Entries> byReading(const Entries& entries, const v1::Interception::Wanted& wanted) {
  std::map<std::tuple<bool, bool, bool, int, bool, int, std::string>, Entries> groups;
  for (const v1::Lock::Entry& entry : entries) {
    const v1::Objective objective = entry.options().objective();
    const int threads = entry.key().threads();
    groups[{entry.key().target() != wanted.target(),
            entry.key().floating_point() != wanted.floating_point(),
            objective != wanted.objective(), objective, threads != wanted.threads(), threads,
            entry.options().init()}]
        .push_back(entry);
  }
  std::vector<Entries> ordered;
  for (auto& [reading, group] : groups) ordered.push_back(std::move(group));
  return ordered;
}

/// Reading only the entries' functions is quicker, but this command may not have them all.
void readFor(const Entries& entries, Arguments arguments, std::optional<KernelFile>& file) {
  for (const v1::Lock::Entry& entry : entries)
    arguments.kernel.functions.push_back(entry.function());
  try {
    file.emplace(arguments, Ambiguity::TakeAll);
  } catch (const Refusal&) {
    arguments.kernel.functions.clear();
    file.emplace(arguments, Ambiguity::TakeAll);
  }
}

/// Each size and machine class that a function is locked for, to be chosen among at run time.
StoredResults formsAmong(const Entries& entries, const KernelFile& file) {
  StoredResults all;
  for (const v1::InspectedKernel& kernel : file.kernels()) {
    std::vector<v1::Job> fitting;
    for (size_t k = 0; k < entries.size(); ++k) {
      if (entries[k].key().meaning() == kernel.meaning())
        fitting.emplace_back(jobOf(entries[k])).set_revision(k);
    }
    if (fitting.empty()) continue;
    const StoredResults chosen = selectResults({.dispatch = true}, fitting, fitting[0].key(), "");
    for (const v1::Job& job : chosen.jobs) {
      all.jobs.push_back(job);
      all.functions.push_back(functionOf(entries[job.revision()]));
    }
  }
  return all;
}

bool serves(const StoredResults& forms, const std::string& function) {
  return std::ranges::count(forms.functions, function, &v1::SpliceRequest::Function::name) > 0;
}

std::string splicedInTurns(StoredResults& forms, KernelFile& file, const v1::Interception& plan,
                           v1::Compile::File& record) {
  renew(forms, file);
  v1::SpliceRequest request;
  request.set_keeps_lines(true);
  request.set_in_turns(true);
  for (const v1::SpliceRequest::Function& function : forms.functions) {
    *request.add_functions() = function;
    if (std::ranges::count(record.in_turns(), function.name()) == 0)
      record.add_in_turns(function.name());
  }
  return withProbeRuntime(plan.probes(), 2 * record.in_turns_size(), file.engine().splice(request),
                          record);
}

/// An entry with other flags may be for another compile of the same file.
void requireCurrent(const LockFile& lock, const Entries& entries, const StoredResults& forms,
                    const v1::Lock::Options& own) {
  for (const v1::Lock::Entry& entry : entries) {
    if (entry.region().empty() || serves(forms, entry.function()) ||
        !std::ranges::is_permutation(entry.options().flag(), own.flag()))
      continue;
    throw NoResult(fmt::format("{} is stale: {} in {} has changed since it was tuned",
                               lock.path().string(), entry.function(), entry.file()),
                   "tune it again, or build without --frozen");
  }
}

std::optional<std::string> textWith(const Entries& entries, const LockFile& lock,
                                    const std::string& file,
                                    const std::vector<std::string>& command,
                                    const v1::Interception& plan, v1::Compile::File& record) {
  const std::vector<Entries> groups = byReading(entries, plan.wanted());
  for (const Entries& group : groups) {
    Arguments arguments = argumentsFor(lock, group.front(), {.keepsLines = true});
    arguments.file = file;
    arguments.kernel.command = command;
    arguments.kernel.functions = arguments.kernel.sizes = arguments.kernel.settings = {};
    std::optional<KernelFile> read;
    readFor(group, arguments, read);
    StoredResults forms = formsAmong(group, *read);
    if (forms.jobs.empty() && &group != &groups.back()) continue;
    if (plan.frozen())
      requireCurrent(lock, entries, forms,
                     optionsOf(lock, arguments, read->source(), read->compiler()));
    if (forms.jobs.empty()) break;

    std::string text = plan.treatment() == v1::Interception::TREATMENT_FORMS_IN_TURNS
                           ? splicedInTurns(forms, *read, plan, record)
                           : spliceRenewed(forms, *read);
    auto& unserved = *record.mutable_unserved();
    const auto isServed = [&](const std::string& function) { return serves(forms, function); };
    unserved.erase(std::remove_if(unserved.begin(), unserved.end(), isServed), unserved.end());
    for (const v1::Job& job : forms.jobs) {
      if (isAbandoned(job)) {
        record.add_unserved(job.key().function());
        record.set_obstacle(job.result().why_original());
      }
      if (!isTuned(job.result())) continue;
      v1::Compile::Form& form = *record.add_forms();
      *form.mutable_key() = job.key();
      form.set_speedup(speedupOf(job.result()));
    }
    return record.forms().empty() ? std::nullopt : std::optional(std::move(text));
  }
  return std::nullopt;
}

}  // namespace

v1::Interception::Wanted formsWantedBy(const Arguments& arguments) {
  v1::Interception::Wanted wanted;
  if (arguments.kernel.floatingPoint == "relaxed")
    wanted.set_floating_point(v1::FLOATING_POINT_RELAXED);
  wanted.set_objective(objectiveOf(arguments));
  wanted.set_threads(arguments.kernel.threads);
  wanted.set_target(targetOf(arguments.kernel));
  return wanted;
}

bool isInlinedByLock(const std::string& file, const v1::Interception& plan) {
  if (!isFortranName(file)) return false;
  if (!plan.lock().empty() && LockFile(plan.lock()).mayHaveInlined(file)) return true;
  const std::optional<LockFile> lock = lockFor(file, plan);
  return lock && lock->mayHaveInlined(file);
}

std::optional<std::string> lockedTextOf(const std::string& file,
                                        const std::vector<std::string>& command,
                                        const v1::Interception& plan, v1::Compile::File& record) {
  const std::optional<LockFile> lock = lockFor(file, plan);
  if (!lock) return std::nullopt;
  record.set_lock(lock->path());
  Entries allowed;
  for (const v1::Lock::Entry& entry : lock->entriesOf(file)) {
    if (!entry.region().empty()) record.add_unserved(entry.function());
    if (isAllowed(entry, plan.wanted())) allowed.push_back(entry);
  }
  std::optional<std::string> text = textWith(allowed, *lock, file, command, plan, record);
  const auto isOnlyRelaxed = [&](const std::string& function) {
    return std::ranges::count(allowed, function, &v1::Lock::Entry::function) == 0;
  };
  if (!record.unserved().empty() && std::ranges::all_of(record.unserved(), isOnlyRelaxed))
    record.set_obstacle(
        "its form may round differently, and so needs `tunectl build --fp relaxed`");
  return text;
}

}  // namespace tunectl::client
