#pragma once

#include "compiler/codegen/c/context.h"
#include "compiler/codegen/loops/loops.h"
#include "compiler/host/entry.h"

namespace tunectl::codegen {

struct Parameter {
  std::string type;
  std::string name;
};
using Parameters = std::vector<Parameter>;

/// The C around a call of the loops that gives them their buffers.
struct Allocation {
  std::string acquire;  ///< Returns a reason from its function where there is no memory.
  std::string release;
  Parameters buffers;  ///< And their strides, for the loops.
  NameSet needs;       ///< The symbols that their sizes depend on.

  /// Returns their declarations.
  std::string addStridesOf(const Buffer& buffer, CPrinter& printer);
};

/// What another back end adds to the C of a region, whose loops then drive its device.
struct Accelerator {
  host::Check need;
  Allocation memory;  ///< Its `release` returns a reason if the device has failed.
  /// What stands before each version of the loops. `version` tells their functions' names apart.
  std::function<std::string(const std::string& version, bool isFused)> definitions;
};

struct RegionFunctions {
  std::string definitions;
  host::Entry entry;
};

/// The C back end. A region becomes static functions: its loops, with `restrict` parameters, behind
/// one that tests their assumptions and allocates their buffers.
RegionFunctions printRegion(Context& context, const Loops& loops,
                            const Accelerator* accelerator = nullptr);

}  // namespace tunectl::codegen
