// for i { for j { A } }  ->  for j { for i { A } }

#include <algorithm>

#include "compiler/transform/steps.h"

namespace tunectl::transform {

void permute(const Operands& operands) {
  const int statement = operands.subject();
  std::vector<LoopRef> places;
  std::vector<model::Schedule> headers;
  for (const Argument& argument : operands.arguments()) {
    const model::Schedule& loop =
        places.emplace_back(operands.loop(statement, operands.word(argument))).loop();
    headers.push_back({-1, loop.rows, loop.mark, loop.count});
  }
  std::ranges::sort(places, {}, &LoopRef::depth);
  if (std::ranges::adjacent_find(places, {}, &LoopRef::depth) != places.end()) {
    operands.fail("a loop is named twice");
  }
  operands.requirePerfect(places.front(), places.back());
  for (size_t i = 0; i < places.size(); ++i) {
    model::Schedule& loop = places[i].loop();
    loop.rows = std::move(headers[i].rows);
    loop.mark = headers[i].mark;
    loop.count = headers[i].count;
  }
}

}  // namespace tunectl::transform
