#include <algorithm>

#include "compiler/model/privatize.h"
#include "compiler/transform/steps.h"

namespace tunectl::transform {

void pack(const Operands& operands) {
  const std::string wanted = operands.word(operands.positional(1, 1, {"at"})[0]);
  const auto [index, depth] = operands.site();
  const model::Statement& statement = operands.statementAt(index);

  std::map<std::string, int> reads;
  bool found = false;
  for (const model::Access& access : statement.accesses) {
    if (access.isWrite) continue;
    const std::string array = model::sourceName(access.array());
    const std::string numbered = array + "." + std::to_string(++reads[array]);
    if (wanted != array && wanted != numbered) continue;
    const auto writesIt = [&](const model::Access& other) {
      return other.isWrite && ir::same(other.element, access.element);
    };
    const auto packsIt = [&, index = index](const model::Pack& other) {
      return other.statement == index && ir::same(other.element, access.element);
    };
    if (!access.isRegular || !access.isCertain || access.element->operands.empty() ||
        std::ranges::any_of(statement.accesses, writesIt) ||
        std::ranges::any_of(operands.plan.packs, packsIt)) {
      continue;
    }
    operands.plan.packs.push_back({index, access.element, depth});
    found = true;
  }
  if (found) return;
  operands.fail(statement.name + " has no read of '" + wanted +
                "' that is affine, unconditional, not written back and not yet packed");
}

}  // namespace tunectl::transform
