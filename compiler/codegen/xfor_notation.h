#pragma once

#include "compiler/codegen/c_printer.h"

namespace tunectl::codegen {

struct XforLoops {
  ir::Block lines;
  ir::Block mentions;  ///< Holds every expression that the lines print. It is not for printing.
};

/// The loops of a plan without vectors, packs or stages, as xfors. Each copy of a statement is a
/// nest. A loop that holds several loops in a row stays a plain `for`. Throws InputError where
/// threads would need buffers of their own.
XforLoops asXfors(const Nest& root, const isl::set& known, const Storage& storage,
                  CPrinter& printer);

}  // namespace tunectl::codegen
