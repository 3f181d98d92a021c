#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "proto/service.pb.h"

namespace SQLite {
class Database;
class Statement;
}  // namespace SQLite

namespace tunectl::db {

/// Jobs, trials and results in SQLite. One thread may use it at a time, and one process may write
/// the file. Each write is one transaction, on disk when it returns, until `deferCommits`.
class Store {
 public:
  /// Creates or migrates the file. Throws SystemError.
  explicit Store(const std::filesystem::path& path);
  ~Store();

  /// From now on, writes share a transaction until `commit`. One that fails undoes them all.
  void deferCommits() { defersCommits_ = true; }
  bool hasUncommitted() const { return hasUncommitted_; }
  void commit();

  /// Returns the job with its number.
  v1::Job addJob(v1::Job job, const v1::KernelSpec& spec);
  void saveJob(const v1::Job& job);
  /// Adds or updates a trial, together with the job that counts it.
  void saveTrial(const v1::Job& job, const v1::Trial& trial);
  /// Saves a job that is done, with the code of each new result that has any. A result becomes its
  /// key's best for its objective if its `best_job_id` is the job's own.
  void saveResults(const v1::Job& job, const std::map<v1::Objective, v1::TunedCode>& code);

  void makeBest(const v1::Job& job, v1::Objective objective);
  /// Deletes the job's code, and returns the objectives for which it no longer holds the best.
  std::vector<v1::Objective> withdrawResults(int64_t jobId);
  /// Returns how many went.
  int deleteTrialsBut(int64_t jobId, const std::set<int>& kept);

  std::optional<v1::Job> job(int64_t id);
  std::vector<v1::Job> jobs(const v1::ListJobsRequest& request);
  /// Oldest first.
  std::vector<v1::Job> jobsWithMeaning(const std::string& meaning);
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

  void addToken(const v1::Token& token, const std::string& hash);
  void deleteToken(const std::string& name);
  std::map<std::string, v1::Token> tokensByHash();

  /// Writes what is committed to a new file, through a connection of its own. Another thread may
  /// use the store meanwhile if it `hasWriteAheadLog`.
  void copyTo(const std::string& path) const;
  bool hasWriteAheadLog() const { return hasWriteAheadLog_; }
  const std::filesystem::path& path() const { return path_; }

 private:
  void write(const std::function<void()>& statements);
  [[noreturn]] void abandon(const std::exception& cause);
  void updateJob(const v1::Job& job);
  void catalogue(const v1::Job& job);

  std::filesystem::path path_;
  std::unique_ptr<SQLite::Database> database_;
  std::unique_ptr<SQLite::Statement> updateJob_;
  std::unique_ptr<SQLite::Statement> saveTrial_;
  bool hasWriteAheadLog_ = false;
  bool defersCommits_ = false;
  bool hasUncommitted_ = false;
  int writesUnderWay_ = 0;
};

}  // namespace tunectl::db
