#pragma once

#include <optional>

#include "server/trial_log.h"

namespace tunectl::server {

/// What follows a search. The best few and the stored bests are raced, since each was chosen on few
/// samples. Then each objective's winner is confirmed against the original.
class Finals {
 public:
  struct Answer {
    v1::Result result;
    v1::TunedCode code;
    bool wasStored = false;   ///< It is the stored best's own recipe.
    bool beatStored = false;  ///< Side by side.
  };

  /// The job and the log must outlive it. `stored` has the recipes of the stored bests.
  Finals(const v1::Job& job, const TrialLog& trials,
         const std::map<v1::Objective, std::string>& stored);

  bool areOver() const { return !nextToConfirm(); }
  v1::Task::Kind nextKind() const;
  void describeNext(v1::Task& task) const;

  void recordRace(const v1::RunReply& ran);
  /// A confirmation that fails is recorded in the log, and the runner-up follows.
  void recordConfirmation(int trial, const v1::TaskResult& confirmed, const std::string& worker,
                          const std::string& version);

  /// One for each objective that was measured, once they are over.
  std::vector<Answer> answers() const;

 private:
  std::optional<int> winnerFor(v1::Objective objective) const;
  std::optional<int> nextToConfirm() const;
  std::string whyNoWinner() const;

  const v1::Job& job_;
  const TrialLog& trials_;
  std::vector<v1::Objective> objectives_;  ///< The job's own first.
  std::map<v1::Objective, int> defenders_;
  std::vector<int> finalists_;  ///< Until they have raced.
  std::map<int, v1::Measurement> raced_;
  std::map<v1::Objective, Answer> answers_;
};

}  // namespace tunectl::server
