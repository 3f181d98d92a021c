#pragma once

#include "compiler/model/program.h"

namespace tunectl::model {

/// Does one recipe's work, and throws InputError where isl would take too long over it.
template <typename Work>
auto withinLimits(const Program& program, const Work& work) {
  constexpr std::chrono::seconds kLongest{20};
  const auto tooMuchWork = [&] {
    return InputError(Diagnostic{program.kernel().location,
                                 "the recipe takes too much work to analyse",
                                 "tile fewer loops, or fuse fewer statements"});
  };
  try {
    const poly::OperationLimit limit(kOperationLimit);
    const poly::TimeLimit time(kLongest);
    return work();
  } catch (const isl::exception_quota&) {
    throw tooMuchWork();
  } catch (const isl::exception_abort&) {
    throw tooMuchWork();
  }
}

}  // namespace tunectl::model
