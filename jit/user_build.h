#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/recent.h"
#include "jit/code/builder.h"
#include "jit/run/race.h"
#include "jit/run/shared_library.h"
#include "jit/verify/expectation.h"

namespace tunectl::jit {

/// A liberty with floating point that a command takes, in the original or in a tuned form.
enum class Liberty : uint8_t { Fusing, FastMath, Vectoriser };

/// Results that differ under a command, and agree once it is denied that liberty.
class RoundingDifference : public RunFailure {
 public:
  RoundingDifference(Liberty liberty, const std::string& difference);
  Liberty liberty() const { return liberty_; }

 private:
  Liberty liberty_;
};

/// A kernel's file as one of the user's commands builds it. No text is built twice. Its calls throw
/// RunFailure, or RoundingDifference where that is what it is.
class UserBuild {
 public:
  /// The builder and the baseline must outlive it.
  UserBuild(const Builder& builder, const Baseline& explored, Command compiler);

  const Command& compiler() const { return compiler_; }

  /// It runs on this workload, and on any smaller one.
  Object libraryOf(const std::string& text, const Workload& workload, const Command& flags = {});
  Object original(const Workload& workload, const Command& flags = {}) {
    return libraryOf(builder_.originalText(), workload, flags);
  }

  /// Side by side. All but the first are given up at the deadline.
  std::vector<Compiled> librariesOf(const std::vector<std::string>& texts, const Workload& workload,
                                    Deadline deadline, const Command& flags = {});

  /// Checks a tuned form at the awkward sizes.
  AwkwardChecks checkSmall(const std::string& text);

  /// Checks and times it on a track whose reference is from this command's original.
  Trial check(const std::string& text, const Track& track, bool repeats = false);

  /// For inputs on which no survey gave this command's bits: the liberty that it takes, in words.
  /// Empty if the survey's code, fusing nothing, differs for some other cause.
  std::string whyUnmatched(const Workload& workload, const Object& surveyCode);

  /// Whether the command's target has a fused multiply-add.
  bool targetFuses();
  /// Whether it has -ffast-math or a part of it, and so may round any form otherwise.
  bool rearranges() const;

 private:
  std::optional<Liberty> libertyBehind(const std::string& text, const Workload& workload);
  [[noreturn]] void reject(const std::string& text, const Workload& workload,
                           const RunFailure& difference);

  const Builder& builder_;
  const Baseline& explored_;
  Command compiler_;
  Recent<Compiled> libraries_{24};
  std::optional<Liberty> unmatched_;  ///< What an earlier form was found to differ by.
};

}  // namespace tunectl::jit
