#include "db/store.h"

#include <SQLiteCpp/SQLiteCpp.h>
#include <fmt/format.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include "base/descriptor.h"
#include "db/migrations.h"
#include "db/owners.h"
#include "db/statements.h"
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

}  // namespace

struct Store::Writing {
  std::unique_ptr<SQLite::Statement> updateJob;
  std::unique_ptr<SQLite::Statement> saveTrial;
  bool defersCommits = false;
  bool hasUncommitted = false;
  int writesUnderWay = 0;
};

Store::Store(const std::filesystem::path& path)
    : path_(std::filesystem::absolute(path)), writing_(std::make_shared<Writing>()) {
  try {
    database_ = std::make_shared<SQLite::Database>(path_.string(),
                                                   SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE);
    database_->setBusyTimeout(10'000);  // For someone who is reading the file with another tool.
    migrate(*database_);
    hasWriteAheadLog_ = isOnLocalDisk(path);
    database_->exec(hasWriteAheadLog_ ? "PRAGMA journal_mode = WAL"
                                      : "PRAGMA journal_mode = DELETE");
    database_->exec("PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON");
    catalogueMigratedJobs();
  } catch (const std::runtime_error& error) {
    throw SystemError(fmt::format("cannot open the database {}: {}", path.string(), error.what()));
  }
}

Store Store::of(const std::string& owner) const {
  Store view = *this;
  view.owner_ = owner;
  return view;
}

Store Store::reader() const {
  Store other = *this;
  other.database_ =
      std::make_shared<SQLite::Database>(path_.string(), SQLite::OPEN_READONLY, 10'000);
  other.writing_ = std::make_shared<Writing>();
  return other;
}

void Store::inSnapshot(const std::function<void()>& reading) {
  const SQLite::Transaction snapshot(*database_);
  reading();
}

void Store::deferCommits() { writing_->defersCommits = true; }

bool Store::hasUncommitted() const { return writing_->hasUncommitted; }

void Store::catalogueMigratedJobs() {
  auto missing = recordsOf<v1::Job>(prepare(
      *database_,
      "SELECT record FROM jobs WHERE id > (SELECT coalesce(max(job_id), 0) FROM catalogue)"));
  if (missing.empty()) return;
  write([&] {
    for (v1::Job& job : missing) {
      if (job.owner().empty()) job.set_owner(formerOwnerOf(job));
      saveJob(job);
      for (const auto& spec : recordsOf<v1::KernelSpec>(
               prepare(*database_, "SELECT record FROM specs WHERE job_id = ?", job.id()))) {
        prepare(*database_, "INSERT OR REPLACE INTO folders VALUES (?, ?)", job.id(),
                spec.source().directory())
            .exec();
      }
      prepare(*database_, "UPDATE bests SET owner = ? WHERE job_id = ?", job.owner(), job.id())
          .exec();
    }
    separateBests(*this, std::move(missing));
  });
}

void Store::write(const std::function<void()>& statements) {
  try {
    if (!std::exchange(writing_->hasUncommitted, true)) database_->exec("BEGIN IMMEDIATE");
    ++writing_->writesUnderWay;
    statements();
  } catch (const SQLite::Exception& error) {
    abandon(error);
  }
  if (--writing_->writesUnderWay == 0 && !writing_->defersCommits) commit();
}

void Store::commit() {
  try {
    if (std::exchange(writing_->hasUncommitted, false)) database_->exec("COMMIT");
  } catch (const SQLite::Exception& error) {
    abandon(error);
  }
}

void Store::abandon(const std::exception& cause) {
  database_->tryExec("ROLLBACK");  // After some errors, SQLite has already.
  writing_->hasUncommitted = false;
  writing_->writesUnderWay = 0;
  throw SystemError(fmt::format("cannot write to {}: {}", path_.string(), cause.what()));
}

v1::Job Store::addJob(v1::Job job, const v1::KernelSpec& spec) {
  write([&] {
    database_->exec("INSERT INTO jobs (state, record) VALUES ('', x'')");
    job.set_id(database_->getLastInsertRowid());
    saveJob(job);
    prepare(*database_, "INSERT INTO specs VALUES (?, ?)", job.id(), spec).exec();
    prepare(*database_, "INSERT INTO folders VALUES (?, ?)", job.id(), spec.source().directory())
        .exec();
  });
  return job;
}

void Store::updateJob(const v1::Job& job) {
  execute(writing_->updateJob, *database_, "UPDATE jobs SET state = ?, record = ? WHERE id = ?",
          nameOf(job.state()), job, job.id());
}

void Store::catalogue(const v1::Job& job) {
  const std::string words =
      fmt::format("{} {} {} {} {}", job.file(), variantOf(job.key()), job.machine().machine_class(),
                  nameOf(job.state()), job.submitter());
  prepare(*database_, "INSERT OR REPLACE INTO catalogue VALUES (?, ?, lower(?), ?)", job.id(),
          job.key().meaning(), words, job.owner())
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
    execute(writing_->saveTrial, *database_,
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
    prepare(*database_,
            "INSERT INTO bests VALUES (?1, ?2, ?3, ?4, ?5, ?6, "
            "(SELECT coalesce(max(arrival), 0) + 1 FROM bests WHERE meaning = ?1)) "
            "ON CONFLICT DO UPDATE SET job_id = ?6",
            job.key().meaning(), nameOf(objective), variantOf(job.key()),
            job.machine().machine_class(), job.owner(), job.id())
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

std::vector<v1::Job> Store::jobs(const v1::ListJobsRequest& request,
                                 const std::optional<Reader>& reader) {
  PageQuery query("SELECT record FROM catalogue AS c CROSS JOIN jobs ON id = c.job_id", "c.job_id",
                  request);
  if (request.only_bests()) query.require("c.job_id IN (SELECT job_id FROM bests)");
  if (reader) {
    query.require(
        "c.owner = ? OR EXISTS (SELECT 1 FROM grants AS g "
        "WHERE reader = ? AND g.owner = c.owner AND g.job_id IN (0, c.job_id))",
        {reader->user, reader->name});
  }
  return recordsOf<v1::Job>(query.statement(*database_));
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

std::string Store::folder(int64_t jobId) {
  SQLite::Statement query = prepare(*database_, "SELECT path FROM folders WHERE job_id = ?", jobId);
  return query.executeStep() ? query.getColumn(0).getString() : "";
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
              "SELECT record FROM bests JOIN jobs ON id = job_id WHERE meaning = ? "
              "AND objective = ? AND variant = ? AND machine_class = ? AND owner = ?",
              key.meaning(), nameOf(objective), variantOf(key), machineClass, owner_));
  return job ? answerFor(*job, objective) : std::nullopt;
}

std::optional<v1::Job> Store::bestLike(const v1::Job& job, v1::Objective objective) const {
  return of(job.owner()).best(job.key(), job.machine().machine_class(), objective);
}

std::vector<v1::Job> Store::bests(const std::string& meaning, v1::Objective objective) {
  std::vector<v1::Job> jobs = everyonesBests(meaning, objective);
  std::erase_if(jobs, [&](const v1::Job& job) { return job.owner() != owner_; });
  return jobs;
}

std::vector<v1::Job> Store::everyonesBests(const std::string& meaning, v1::Objective objective) {
  std::vector<v1::Job> jobs =
      recordsOf<v1::Job>(prepare(*database_,
                                 "SELECT record FROM bests JOIN jobs ON id = job_id "
                                 "WHERE meaning = ? AND objective = ? ORDER BY arrival, id",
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

void Store::deleteToken(const v1::Token& token) {
  write([&] {
    prepare(*database_, "DELETE FROM tokens WHERE name = ?", token.name()).exec();
    prepare(*database_, "INSERT OR REPLACE INTO former_users VALUES (?, ?)", token.name(),
            token.user())
        .exec();
  });
}

std::map<std::string, v1::Token> Store::tokensByHash() {
  std::map<std::string, v1::Token> tokens;
  SQLite::Statement query(*database_, "SELECT hash, record FROM tokens");
  while (query.executeStep()) {
    v1::Token& token = tokens[query.getColumn(0).getString()];
    token.ParseFromString(query.getColumn(1).getString());
    if (token.user().empty()) token.set_user(token.name());  // From before schema 5.
  }
  return tokens;
}

bool Store::hasToken(const std::string& hash) {
  return prepare(*database_, "SELECT 1 FROM tokens WHERE hash = ?", hash).executeStep();
}

std::string Store::formerUser(const std::string& name) {
  SQLite::Statement query =
      prepare(*database_, "SELECT user FROM former_users WHERE name = ?", name);
  return query.executeStep() ? query.getColumn(0).getString() : name;  // As before schema 5.
}

int64_t Store::countJobsOf(const std::string& owner) {
  SQLite::Statement query =
      prepare(*database_, "SELECT count(*) FROM catalogue WHERE owner = ?", owner);
  query.executeStep();
  return query.getColumn(0).getInt64();
}

void Store::addGrant(const std::string& owner, const v1::Grant& grant) {
  write([&] {
    prepare(*database_, "INSERT OR IGNORE INTO grants VALUES (?, ?, ?)", grant.reader(), owner,
            grant.job_id())
        .exec();
  });
}

bool Store::deleteGrant(const std::string& owner, const v1::Grant& grant) {
  int deleted = 0;
  write([&] {
    deleted = prepare(*database_,
                      "DELETE FROM grants WHERE reader = ? AND owner = ? AND ? IN (0, job_id)",
                      grant.reader(), owner, grant.job_id())
                  .exec();
  });
  return deleted > 0;
}

bool Store::isGranted(const std::string& owner, const v1::Grant& grant) {
  return prepare(*database_,
                 "SELECT 1 FROM grants WHERE reader = ? AND owner = ? AND job_id IN (0, ?)",
                 grant.reader(), owner, grant.job_id())
      .executeStep();
}

std::vector<v1::Grant> Store::grantsOf(const std::string& owner, bool withOthersSingleJobs) {
  SQLite::Statement query =
      prepare(*database_,
              "SELECT job_id, reader FROM grants "
              "WHERE owner = ? OR (? AND job_id != 0) ORDER BY job_id, reader",
              owner, static_cast<int>(withOthersSingleJobs));
  std::vector<v1::Grant> grants;
  while (query.executeStep()) {
    grants.emplace_back().set_job_id(query.getColumn(0).getInt64());
    grants.back().set_reader(query.getColumn(1).getString());
  }
  return grants;
}

void Store::copyTo(const std::string& path) const {
  SQLite::Database reader(path_.string(), SQLite::OPEN_READONLY);
  prepare(reader, "VACUUM INTO ?", path).exec();
}

}  // namespace tunectl::db
