#pragma once

#include <memory>
#include <optional>

#include "jit/code/builder.h"
#include "jit/code/objects.h"
#include "jit/comparison.h"
#include "jit/verify/verifier.h"
#include "proto/runner.pb.h"

namespace tunectl::jit {

/// The trials of one kernel. The process must have no other thread.
class Session {
 public:
  /// Builds the inputs and runs the original. Throws InputError if that cannot be done. The inputs
  /// are those of the recorded call, if there is one and the original reproduces it. It must
  /// outlive this.
  Session(const v1::PrepareRequest& request, const std::optional<RecordedBytes>& recorded);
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
  bool isForGpu() const { return builder_.spec().target() == v1::TARGET_CUDA; }

  /// One set of sizes, with the original's results there.
  struct Problem {
    std::unique_ptr<Baseline> baseline;
    Verifier verifier;
  };

  /// The user's command, with its original's run on the explored problem.
  struct Adopted {
    UserBuild build;
    Reference reference;
    v1::Measurement measurement;
  };

  void prepare(const v1::PrepareRequest& request);
  void exploreCaptured(const v1::PrepareRequest& request, const RecordedBytes& recorded);
  bool reproducesCapturedCall();
  std::unique_ptr<Baseline> baselineToExplore(const v1::PrepareRequest& request);
  std::unique_ptr<Problem> problemOf(std::unique_ptr<Baseline> baseline) const;
  void adoptCompiler(const v1::UserCompiler& compiler);
  void surveyFusing(const v1::PrepareRequest& request);
  void measureIdlePower();
  const v1::Measurement& baselineTime() const;
  void allow(double seconds);
  bool isReduced() const { return explored_->baseline->workload.sizes() != builder_.sizes(); }
  Problem& fullProblem();
  Track trackOf(const Problem& problem) const;
  Comparison& comparison();
  Version versionOf(const std::string& text, Object usual) const;
  v1::Measurement labelled(v1::Measurement measurement) const;
  v1::RunReply trial(const v1::RunRequest& request);
  Object checkAsClangBuildsIt(const std::string& text, Problem& problem, v1::RunReply& reply);
  Trial checkAsTheUserBuildsIt(const std::string& text, v1::RunReply& reply);
  v1::RunReply confirm(const v1::RunRequest& request);
  std::vector<Compiled> buildFinalists(const v1::RaceRequest& request, const Workload& workload);

  Builder builder_;
  Subject subject_;
  Objects objects_;
  v1::Objective objective_;
  std::vector<std::string> warnings_;
  std::vector<int64_t> cacheBytes_;
  std::optional<CapturedCall> captured_;
  std::string whySeeded_;
  std::optional<BaselineMaker> baselines_;
  std::unique_ptr<Problem> explored_;
  double exploredShare_ = 1;
  std::optional<Adopted> user_;
  std::optional<v1::Fusing> fusing_;
  std::string whyUntunable_;
  /// Only where a reduced problem is explored, and once needed. Its original is the user's build,
  /// if there is one.
  std::unique_ptr<Problem> full_;
  std::optional<Comparison> comparison_;
};

}  // namespace tunectl::jit
