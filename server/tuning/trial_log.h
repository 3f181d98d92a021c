#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "proto/engine.pb.h"
#include "proto/service.pb.h"

namespace tunectl::server {

/// One job's trials in memory: which wait for a worker, which have finished, and which leads.
class TrialLog {
 public:
  /// `stored` is numbered from 1 without gaps. Those that had not finished wait again.
  explicit TrialLog(const std::vector<v1::Trial>& stored);

  int size() const { return static_cast<int>(trials_.size()); }
  const v1::Trial& at(int number) const { return trials_.at(number - 1); }
  bool knows(const std::string& recipe) const { return recipes_.contains(recipe); }
  /// Null if no trial has it.
  const v1::Trial* find(const std::string& recipe) const;
  bool hasWaiting() const { return !waiting_.empty(); }
  std::vector<std::string> waitingRecipes(int most) const;

  const v1::Trial& add(const v1::Candidate& candidate);
  const v1::Trial& takeWaiting();
  /// Returns how many workers have now been lost while they held it.
  int noteLoss(int number);
  void putBack(int number) { waiting_.push_front(number); }

  /// Records how a trial ended, also in place of an earlier success that confirming overturns.
  void finish(const v1::Trial& trial);

  /// Times corrected for drift; nothing where there is no such trial.
  std::optional<double> secondsOf(const std::string& recipe) const;
  std::optional<double> leastSeconds() const;

  /// The scores and numbers of the best, best first. For any objective but time, those that are
  /// slower than the original are left out.
  std::vector<std::pair<double, int>> ranking(v1::Objective objective, const v1::Job& job,
                                              size_t most) const;

  /// Sets the job's counts, its wrong results, its leader and its front.
  void summarise(v1::Job& job) const;

  /// What finished since the last call, or with `all` everything that has.
  v1::ProposeRequest takeObservations(v1::Objective objective, bool all);

 private:
  std::vector<v1::Trial> trials_;
  std::map<std::string, int> recipes_;
  std::deque<int> waiting_;
  std::vector<int> finished_;  ///< In the order that they did.
  size_t observed_ = 0;        ///< How many of those the search has been told.
  std::map<v1::Objective, std::set<std::pair<double, int>>> successes_;  ///< By score.
  std::map<v1::Outcome, std::vector<int>> failures_;
};

}  // namespace tunectl::server
