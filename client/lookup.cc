#include "client/lookup.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "client/follow.h"
#include "client/goal.h"
#include "client/kernel_flags.h"
#include "meter/instruments.h"
#include "meter/machine.h"
#include "proto/records.h"
#include "report/summary.h"

namespace tunectl::client {
namespace {

std::string variantButForSizes(v1::KernelKey key) {
  key.clear_sizes();
  return variantOf(key);
}

bool hasSize(const v1::KernelKey& key, const v1::Size& wanted) {
  return std::ranges::any_of(key.sizes(), [&](const v1::Size& size) {
    return size.name() == wanted.name() && size.value() == wanted.value();
  });
}

/// A borrowed result has no number, also once it is in a lock.
std::string originOf(const v1::Job& job) {
  return job.id() == 0 ? "another user's job" : fmt::format("job {}", job.id());
}

std::string describeMiss(const v1::KernelKey& wanted, const std::string& machineClass,
                         const std::vector<v1::Job>& stored) {
  std::string text = fmt::format("no result for {} with {}, on {}", wanted.function(),
                                 describeKey(wanted), machineClass);
  if (stored.empty()) return text + "; none is stored for the function as it now stands";
  text += "; these are stored:";
  for (const v1::Job& job : stored) {
    text += fmt::format("\n  {}: {}, on {} ({:.2f}x)", originOf(job), describeKey(job.key()),
                        job.machine().machine_class(), speedupOf(job.result()));
  }
  return text;
}

/// Tuning again would not help where no worker of the class has the metric.
void requireObjective(Connection& connection, v1::Objective objective,
                      const std::string& machineClass) {
  if (connection.isPrivate()) {
    return requireMeasurable(objective, meter::takeInventory().findings, "this machine");
  }
  const v1::WorkerList joined = connection.workers();
  const v1::Worker* unfit = nullptr;
  for (const v1::WorkerList::Entry& entry : joined.workers()) {
    if (entry.worker().machine().machine_class() != machineClass) continue;
    if (obstacleTo(objective, entry.worker().checkup().metrics()) == nullptr) return;
    unfit = &entry.worker();
  }
  if (unfit) requireMeasurable(objective, unfit->checkup().metrics(), "worker " + unfit->name());
}

/// One for each class and size that answers but for those, in an order that is the same on any
/// host.
std::vector<v1::Job> relativesOf(const Arguments& arguments, const std::vector<v1::Job>& stored,
                                 v1::KernelKey wanted) {
  std::map<std::pair<std::string, std::vector<int64_t>>, v1::Job> found;
  for (const v1::Job& job : stored) {
    wanted.set_keeps_to_xfor(arguments.kernel.space.empty() ? job.key().keeps_to_xfor()
                                                            : wanted.keeps_to_xfor());
    if (variantButForSizes(job.key()) != variantButForSizes(wanted)) continue;
    std::vector<int64_t> sizes;
    for (const v1::Size& size : job.key().sizes()) sizes.push_back(size.value());
    v1::Job& kept = found.try_emplace({job.machine().machine_class(), sizes}, job).first->second;
    if (speedupOf(job.result()) > speedupOf(kept.result())) kept = job;
  }
  std::vector<v1::Job> jobs;
  jobs.reserve(found.size());
  for (const auto& [place, job] : found) jobs.push_back(job);
  return jobs;
}

/// The sum of the logarithms of the sizes' ratios.
double distanceBetween(const v1::KernelKey& one, const v1::KernelKey& other) {
  const auto logOf = [](const v1::Size& size) {
    return std::log(std::max(1.0, static_cast<double>(size.value())));
  };
  double distance = 0;
  for (const v1::Size& a : one.sizes()) {
    for (const v1::Size& b : other.sizes())
      distance += a.name() == b.name() ? std::abs(logOf(a) - logOf(b)) : 0;
  }
  return distance;
}

StoredResults nearestOf(std::vector<v1::Job> jobs, const v1::KernelKey& wanted,
                        const std::string& machineClass) {
  std::erase_if(jobs, [&](const v1::Job& job) {  // A class's name has its instruction set.
    return job.machine().machine_class() != machineClass &&
           (machineClass + '-').find('-' + job.machine().isa() + '-') == std::string::npos;
  });
  if (jobs.empty()) return {};
  const v1::Job job = std::ranges::min(jobs, {}, [&](const v1::Job& one) {
    return std::pair(one.machine().machine_class() != machineClass,
                     distanceBetween(one.key(), wanted));
  });
  return {.jobs = {job},
          .notes = {fmt::format("{} takes the nearest result, which is {}'s: {}, on {}",
                                wanted.function(), originOf(job), describeKey(job.key()),
                                job.machine().machine_class())}};
}

/// At run time, classes are told apart by their instruction set and their maker.
StoredResults formsOf(const Arguments& arguments, const std::vector<v1::Job>& jobs) {
  StoredResults forms;
  std::map<std::string, std::string> classesByKind;
  for (const v1::Job& job : jobs) {
    const std::string& name = job.machine().machine_class();
    const auto isStored = [&](const v1::Size& size) { return hasSize(job.key(), size); };
    if (!arguments.machineClass.empty() && name != arguments.machineClass) continue;
    if (!std::ranges::all_of(parseSizes(arguments.kernel), isStored)) continue;
    const std::string kind =
        name.substr(0, name.find('-')) + job.machine().isa() + variantOf(job.key());
    if (const auto [twin, isNew] = classesByKind.try_emplace(kind, name); isNew) {
      forms.jobs.push_back(job);
    } else {
      forms.notes.push_back(fmt::format("{} is left out, since a program cannot tell {} from {}",
                                        originOf(job), name, twin->second));
    }
  }
  return forms;
}

}  // namespace

std::string wantedClass(const Arguments& arguments) {
  return arguments.machineClass.empty() ? meter::describeMachine().machine_class()
                                        : arguments.machineClass;
}

StoredResults selectResults(const Arguments& arguments, const std::vector<v1::Job>& stored,
                            const v1::KernelKey& wanted, const std::string& machineClass) {
  if (arguments.dispatch) return formsOf(arguments, relativesOf(arguments, stored, wanted));
  // With --nearest, the only stored sizes are a near match too, and are named as one.
  const std::optional<v1::Job> job = chooseAmongSpaces(arguments, stored, wanted, machineClass);
  if (job && (!arguments.nearest || distanceBetween(job->key(), wanted) == 0)) return {{*job}};
  if (!arguments.nearest) return {};
  return nearestOf(relativesOf(arguments, stored, wanted), wanted, machineClass);
}

std::optional<v1::Job> chooseAmongSpaces(const Arguments& arguments,
                                         const std::vector<v1::Job>& stored, v1::KernelKey wanted,
                                         const std::string& machineClass) {
  const auto choose = [&](bool keepsToXfor) {
    wanted.set_keeps_to_xfor(keepsToXfor);
    return chooseResult(stored, wanted, parseSizes(arguments.kernel), machineClass);
  };
  if (!arguments.kernel.space.empty()) return choose(wanted.keeps_to_xfor());
  const std::optional<v1::Job> narrow = choose(true);
  const std::optional<v1::Job> wide = choose(false);
  const bool takesNarrow = narrow && (!wide || arguments.format == "xfor" ||
                                      speedupOf(narrow->result()) > speedupOf(wide->result()));
  return takesNarrow ? narrow : wide;
}

StoredResults findResults(const Arguments& arguments, const KernelFile& file,
                          Connection& connection) {
  const std::string machineClass = wantedClass(arguments);
  const v1::Objective objective = objectiveOf(arguments);
  StoredResults found;
  std::string misses;
  for (const v1::InspectedKernel& kernel : file.kernels()) {
    const v1::KernelKey wanted = keyOf(kernel.spec(), kernel.meaning());
    const std::vector<v1::Job> stored = connection.results(kernel, objective);
    // What a stranger tunes must not change a build that has a result without it.
    std::vector<v1::Job> seen = stored;
    std::erase_if(seen, [](const v1::Job& job) { return job.has_borrowed(); });
    StoredResults chosen = selectResults(arguments, seen, wanted, machineClass);
    if (chosen.jobs.empty()) chosen = selectResults(arguments, stored, wanted, machineClass);
    found.notes.insert(found.notes.end(), chosen.notes.begin(), chosen.notes.end());
    for (const v1::Job& job : chosen.jobs) {
      found.jobs.push_back(job);
      if (job.has_borrowed()) found.jobs.back().set_file(arguments.file);
      found.functions.push_back(storedFunction(job, connection.code(job, false)));
    }
    if (chosen.jobs.empty()) {
      misses += (misses.empty() ? "" : "\n") + describeMiss(wanted, machineClass, stored);
    }
  }
  // A function that was not named need not have been tuned.
  if (found.jobs.empty() || (!misses.empty() && !arguments.kernel.functions.empty())) {
    const bool isTime = objective == v1::OBJECTIVE_TIME;
    if (!isTime) requireObjective(connection, objective, machineClass);
    throw NoResult(misses, fmt::format("tune it with `{}{}{}`",
                                       commandLine("submit", arguments.file, arguments.kernel),
                                       isTime ? "" : " --objective " + nameOf(objective),
                                       serverFlag(arguments)));
  }
  return found;
}

std::optional<v1::Job> chooseResult(const std::vector<v1::Job>& stored, const v1::KernelKey& wanted,
                                    const std::vector<v1::Size>& givenSizes,
                                    const std::string& machineClass) {
  std::vector<v1::Job> fitting;
  for (const v1::Job& job : stored) {
    if (job.machine().machine_class() != machineClass) continue;
    if (variantOf(job.key()) == variantOf(wanted)) return job;
    const auto isStored = [&](const v1::Size& size) { return hasSize(job.key(), size); };
    if (variantButForSizes(job.key()) == variantButForSizes(wanted) &&
        std::ranges::all_of(givenSizes, isStored)) {
      fitting.push_back(job);
    }
  }
  return fitting.size() == 1 ? std::optional(fitting.front()) : std::nullopt;
}

v1::SpliceRequest::Function storedFunction(const v1::Job& job, const v1::StoredCode& stored) {
  v1::SpliceRequest::Function function = tunedFunction(
      job.key().function(), stored.code(), job.result().recipe(), job.options().command());
  *function.mutable_sizes() = job.key().sizes();
  *function.mutable_machine() = job.machine();
  if (!stored.has_code()) function.clear_code();
  return function;
}

}  // namespace tunectl::client
