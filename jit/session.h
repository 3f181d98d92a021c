#pragma once

#include <memory>
#include <optional>

#include "jit/builder.h"
#include "jit/comparison.h"
#include "jit/objects.h"
#include "jit/verifier.h"
#include "proto/runner.pb.h"

namespace tunectl::jit {

/// The trials of one kernel. The process must have no other thread.
class Session {
 public:
  /// Builds the inputs and runs the original. Throws InputError if that cannot be done.
  explicit Session(const v1::PrepareRequest& request);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  /// The original's time where candidates are tried, with warnings about the inputs.
  v1::RunReply original() const;

  // A candidate's failure is an outcome. The original's is an InputError.
  v1::RunReply run(const v1::RunRequest& request);
  v1::RunReply race(const v1::RaceRequest& request);
  v1::RunReply compare(const v1::CompareRequest& request);
  v1::RunReply retime(const v1::RetimeRequest& request);

 private:
  /// One set of sizes, with the original's results there.
  struct Problem {
    std::unique_ptr<Baseline> baseline;
    Verifier verifier;
  };

  void prepare(const v1::PrepareRequest& request);
  std::unique_ptr<Baseline> baselineToExplore(const v1::PrepareRequest& request,
                                              const std::vector<int64_t>& cacheBytes);
  std::unique_ptr<Problem> problemOf(std::unique_ptr<Baseline> baseline) const;
  void adoptCompiler(const v1::UserCompiler& compiler);
  void measureIdlePower();
  void allow(double seconds);
  Problem& fullProblem();
  Comparison& comparison();
  Version versionOf(const std::string& text, Object usual) const;
  v1::Measurement labelled(v1::Measurement measurement) const;
  v1::RunReply trial(const v1::RunRequest& request);
  v1::RunReply confirm(const v1::RunRequest& request);

  Builder builder_;
  Subject subject_;
  Objects objects_;
  v1::Objective objective_;
  Command compiler_;  ///< The user's; empty for none.
  std::vector<std::string> warnings_;
  std::optional<BaselineMaker> baselines_;
  std::unique_ptr<Problem> explored_;
  double exploredShare_ = 1;
  std::unique_ptr<Problem> full_;  ///< Only where a reduced problem is explored, and once needed.
  std::optional<Comparison> comparison_;
};

}  // namespace tunectl::jit
