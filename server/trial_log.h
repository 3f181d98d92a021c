#pragma once

#include <deque>
#include <map>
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
  bool hasWaiting() const { return !waiting_.empty(); }

  const v1::Trial& add(const v1::Candidate& candidate);
  const v1::Trial& takeWaiting();
  void putBack(int number) { waiting_.push_front(number); }

  /// Records how a trial ended, also in place of an earlier success that confirming overturns.
  void finish(const v1::Trial& trial);

  /// Sets the job's counts, its wrong results and its leader.
  void summarise(v1::Job& job) const;

  /// What finished since the last call, or with `all` everything that has.
  std::vector<v1::Observation> takeObservations(bool all);

 private:
  std::vector<v1::Trial> trials_;
  std::set<std::string> recipes_;
  std::deque<int> waiting_;
  std::vector<int> finished_;  ///< In the order that they did.
  size_t observed_ = 0;        ///< How many of those the search has been told.
  std::set<std::pair<double, int>> successesByTime_;
  std::map<v1::Outcome, std::vector<int>> failures_;
};

}  // namespace tunectl::server
