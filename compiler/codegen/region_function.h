#pragma once

#include "compiler/ir/tuned_code.h"
#include "compiler/model/plan.h"

namespace tunectl::codegen {

struct RegionCode {
  std::string functions;
  ir::TunedCode::Wrapper wrapper;
};

/// The outermost nests that are timed apart, by their place in the plan's schedule.
std::vector<size_t> timedNests(const model::Plan& plan);

/// One region as static functions: its loops with `restrict` parameters, and the guard that tests
/// their assumptions and allocates their buffers. Its nests are numbered from `firstNest`.
RegionCode generateRegion(const ir::Kernel& kernel, size_t region, const model::Plan& plan,
                          int firstNest);

}  // namespace tunectl::codegen
