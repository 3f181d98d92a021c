#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>

#include "jit/run/rig.h"

namespace tunectl::jit {

/// What the original wrote, which says how much a comparison with it proves.
struct Health {
  int64_t floats = 0;  ///< Changed.
  int64_t nonFinite = 0;
  int64_t subnormal = 0;
  bool changedAnything = false;
  std::string outOfBounds;  ///< A place outside a declared extent that it wrote, if there is one.
};

/// What the original leaves in a workload's arena. One child captures it for all later ones.
class Reference {
 public:
  /// The workload must outlive it.
  explicit Reference(const Workload& workload);

  /// In a child, after the original's first call.
  void capture(const Rig& rig) const;

  /// For each run of the arena, the part from the first byte that changed to the last.
  std::span<const Window> changed() const { return changed_.as<const Window>(); }

  /// In a child, after a first call, for `--fp relaxed`. Gives each floating-point number its
  /// expected value, where it is within the subject's tolerance, so that comparing bits finds only
  /// what matters.
  ///
  /// Returns the largest error that it absorbed. An error is relative to the expected value, or to
  /// the mean magnitude of those of its buffer if that is larger, since a sum may cancel.
  double absorbRounding() const;

  /// In a child, after a first call: the first difference in any buffer or margin. Any NaN equals
  /// any NaN, and padding does not count.
  std::optional<RunFailure> differenceFrom(const Rig& rig) const;

  /// In a child, after a first call: 0 if there is no difference, and else about the share of the
  /// results that differ.
  double distanceFrom(const Rig& rig) const;

  /// In a child, after a first call: a hash of all that `differenceFrom` looks at.
  uint64_t fingerprint(const Rig& rig) const;

  Health health() const;

 private:
  /// The parts of a run, each with the arena that has its right bytes.
  std::array<std::pair<Window, const char*>, 3> expectedIn(int run) const;
  double absorbRoundingIn(Window part, const char* expected) const;
  std::optional<RunFailure> differenceIn(Window part, const char* expected) const;

  const Workload& workload_;
  Mapping results_;  // Like the arena; valid in the changed parts only.
  Mapping changed_;
  Mapping survivors_;
};

}  // namespace tunectl::jit
