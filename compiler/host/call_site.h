#pragma once

// Writes what stands around a region's own loops in a C or C++ file.

#include "compiler/host/binding.h"
#include "compiler/host/tuned_code.h"

namespace tunectl::host {

/// Letters, digits and underscores that stand for a function's name in those of its helpers.
std::string identifierFor(const std::string& function);

/// All that its site has arguments for, in the region's order.
std::vector<Input> inputsOf(const ir::Region& region);

/// What a region needs besides the functions of its entry.
struct Call {
  /// Makes the site's checks and calls the entry. The user's loops run where either gives a reason.
  TunedCode::Wrapper wrapper;
  /// In C++, a function of all the site's arguments, which calls the entry. So the site is the same
  /// for every recipe, and trials compile it once. Empty in C.
  std::string bridge;
  std::string bridgeName;
};

Call callOf(const Entry& entry, const Binding& binding, const ir::Kernel& kernel, size_t region);

/// Lines that run `statements` only where all the site's checks pass.
std::string whereChecksPass(const CallSite& site, const std::string& statements);

}  // namespace tunectl::host
