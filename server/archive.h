#pragma once

#include <functional>

#include "server/caller.h"
#include "server/ledger.h"

namespace tunectl::server {

/// What can be asked of the stored jobs, and done to those that have ended. Any thread may call.
class Archive {
 public:
  Archive(Ledger& ledger, bool confinesEngines) : ledger_(ledger), confines_(confinesEngines) {}

  bool confinesEngines() const { return confines_; }

  v1::TrialList listTrials(const Caller& caller, const v1::ListTrialsRequest& request);
  v1::JobList listResults(const Caller& caller, const v1::ListResultsRequest& request);
  /// The objectives for which the job holds its owner's best.
  std::vector<v1::Objective> bestFor(const v1::Job& job);
  /// Where it was submitted from.
  std::string folderOf(const v1::Job& job);
  v1::StoredCode code(const Caller& caller, const v1::GetCodeRequest& request);
  v1::Roof roof(const v1::GetRoofRequest& request);

  /// Where the job held a key's best, the best of its owner's other jobs takes its place.
  v1::Job forget(const Caller& caller, int64_t id);
  v1::PruneReply prune(const v1::PruneRequest& request);
  v1::ImportReply import(const Caller& caller, const v1::ExportedResult& exported);
  /// Gives a copy of the database to `send` piece by piece, until that returns false.
  void backUp(const std::function<bool(std::string_view)>& send);

 private:
  Ledger& ledger_;
  bool confines_;
};

}  // namespace tunectl::server
