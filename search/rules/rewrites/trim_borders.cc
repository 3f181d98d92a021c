// Needs branches on data that read neighbours, as around the solid cells of a grid. But for a thin
// border, those are elements that the region is sure to read anyway.

#include "compiler/model/presence.h"
#include "search/rules/rules.h"

namespace tunectl::search {

void trimBorders(Draft& draft) {
  constexpr double kLeastInterior = 0.7;
  for (const int index : draft.statementsIn(kRoot)) {
    const Statement& statement = draft.statement(index);
    const auto isSure = [&](const Access& access) { return isAlwaysMade(statement, access); };
    if (statement.origin.kind == model::Origin::Kind::Border ||
        std::ranges::all_of(statement.accesses, isSure))
      continue;
    Draft trimmed = draft;
    if (trimmed.tryApply({transform::Trim{statement.name}}) &&
        trimmed.instancesOf(index) > kLeastInterior * draft.instancesOf(index))
      draft = std::move(trimmed);
  }
}

}  // namespace tunectl::search
