#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "client/profile/kernel_call.h"
#include "proto/service.pb.h"

namespace tunectl::client {

/// One job's worth of a hot function: its calls at and around some sizes.
struct Target {
  size_t hotspot;
  Profile::Values sizes;
  double seconds = 0;  ///< Of the profiled run.
  KernelCall call;

  std::optional<v1::Job> job;  ///< Once it has a result, which may be the original.
  v1::SpliceRequest::Function form;
  bool isReused = false;  ///< That was stored already.
  std::string whySeeded;  ///< Why it is not tuned on a call from the program, if that is known.
  std::string failure;    ///< Why it has none.

  const v1::InspectedKernel& kernel() const { return call.inspected.kernels(0); }
};

/// A reason that could quote what the program or its build printed has these words, and no other.
inline constexpr const char* kFormIsAtFault = "with its form, ";

/// What becomes of one of a profile's kernels.
struct Hotspot {
  std::string reason;  ///< Why it keeps its own loops; empty while it is in the running.
  std::optional<double> speedupInProgram;
};

/// All that `optimize` knows of a program's loops.
struct Prospects {
  Profile profile;
  std::vector<Hotspot> hotspots;  ///< One for each of its kernels.
  std::vector<Target> targets;    ///< Longest first.
};

/// Chooses the sizes to tune each kernel for. One that is not worth a job, or is refused, gets its
/// reason. `meanwhile` runs before each.
Prospects findTargets(Profile profile, const KernelFlags& common,
                      const std::function<void()>& meanwhile);

/// The product of the ratios of the sizes that both have, as a dispatch among forms measures it.
double distanceBetween(const Profile::Values& one, const Profile::Values& other);

}  // namespace tunectl::client
