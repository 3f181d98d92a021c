#pragma once

#include "client/profile/profile.h"
#include "proto/engine_child.h"

namespace tunectl::client {

/// A call of a hot function that a job would take.
struct KernelCall {
  KernelFlags flags;
  v1::InspectReply inspected;
};

/// `flags` with the function, these sizes and its switches, less any that a job has no use for.
/// Throws Refusal where the function cannot be tuned.
KernelCall callOf(const Profile::Kernel& kernel, const Profile::Values& sizes, KernelFlags flags,
                  EngineChild& engine);

}  // namespace tunectl::client
