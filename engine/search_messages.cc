#include "engine/search_messages.h"

#include <algorithm>

namespace tunectl::engine {

search::Target targetOf(const v1::OpenRequest& request) {
  const v1::Machine& machine = request.machine();
  search::Target target;
  for (const v1::Size& size : request.spec().sizes()) target.sizes[size.name()] = size.value();
  target.cacheBytes.assign(machine.cache_bytes().begin(), machine.cache_bytes().end());
  if (machine.vector_bytes() > 0) target.vectorBytes = machine.vector_bytes();
  if (machine.vector_registers() > 0) target.vectorRegisters = machine.vector_registers();
  target.threads = std::max(1, request.spec().threads());
  target.cores = std::max(1, machine.cores());
  target.usesIoub = request.strategy() != v1::STRATEGY_WITHOUT_IOUB;
  target.keepsToXfor = request.spec().keeps_to_xfor();
  return target;
}

search::Choices choicesOf(const v1::Choices& message) {
  search::Choices choices;
  for (const v1::Choices::Region& region : message.regions()) {
    search::RegionChoice& choice = choices.emplace_back(search::RegionChoice{region.layout()});
    for (const v1::Choices::Unit& unit : region.units()) {
      choice.units.emplace_back(unit.answers().begin(), unit.answers().end());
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
  for (const search::RegionChoice& choice : candidate.choices) {
    v1::Choices::Region& region = *message.mutable_choices()->add_regions();
    region.set_layout(choice.layout);
    for (const auto& answers : choice.units) {
      region.add_units()->mutable_answers()->insert(answers.begin(), answers.end());
    }
  }
  return message;
}

}  // namespace tunectl::engine
