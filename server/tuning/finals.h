#pragma once

#include <optional>

#include "server/tuning/trial_log.h"

namespace tunectl::server {

/// What follows a search. The best few and the stored bests are raced, since each was chosen on few
/// samples. Then each objective's winner is confirmed against the original. Where that shows no
/// gain and time is left, there is a second round, with other finalists and more samples.
class Finals {
 public:
  struct Answer {
    v1::Result result;
    v1::TunedCode code;
    bool wasStored = false;   ///< It is the stored best's own trial.
    bool beatStored = false;  ///< Side by side, or since that failed on confirming.
  };

  /// The job and the log must outlive it. `stored` has the recipes of the stored bests' trials.
  /// `compiler` is the user's, where that built the job's baseline.
  Finals(const v1::Job& job, const TrialLog& trials,
         const std::map<v1::Objective, std::string>& stored, std::string compiler);

  bool areOver() const { return !nextToConfirm(); }
  v1::Task::Kind nextKind() const;
  void describeNext(v1::Task& task) const;

  void recordRace(const v1::RunReply& ran);
  void recordConfirmation(int trial, const v1::TaskResult& confirmed, const std::string& worker,
                          const std::string& version);
  /// For a trial whose failure on confirming is in the log. The runner-up follows.
  void recordFailure(int trial, const v1::RunReply& ran);
  /// Ends them with the original as every answer, since no recipe could be served.
  void concede(const std::string& reason);

  /// One for each objective that was measured, once they are over.
  std::vector<Answer> answers() const;

 private:
  void admit(int trial);
  int defenderOf(v1::Objective objective) const;
  std::optional<int> winnerFor(v1::Objective objective) const;
  std::optional<int> nextToConfirm() const;
  bool beginSecondRound(int trial, const v1::Verdict& verdict);
  Answer answerFrom(v1::Objective objective, int trial, const v1::TaskResult& confirmed) const;
  std::string whyNoWinner() const;

  const v1::Job& job_;
  const TrialLog& trials_;
  std::string compiler_;
  std::vector<v1::Objective> objectives_;  ///< The job's own first.
  std::map<v1::Objective, int> defenders_;
  std::vector<int> finalists_;  ///< Until they have raced. The last may not get built in time.
  std::map<int, v1::Measurement> raced_;
  bool isSecondRound_ = false;
  std::set<int> failed_;
  std::string failure_;   ///< The first, in words.
  std::string mismatch_;  ///< The first that is due to how the user's command rounds.
  bool isOutOfTime_ = false;
  std::string concession_;
  std::map<v1::Objective, Answer> answers_;
};

}  // namespace tunectl::server
