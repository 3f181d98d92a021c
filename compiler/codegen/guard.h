#pragma once

#include "compiler/codegen/c_printer.h"

namespace tunectl::codegen {

/// The parameters that hold the address and size of what a region's Watched entry stands for.
std::pair<std::string, std::string> watchedParameters(size_t index);

/// Code that returns a reason from its function where the loops are too short to gain. It names
/// sizes only, and is empty where the plan has no threshold.
ir::Block shortcutOf(const model::Plan& plan);

/// Code that returns a reason from its function where an assumption of the region does not hold:
/// of the sizes, of subscripts, or that arrays do not overlap. It may call `overlapFunction`.
ir::Block guardOf(const model::Plan& plan, const ir::Region& region, Storage& storage,
                  CPrinter& printer, const std::string& overlapFunction);

}  // namespace tunectl::codegen
