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
}  // namespace SQLite

namespace tunectl::db {

/// Someone who sees their own jobs and those that are granted to their token.
struct Reader {
  std::string name;  ///< The token's.
  std::string user;
};

/// Jobs, trials and results in SQLite. One thread may use it at a time, and one process may write
/// the file. Each write is one transaction, on disk when it returns, until `deferCommits`.
class Store {
 public:
  /// Creates or migrates the file. Throws SystemError.
  explicit Store(const std::filesystem::path& path);

  /// The same database and transaction, where `best` and `bests` know only this owner's results.
  /// A job is tuned against that, and so can neither learn of another's nor replace them.
  Store of(const std::string& owner) const;

  /// From now on, writes share a transaction until `commit`. One that fails undoes them all.
  void deferCommits();
  bool hasUncommitted() const;
  void commit();

  /// Returns the job with its number.
  v1::Job addJob(v1::Job job, const v1::KernelSpec& spec);
  void saveJob(const v1::Job& job);
  /// Adds or updates a trial, together with the job that counts it.
  void saveTrial(const v1::Job& job, const v1::Trial& trial);
  /// Saves a job that is done, with the code of each new result that has any. A result becomes its
  /// owner's best for its key and objective if its `best_job_id` is the job's own.
  void saveResults(const v1::Job& job, const std::map<v1::Objective, v1::TunedCode>& code);

  void makeBest(const v1::Job& job, v1::Objective objective);
  /// Deletes the job's code, and returns the objectives for which it no longer holds the best.
  std::vector<v1::Objective> withdrawResults(int64_t jobId);
  /// Returns how many went.
  int deleteTrialsBut(int64_t jobId, const std::set<int>& kept);

  std::optional<v1::Job> job(int64_t id);
  /// Everyone's, where there is no reader.
  std::vector<v1::Job> jobs(const v1::ListJobsRequest& request,
                            const std::optional<Reader>& reader);
  /// Oldest first.
  std::vector<v1::Job> jobsWithMeaning(const std::string& meaning);
  std::vector<v1::Job> unfinishedJobs();
  v1::KernelSpec spec(int64_t jobId);
  /// What its spec's relative paths start from.
  std::string folder(int64_t jobId);
  std::optional<v1::TunedCode> code(int64_t jobId, v1::Objective objective);

  /// In order of number, those that have not finished included.
  std::vector<v1::Trial> allTrials(int64_t jobId);
  std::vector<v1::Trial> finishedTrials(int64_t jobId, int afterNumber, int limit);

  // These give each job as `answerFor` the objective does.
  std::optional<v1::Job> best(const v1::KernelKey& key, const std::string& machineClass,
                              v1::Objective objective);
  std::vector<v1::Job> bests(const std::string& meaning, v1::Objective objective);
  /// Of the same owner, key and machine class.
  std::optional<v1::Job> bestLike(const v1::Job& job, v1::Objective objective) const;
  /// Whoever first had a result for a key comes first, and keeps that place.
  std::vector<v1::Job> everyonesBests(const std::string& meaning, v1::Objective objective);

  void saveRoof(const std::string& machineClass, const v1::Roof& roof);
  std::map<int, v1::Roof> roofsByThreads(const std::string& machineClass);

  // In programs.cc.
  /// Returns its number. One that has none is added, and its owner keeps only so many.
  int64_t saveProgram(v1::ProgramRecord record, int mostOfOwner);
  void deleteProgram(int64_t id);
  std::optional<v1::ProgramRecord> program(int64_t id);
  /// The reader's own, or everyone's where there is none.
  std::vector<v1::ProgramRecord> programs(const v1::ListJobsRequest& request,
                                          const std::optional<Reader>& reader);

  void addToken(const v1::Token& token, const std::string& hash);
  /// What was granted to it goes too.
  void deleteToken(const v1::Token& token);
  std::map<std::string, v1::Token> tokensByHash();
  bool hasToken(const std::string& hash);
  /// Whose the name's last revoked token was.
  std::string formerUser(const std::string& name);
  int64_t countJobsOf(const std::string& owner);

  void addGrant(const std::string& owner, const v1::Grant& grant);
  /// One for all jobs takes those for single ones with it. False where there was none.
  bool deleteGrant(const std::string& owner, const v1::Grant& grant);
  /// By itself, or as one of all its owner's.
  bool isGranted(const std::string& owner, const v1::Grant& grant);
  std::vector<v1::Grant> grantsOf(const std::string& owner, bool withOthersSingleJobs);

  /// Another connection, which only reads, and sees only what is committed. Another thread may use
  /// it beside this one if that `hasWriteAheadLog`.
  Store reader() const;
  /// For a reader: all of `reading` sees one state of the database.
  void inSnapshot(const std::function<void()>& reading);

  /// Writes what is committed to a new file, through a connection of its own. Another thread may
  /// use the store meanwhile if it `hasWriteAheadLog`.
  void copyTo(const std::string& path) const;
  bool hasWriteAheadLog() const { return hasWriteAheadLog_; }
  const std::filesystem::path& path() const { return path_; }

 private:
  struct Writing;

  void write(const std::function<void()>& statements);
  [[noreturn]] void abandon(const std::exception& cause);
  void updateJob(const v1::Job& job);
  void catalogue(const v1::Job& job);
  void catalogueMigratedJobs();

  std::filesystem::path path_;
  std::shared_ptr<SQLite::Database> database_;
  std::shared_ptr<Writing> writing_;
  bool hasWriteAheadLog_ = false;
  std::string owner_;
};

}  // namespace tunectl::db
