// for i { A }  for j { B }  ->  for i { A; B }

#include <algorithm>

#include "compiler/transform/steps.h"

namespace tunectl::transform {

void fuse(const Operands& operands) {
  const auto arguments = operands.positional(2, SIZE_MAX);
  for (size_t i = 1; i < arguments.size(); ++i) {
    const LoopRef kept = operands.loop(arguments[0]);
    const LoopRef joined = operands.loop(arguments[i]);
    if (&kept.parent() != &joined.parent() || &kept.loop() == &joined.loop()) {
      operands.fail(toString(arguments[0]) + " and " + toString(arguments[i]) +
                    " are not two loops side by side");
    }
    if (kept.loop().mark != joined.loop().mark) operands.fail("only one of the loops is parallel");
    kept.loop().rows.merge(joined.loop().rows);
    std::ranges::move(joined.loop().children, std::back_inserter(kept.loop().children));
    joined.parent().children.erase(joined.place());
  }
}

}  // namespace tunectl::transform
