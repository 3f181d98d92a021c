#include "client/lookup.h"

#include <fmt/core.h>

#include <algorithm>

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

std::string describeMiss(const v1::KernelKey& wanted, const std::string& machineClass,
                         const std::vector<v1::Job>& stored) {
  std::string text = fmt::format("no result for {} with {}, on {}", wanted.function(),
                                 describeKey(wanted), machineClass);
  if (stored.empty()) return text + "; none is stored for the function as it now stands";
  text += "; these are stored:";
  for (const v1::Job& job : stored) {
    text += fmt::format("\n  job {}: {}, on {} ({:.2f}x)", job.id(), describeKey(job.key()),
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

}  // namespace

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

StoredResults findResults(const Arguments& arguments, const KernelFile& file) {
  Connection connection(arguments);
  const std::string machineClass = arguments.machineClass.empty()
                                       ? meter::describeMachine().machine_class()
                                       : arguments.machineClass;
  const v1::Objective objective = objectiveOf(arguments);
  StoredResults found;
  std::string misses;
  for (const v1::InspectedKernel& kernel : file.kernels()) {
    const v1::KernelKey wanted = keyOf(kernel.spec(), kernel.meaning());
    const std::vector<v1::Job> stored = connection.results(kernel.meaning(), objective);
    if (const auto job = chooseAmongSpaces(arguments, stored, wanted, machineClass)) {
      found.jobs.push_back(*job);
      found.functions.push_back(storedFunction(*job, connection.code(*job, false)));
    } else {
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
  if (!stored.has_code()) function.clear_code();
  return function;
}

}  // namespace tunectl::client
