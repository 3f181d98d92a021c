#pragma once

#include "compiler/codegen/c/c_printer.h"
#include "compiler/host/binding.h"

namespace tunectl::codegen {

/// What the C functions of one region share: its plan, its storage, and the spelling of its names.
class Context {
 public:
  /// No name that the functions declare will be one that the binding reserves.
  Context(const ir::Kernel& kernel, size_t region, const Plan& plan, const host::Binding& binding);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  const ir::Region& region() const { return kernel.regions[number]; }
  /// The name for a function of this region. `part` tells it from the others.
  std::string functionName(const std::string& part = "") {
    return *functions_.insert(stem_ + part).first;
  }
  /// All that it has given.
  const NameSet& functionNames() const { return functions_; }

  const ir::Kernel& kernel;
  const size_t number;  ///< Of the region.
  const Plan& plan;
  const char* const linkage;
  Storage storage;
  CPrinter printer;

 private:
  std::string stem_;
  NameSet functions_;
};

}  // namespace tunectl::codegen
