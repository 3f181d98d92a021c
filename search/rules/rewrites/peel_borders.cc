// Needs tests of the iterators that mostly go one way at the target's sizes, such as clamps. The
// interior then runs without them. A clamp of the row costs the row nothing, so it stays unless its
// border, which would run in scalars, is very thin. Around a thick border, such as a sponge layer,
// a test stays if lanes can simply blend its ways.

#include "compiler/codegen/vectors/lane_code.h"
#include "compiler/codegen/vectors/selects.h"
#include "compiler/model/borders.h"
#include "search/rules/rules.h"

namespace tunectl::search {
namespace {

bool blendsItsTests(const Draft& draft, int index) {
  const Statement& statement = draft.statement(index);
  return codegen::isStraight(codegen::laneCodeOf(draft.scop(), index, statement.code,
                                                 {statement.iterators.back()}, std::identity())
                                 .code);
}

}  // namespace

void peelBorders(Draft& draft) {
  constexpr double kLeastInterior = 0.95;
  constexpr double kLeastInteriorOfRows = 0.995;
  const ir::Sizes values = likelyValues(draft.scop(), draft.target().sizes);
  for (const int index : draft.statementsIn(kRoot)) {
    const Statement& statement = draft.statement(index);
    const bool isClamped = model::choosesElements(statement);
    const auto ways =
        transform::Peel::usualWays(statement, values, isClamped ? kLeastInteriorOfRows : 0);
    if (std::ranges::count(ways, transform::Peel::Way::Both) == std::ssize(ways)) continue;
    Draft peeled = draft;
    if (!peeled.tryApply({transform::Peel{draft.nameOf(index), ways}})) continue;
    const bool isThin = peeled.instancesOf(index) >= kLeastInterior * draft.instancesOf(index);
    if (isThin || isClamped || !blendsItsTests(draft, index)) draft = std::move(peeled);
  }
}

}  // namespace tunectl::search
