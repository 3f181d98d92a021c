#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "proto/service.pb.h"

namespace SQLite {
class Database;
}

namespace tunectl::db {

/// Jobs, trials and results in SQLite. One thread may use it at a time, and one process may write
/// the file. Each write is one transaction, on disk when it returns.
class Store {
 public:
  /// Creates or migrates the file. Throws SystemError.
  explicit Store(const std::filesystem::path& path);
  ~Store();

  /// Returns the job with its number.
  v1::Job addJob(v1::Job job, const v1::KernelSpec& spec);
  void saveJob(const v1::Job& job);
  /// Adds or updates a trial, together with the job that counts it.
  void saveTrial(const v1::Job& job, const v1::Trial& trial);
  /// Saves a job that is done, with the code of each result that has any. A result becomes its
  /// key's best for its objective if its `best_job_id` is the job's own.
  void saveResults(const v1::Job& job, const std::map<v1::Objective, v1::TunedCode>& code);

  std::optional<v1::Job> job(int64_t id);
  std::vector<v1::Job> newestJobs(int limit);
  std::vector<v1::Job> unfinishedJobs();
  v1::KernelSpec spec(int64_t jobId);
  std::optional<v1::TunedCode> code(int64_t jobId, v1::Objective objective);

  /// In order of number, those that have not finished included.
  std::vector<v1::Trial> allTrials(int64_t jobId);
  std::vector<v1::Trial> finishedTrials(int64_t jobId, int afterNumber, int limit);

  // These give each job as `answerFor` the objective does.
  std::optional<v1::Job> best(const v1::KernelKey& key, const std::string& machineClass,
                              v1::Objective objective);
  std::vector<v1::Job> bests(const std::string& meaning, v1::Objective objective);

  void saveRoof(const std::string& machineClass, const v1::Roof& roof);
  std::map<int, v1::Roof> roofsByThreads(const std::string& machineClass);

 private:
  std::unique_ptr<SQLite::Database> database_;
};

}  // namespace tunectl::db
