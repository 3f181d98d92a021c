#pragma once

#include <filesystem>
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
  /// Saves a job that is done, with its code if it has any. It becomes its key's best if its
  /// `best_job_id` is its own.
  void saveResult(const v1::Job& job, const std::optional<v1::TunedCode>& code);

  std::optional<v1::Job> job(int64_t id);
  std::vector<v1::Job> newestJobs(int limit);
  std::vector<v1::Job> unfinishedJobs();
  v1::KernelSpec spec(int64_t jobId);
  std::optional<v1::TunedCode> code(int64_t jobId);

  /// In order of number, those that have not finished included.
  std::vector<v1::Trial> allTrials(int64_t jobId);
  std::vector<v1::Trial> finishedTrials(int64_t jobId, int afterNumber, int limit);

  std::optional<v1::Job> best(const v1::KernelKey& key, const std::string& machineClass);
  std::vector<v1::Job> bests(const std::string& meaning);

 private:
  std::unique_ptr<SQLite::Database> database_;
};

}  // namespace tunectl::db
