#pragma once

// From the nest of a kernel to the code of one of its threads.

#include "compiler/codegen/nest/nest.h"

namespace tunectl::codegen {

struct Kernel {
  std::string name;
  int threads;
  Block body;
  std::vector<Expr> parameters;  ///< Variables; those that name arrays stand for pointers.
  NameSet written;               ///< Of those arrays.
  bool hasBarriers;

  Block preparation;  ///< For the host: declares the bounds of the blocks.
  Expr blocks;        ///< How many; not positive where there is nothing to do.
};

/// `counters` are those of the host's loops around it, of which `known` holds.
Kernel kernelOf(const Nest& nest, const std::string& name, const Names& counters,
                const isl::set& known, const Storage& storage);

/// The arrays that the code assigns to.
NameSet arraysWrittenBy(const Block& code);

/// Polyhedra that cover the values which the nest's pieces give their first counters.
isl::set shadowOf(const Nest& nest, int counters);

}  // namespace tunectl::codegen
