#include "engine/search_messages.h"

#include <algorithm>
#include <cmath>

namespace tunectl::engine {
namespace {

search::Machine machineOf(const v1::Machine& described) {
  search::Machine machine;
  machine.cacheBytes.assign(described.cache_bytes().begin(), described.cache_bytes().end());
  if (described.vector_bytes() > 0) machine.vectorBytes = described.vector_bytes();
  if (described.vector_registers() > 0) machine.vectorRegisters = described.vector_registers();
  machine.cores = std::max(1, described.cores());
  return machine;
}

/// A roof is in seconds, and for all its threads. An integer addition takes one cycle.
void calibrate(search::Machine& machine, const v1::Roof& roof) {
  constexpr double kMultiplyAddLatency = 4;  // On x86 and Arm servers alike.
  const auto integers = std::ranges::find(roof.rates(), "integer", &v1::Roof::Rates::type);
  const auto doubles = std::ranges::find(roof.rates(), "double", &v1::Roof::Rates::type);
  if (integers == roof.rates().end() || doubles == roof.rates().end()) return;
  const double cycle = integers->latency_seconds();
  const auto perCycle = [&](double perSecond) { return perSecond * cycle / roof.threads(); };
  // Ports and latencies are whole numbers, so rounding takes out the noise.
  const auto whole = [](double measured) { return std::max(1.0, std::round(measured)); };
  const double lanes = static_cast<double>(machine.vectorBytes) / sizeof(double);
  machine.ports = whole(perCycle(doubles->multiplies()) / lanes);
  machine.operationLatency = (whole(doubles->latency_seconds() / cycle) + kMultiplyAddLatency) / 2;
  machine.cyclesPerDivision = whole(lanes / perCycle(doubles->divisions()));
  const auto& bandwidths = roof.bytes_per_second();
  if (!bandwidths.empty()) machine.bytesPerCycleFromMemory = perCycle(*bandwidths.rbegin());
  if (bandwidths.size() > 1) machine.bytesPerCycleIntoFirst = perCycle(bandwidths[0]);
  if (bandwidths.size() > 2) machine.bytesPerCycleBetweenCaches = perCycle(bandwidths[1]);
}

/// With no description, as in `candidates`, a typical one.
search::Gpu gpuOf(const v1::Gpu& described) {
  search::Gpu gpu;
  const auto take = [](auto& figure, auto given) { figure = given > 0 ? given : figure; };
  take(gpu.multiprocessors, described.multiprocessors());
  take(gpu.cyclesPerSecond, described.cycles_per_second());
  take(gpu.bytesPerSecond, described.bytes_per_second());
  take(gpu.floatsPerDouble, described.floats_per_double());
  return gpu;
}

}  // namespace

search::Target targetOf(const v1::OpenRequest& request) {
  search::Target target;
  for (const v1::Size& size : request.spec().sizes()) target.sizes[size.name()] = size.value();
  target.machine = machineOf(request.machine());
  calibrate(target.machine, request.roof());
  target.threads = std::max(1, request.spec().threads());
  target.usesIoub = request.strategy() != v1::STRATEGY_WITHOUT_IOUB;
  target.keepsLoopsPlain = request.spec().keeps_to_xfor();
  target.regions.assign(request.spec().regions().begin(), request.spec().regions().end());
  if (request.spec().target() == v1::TARGET_CUDA) target.gpu = gpuOf(request.machine().gpu());
  return target;
}

search::Choices choicesOf(const v1::Choices& message) {
  search::Choices choices;
  for (const v1::Choices::Region& region : message.regions()) {
    search::RegionChoice& choice = choices.emplace_back(search::RegionChoice{region.layout()});
    for (const v1::Choices::Unit& unit : region.units()) {
      choice.units.push_back({unit.shape(), {unit.answers().begin(), unit.answers().end()}});
    }
  }
  return choices;
}

search::Observation observationOf(const v1::Observation& message) {
  return {.recipe = message.candidate().recipe(),
          .choices = choicesOf(message.candidate().choices()),
          .score = message.score() > 0 ? std::optional(message.score()) : std::nullopt,
          .nestScores = {message.nest_scores().begin(), message.nest_scores().end()},
          .wasTooSlow =
              message.outcome() == v1::OUTCOME_CUT_OFF || message.outcome() == v1::OUTCOME_TIMEOUT};
}

v1::Candidate messageOf(const search::Candidate& candidate) {
  v1::Candidate message;
  message.set_recipe(candidate.recipe);
  for (const double bytes : candidate.predictedTrafficBytes) {
    message.add_predicted_traffic_bytes(bytes);
  }
  message.set_predicted_cycles(candidate.predictedCycles);
  message.set_uses_gpu(candidate.usesGpu);
  for (const search::RegionChoice& choice : candidate.choices) {
    v1::Choices::Region& region = *message.mutable_choices()->add_regions();
    region.set_layout(choice.layout);
    for (const auto& [shape, answers] : choice.units) {
      v1::Choices::Unit& unit = *region.add_units();
      unit.set_shape(shape);
      unit.mutable_answers()->insert(answers.begin(), answers.end());
    }
  }
  return message;
}

}  // namespace tunectl::engine
