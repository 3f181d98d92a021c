// for i { for j { A } }  ->  for j { for i { A } }

#include "compiler/transform/operands.h"

namespace tunectl::transform {
namespace {

void apply(const Permute& step, Plan& plan) {
  std::vector<LoopRef> places;
  std::vector<Schedule> headers;
  for (const std::string& name : step.loops) {
    const Schedule& loop = places.emplace_back(findLoop(plan, {step.statement, name})).loop();
    headers.push_back({-1, loop.rows, loop.role, loop.count, 0, {}, loop.isThreaded});
  }
  sortIntoBand(places);
  for (size_t i = 0; i < places.size(); ++i) {
    // Moving a vector leaves its elements where they are, so the inner places stay valid.
    headers[i].children = std::move(places[i].loop().children);
    places[i].loop() = std::move(headers[i]);
  }
}

}  // namespace

const Definition<Permute> Permute::kDefinition(Phase::Order, "permute(S0: i, k, j)", apply,
                                               subject(&Permute::statement),
                                               operands(&Permute::loops));

}  // namespace tunectl::transform
