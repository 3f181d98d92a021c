#pragma once

#include "compiler/codegen/storage/buffers.h"
#include "compiler/codegen/storage/copies.h"

namespace tunectl::codegen {

/// The calls that fill and drain a copy in a separate memory, and that wait for them.
std::vector<Transfer> dmaTransfers(const model::Plan& plan, const model::Copy& copy,
                                   const Locator& locate, const Storage& storage);

}  // namespace tunectl::codegen
