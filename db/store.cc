#include "db/store.h"

#include <SQLiteCpp/SQLiteCpp.h>
#include <fmt/format.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include "base/descriptor.h"
#include "db/migrations.h"
#include "proto/records.h"

namespace tunectl::db {
namespace {

/// A write-ahead log needs shared memory, which network file systems do not give.
bool isOnLocalDisk(const std::filesystem::path& path) {
  static const std::set<uint32_t> local = {EXT4_SUPER_MAGIC,  XFS_SUPER_MAGIC,
                                           BTRFS_SUPER_MAGIC, F2FS_SUPER_MAGIC,
                                           TMPFS_MAGIC,       OVERLAYFS_SUPER_MAGIC};
  struct statfs status{};
  if (statfs(path.c_str(), &status) != 0) throwErrno("cannot inspect its file system");
  return local.contains(static_cast<uint32_t>(status.f_type));
}

template <typename Value>
void bindValue(SQLite::Statement& statement, int index, const Value& value) {
  if constexpr (std::is_base_of_v<google::protobuf::MessageLite, Value>) {
    const std::string bytes = value.SerializeAsString();
    statement.bind(index, bytes.data(), static_cast<int>(bytes.size()));
  } else {
    statement.bind(index, value);
  }
}

template <typename Value>
void bindValue(SQLite::Statement& statement, int index, const std::optional<Value>& value) {
  if (value) bindValue(statement, index, *value);  // What is left unbound is NULL.
}

template <typename... Values>
SQLite::Statement prepare(SQLite::Database& database, const char* sql, const Values&... values) {
  SQLite::Statement statement(database, sql);
  [[maybe_unused]] int index = 0;
  (bindValue(statement, ++index, values), ...);
  return statement;
}

/// For what runs with every trial, where compiling the statement would cost more than running it.
template <typename... Values>
void execute(std::unique_ptr<SQLite::Statement>& kept, SQLite::Database& database, const char* sql,
             const Values&... values) {
  if (!kept) kept = std::make_unique<SQLite::Statement>(database, sql);
  kept->tryReset();  // Its result is that of the last run.
  kept->clearBindings();
  int index = 0;
  (bindValue(*kept, ++index, values), ...);
  kept->exec();
}

template <typename Record>
std::vector<Record> recordsOf(SQLite::Statement query) {
  std::vector<Record> records;
  while (query.executeStep()) {
    if (!records.emplace_back().ParseFromString(query.getColumn(0).getString())) {
      throw SystemError("the database holds a damaged " + records.back().GetTypeName());
    }
  }
  return records;
}

template <typename Record>
std::optional<Record> recordOf(SQLite::Statement query) {
  std::vector<Record> records = recordsOf<Record>(std::move(query));
  if (records.empty()) return std::nullopt;
  return std::move(records.front());
}

}  // namespace

Store::Store(const std::filesystem::path& path) : path_(std::filesystem::absolute(path)) {
  try {
    database_ = std::make_unique<SQLite::Database>(path_.string(),
                                                   SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE);
    database_->setBusyTimeout(10'000);  // For someone who is reading the file with another tool.
    migrate(*database_);
    hasWriteAheadLog_ = isOnLocalDisk(path);
    database_->exec(hasWriteAheadLog_ ? "PRAGMA journal_mode = WAL"
                                      : "PRAGMA journal_mode = DELETE");
    database_->exec("PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON");
    const auto missing = recordsOf<v1::Job>(prepare(
        *database_,
        "SELECT record FROM jobs WHERE id > (SELECT coalesce(max(job_id), 0) FROM catalogue)"));
    if (missing.empty()) return;
    write([&] {
      for (const v1::Job& job : missing) catalogue(job);
    });
  } catch (const std::runtime_error& error) {
    throw SystemError(fmt::format("cannot open the database {}: {}", path.string(), error.what()));
  }
}

Store::~Store() = default;

void Store::write(const std::function<void()>& statements) {
  try {
    if (!std::exchange(hasUncommitted_, true)) database_->exec("BEGIN IMMEDIATE");
    ++writesUnderWay_;
    statements();
  } catch (const SQLite::Exception& error) {
    abandon(error);
  }
  if (--writesUnderWay_ == 0 && !defersCommits_) commit();
}

void Store::commit() {
  try {
    if (std::exchange(hasUncommitted_, false)) database_->exec("COMMIT");
  } catch (const SQLite::Exception& error) {
    abandon(error);
  }
}

void Store::abandon(const std::exception& cause) {
  database_->tryExec("ROLLBACK");  // After some errors, SQLite has already.
  hasUncommitted_ = false;
  writesUnderWay_ = 0;
  throw SystemError(fmt::format("cannot write to {}: {}", path_.string(), cause.what()));
}

v1::Job Store::addJob(v1::Job job, const v1::KernelSpec& spec) {
  write([&] {
    database_->exec("INSERT INTO jobs (state, record) VALUES ('', x'')");
    job.set_id(database_->getLastInsertRowid());
    saveJob(job);
    prepare(*database_, "INSERT INTO specs VALUES (?, ?)", job.id(), spec).exec();
  });
  return job;
}

void Store::updateJob(const v1::Job& job) {
  execute(updateJob_, *database_, "UPDATE jobs SET state = ?, record = ? WHERE id = ?",
          nameOf(job.state()), job, job.id());
}

void Store::catalogue(const v1::Job& job) {
  const std::string words =
      fmt::format("{} {} {} {} {}", job.file(), variantOf(job.key()), job.machine().machine_class(),
                  nameOf(job.state()), job.submitter());
  prepare(*database_, "INSERT OR REPLACE INTO catalogue VALUES (?, ?, lower(?))", job.id(),
          job.key().meaning(), words)
      .exec();
}

void Store::saveJob(const v1::Job& job) {
  write([&] {
    updateJob(job);
    catalogue(job);
  });
}

void Store::saveTrial(const v1::Job& job, const v1::Trial& trial) {
  std::optional<std::string> outcome;
  if (trial.outcome() != v1::OUTCOME_UNSPECIFIED) outcome = nameOf(trial.outcome());
  std::optional<double> seconds;
  if (trial.has_measurement()) seconds = trial.measurement().seconds();
  write([&] {
    execute(saveTrial_, *database_,
            "INSERT INTO trials VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT (job_id, number) "
            "DO UPDATE SET outcome = ?4, seconds = ?5, record = ?6",
            job.id(), trial.number(), trial.candidate().recipe(), outcome, seconds, trial);
    updateJob(job);
  });
}

void Store::saveResults(const v1::Job& job, const std::map<v1::Objective, v1::TunedCode>& code) {
  write([&] {
    saveJob(job);
    for (const auto& [objective, record] : code) {
      prepare(*database_, "INSERT OR REPLACE INTO code VALUES (?, ?, ?)", job.id(),
              nameOf(objective), record)
          .exec();
    }
    for (const v1::Objective objective : kObjectives) {
      const std::optional<v1::Job> answer = answerFor(job, objective);
      if (answer && answer->best_job_id() == job.id()) makeBest(job, objective);
      if (answer && isTuned(answer->result())) continue;
      prepare(*database_, "DELETE FROM code WHERE job_id = ? AND objective = ?", job.id(),
              nameOf(objective))
          .exec();
    }
  });
}

void Store::makeBest(const v1::Job& job, v1::Objective objective) {
  write([&] {
    prepare(*database_, "INSERT OR REPLACE INTO bests VALUES (?, ?, ?, ?, ?)", job.key().meaning(),
            nameOf(objective), variantOf(job.key()), job.machine().machine_class(), job.id())
        .exec();
  });
}

std::vector<v1::Objective> Store::withdrawResults(int64_t jobId) {
  std::vector<v1::Objective> vacant;
  write([&] {
    prepare(*database_, "DELETE FROM code WHERE job_id = ?", jobId).exec();
    for (const v1::Objective objective : kObjectives) {
      if (prepare(*database_, "DELETE FROM bests WHERE job_id = ? AND objective = ?", jobId,
                  nameOf(objective))
              .exec() > 0) {
        vacant.push_back(objective);
      }
    }
  });
  return vacant;
}

int Store::deleteTrialsBut(int64_t jobId, const std::set<int>& kept) {
  int deleted = 0;
  write([&] {
    deleted = prepare(*database_,
                      "DELETE FROM trials WHERE job_id = ? "
                      "AND number NOT IN (SELECT value FROM json_each(?))",
                      jobId, fmt::format("[{}]", fmt::join(kept, ",")))
                  .exec();
  });
  return deleted;
}

std::optional<v1::Job> Store::job(int64_t id) {
  return recordOf<v1::Job>(prepare(*database_, "SELECT record FROM jobs WHERE id = ?", id));
}

std::vector<v1::Job> Store::jobs(const v1::ListJobsRequest& request) {
  return recordsOf<v1::Job>(
      prepare(*database_,
              "SELECT record FROM catalogue CROSS JOIN jobs ON id = job_id "
              "WHERE job_id < ? AND instr(words, lower(?)) "
              "AND (NOT ? OR job_id IN (SELECT job_id FROM bests)) ORDER BY job_id DESC LIMIT ?",
              request.before_id() > 0 ? request.before_id() : INT64_MAX, request.search(),
              static_cast<int>(request.only_bests()), request.limit()));
}

std::vector<v1::Job> Store::jobsWithMeaning(const std::string& meaning) {
  return recordsOf<v1::Job>(
      prepare(*database_,
              "SELECT record FROM catalogue JOIN jobs ON id = job_id WHERE meaning = ? ORDER BY id",
              meaning));
}

std::vector<v1::Job> Store::unfinishedJobs() {
  return recordsOf<v1::Job>(prepare(
      *database_, "SELECT record FROM jobs WHERE state IN ('queued', 'running') ORDER BY id"));
}

v1::KernelSpec Store::spec(int64_t jobId) {
  return recordOf<v1::KernelSpec>(
             prepare(*database_, "SELECT record FROM specs WHERE job_id = ?", jobId))
      .value();
}

std::optional<v1::TunedCode> Store::code(int64_t jobId, v1::Objective objective) {
  return recordOf<v1::TunedCode>(
      prepare(*database_, "SELECT record FROM code WHERE job_id = ? AND objective = ?", jobId,
              nameOf(objective)));
}

std::vector<v1::Trial> Store::allTrials(int64_t jobId) {
  return recordsOf<v1::Trial>(
      prepare(*database_, "SELECT record FROM trials WHERE job_id = ? ORDER BY number", jobId));
}

std::vector<v1::Trial> Store::finishedTrials(int64_t jobId, int afterNumber, int limit) {
  return recordsOf<v1::Trial>(prepare(*database_,
                                      "SELECT record FROM trials WHERE job_id = ? AND number > ? "
                                      "AND outcome IS NOT NULL ORDER BY number LIMIT ?",
                                      jobId, afterNumber, limit));
}

std::optional<v1::Job> Store::best(const v1::KernelKey& key, const std::string& machineClass,
                                   v1::Objective objective) {
  const std::optional<v1::Job> job = recordOf<v1::Job>(
      prepare(*database_,
              "SELECT record FROM bests JOIN jobs ON id = job_id "
              "WHERE meaning = ? AND objective = ? AND variant = ? AND machine_class = ?",
              key.meaning(), nameOf(objective), variantOf(key), machineClass));
  return job ? answerFor(*job, objective) : std::nullopt;
}

std::vector<v1::Job> Store::bests(const std::string& meaning, v1::Objective objective) {
  std::vector<v1::Job> jobs =
      recordsOf<v1::Job>(prepare(*database_,
                                 "SELECT record FROM bests JOIN jobs ON id = job_id "
                                 "WHERE meaning = ? AND objective = ? ORDER BY id",
                                 meaning, nameOf(objective)));
  for (v1::Job& job : jobs) job = answerFor(job, objective).value();
  return jobs;
}

void Store::saveRoof(const std::string& machineClass, const v1::Roof& roof) {
  write([&] {
    prepare(*database_, "INSERT OR REPLACE INTO roofs VALUES (?, ?, ?)", machineClass,
            roof.threads(), roof)
        .exec();
  });
}

std::map<int, v1::Roof> Store::roofsByThreads(const std::string& machineClass) {
  std::map<int, v1::Roof> roofs;
  for (const v1::Roof& roof : recordsOf<v1::Roof>(
           prepare(*database_, "SELECT record FROM roofs WHERE machine_class = ?", machineClass))) {
    roofs[roof.threads()] = roof;
  }
  return roofs;
}

void Store::addToken(const v1::Token& token, const std::string& hash) {
  write([&] {
    prepare(*database_, "INSERT INTO tokens VALUES (?, ?, ?)", token.name(), hash, token).exec();
  });
}

void Store::deleteToken(const std::string& name) {
  write([&] { prepare(*database_, "DELETE FROM tokens WHERE name = ?", name).exec(); });
}

std::map<std::string, v1::Token> Store::tokensByHash() {
  std::map<std::string, v1::Token> tokens;
  for (SQLite::Statement query(*database_, "SELECT hash, record FROM tokens"); query.executeStep();)
    tokens[query.getColumn(0).getString()].ParseFromString(query.getColumn(1).getString());
  return tokens;
}

void Store::copyTo(const std::string& path) const {
  SQLite::Database reader(path_.string(), SQLite::OPEN_READONLY);
  prepare(reader, "VACUUM INTO ?", path).exec();
}

}  // namespace tunectl::db
