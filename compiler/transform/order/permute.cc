// for i { for j { A } }  ->  for j { for i { A } }

#include "compiler/transform/operands.h"

namespace tunectl::transform {
namespace {

void spell(Spelling& spelling, Permute& step) {
  spelling.subject(step.statement);
  spelling.operands(step.loops);
}

void apply(const Permute& step, model::Plan& plan) {
  std::vector<LoopRef> places;
  std::vector<model::Schedule> headers;
  for (const std::string& name : step.loops) {
    const model::Schedule& loop =
        places.emplace_back(findLoop(plan, {step.statement, name})).loop();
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

const Definition<Permute> Permute::kDefinition = {
    {"permute", Phase::Order, "permute(S0: i, k, j)"}, spell, apply};

}  // namespace tunectl::transform
