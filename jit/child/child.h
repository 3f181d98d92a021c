#pragma once

// Every compile and every run of submitted code happens in a fork of the runner, which has no
// threads. The child sees all that the runner has built, and its death is only a result.

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "proto/kernel.pb.h"

namespace tunectl::jit {

/// A child ended without a result. `what()` completes "it ...", as in "divides by zero".
class RunFailure : public std::runtime_error {
 public:
  RunFailure(v1::Outcome outcome, const std::string& detail, const char* address = nullptr)
      : std::runtime_error(detail), outcome_(outcome), address_(address) {}

  v1::Outcome outcome() const { return outcome_; }
  /// What a memory fault touched, or else null.
  const char* address() const { return address_; }
  /// Without what the code has printed, or a file that it has named.
  RunFailure withoutItsWords() const;

 private:
  v1::Outcome outcome_;
  const char* address_;
};

struct Limits {
  double seconds;       ///< Of wall time, from the child's start or its last `restartClock`.
  int64_t memoryBytes;  ///< Of private memory.
};

/// Returns what `work` returns, or throws RunFailure. The child's standard output is discarded.
std::string runInChild(const Limits& limits, const std::function<std::string()>& work);

/// From now on, each child starts by calling one of these, as it computes or runs tools.
void confineChildren(std::function<void()> toComputing, std::function<void()> toTools);

using ChildResult = std::variant<std::string, RunFailure>;

/// The same for several at once, each in a child of its own. None of them may time anything.
std::vector<ChildResult> runInChildren(const Limits& limits,
                                       const std::vector<std::function<std::string()>>& works);

/// The same for work that starts compilers, and so cannot be confined as other children are.
std::vector<ChildResult> runToolsInChildren(const Limits& limits,
                                            const std::vector<std::function<std::string()>>& works);

// The rest is for children to call.

/// Safe in a signal handler.
[[noreturn]] void failChild(v1::Outcome outcome, std::string_view detail);

void restartClock();

/// Ends the child as cut off after this much more processor time, which a busy machine does not
/// inflate. 0 cancels it.
void cutOffAfter(double seconds);

/// `handler` hears of each memory fault, and returns true if the access can now be tried again.
void handleFaults(std::function<bool(char* address)> handler);

}  // namespace tunectl::jit
