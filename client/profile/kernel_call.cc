#include "client/profile/kernel_call.h"

#include <fmt/core.h>

#include "client/kernel_flags.h"
#include "proto/refusal.h"

namespace tunectl::client {

KernelCall callOf(const Profile::Kernel& kernel, const Profile::Values& sizes, KernelFlags flags,
                  EngineChild& engine) {
  for (const v1::FortranCallee& callee : kernel.callees)
    flags.callees.emplace_back(callee.name(), callee.file());
  const auto callWith = [&](const Profile::Values& values) {
    flags.functions = {kernel.function};
    flags.lines = kernel.lines;
    flags.sizes.clear();
    for (const auto& [name, value] : values)
      flags.sizes.push_back(fmt::format("{}={}", name, value));
    return KernelCall{flags, engine.inspect(inspectRequest(kernel.file, flags))};
  };
  Profile::Values seen = sizes;
  seen.insert(kernel.switches.begin(), kernel.switches.end());
  try {
    return callWith(seen);
  } catch (const Refusal&) {
    if (seen.empty()) throw;
  }
  Profile::Values taken;
  KernelCall call = callWith(taken);
  for (const auto& value : seen) {
    try {
      taken.insert(value);
      call = callWith(taken);
    } catch (const Refusal&) {
      taken.erase(value.first);
    }
  }
  return call;
}

}  // namespace tunectl::client
