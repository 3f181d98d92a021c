#include "db/migrations.h"

#include <SQLiteCpp/SQLiteCpp.h>
#include <fmt/core.h>

#include <array>

#include "base/error.h"
#include "base/host.h"

namespace tunectl::db {
namespace {

constexpr int kApplicationId = 0x54756e65;  // "Tune"

/// Schema N is the first N entries. Append only: an entry that was released never changes.
/// Each `record` is a message of proto/service.proto; columns beside it are for looking it up.
constexpr std::array kMigrations = {
    R"(
    CREATE TABLE jobs (
      id INTEGER PRIMARY KEY AUTOINCREMENT,
      state TEXT NOT NULL,
      record BLOB NOT NULL);
    CREATE INDEX unfinished_jobs ON jobs (id) WHERE state IN ('queued', 'running');

    -- Apart from jobs, whose rows are written again with every trial.
    CREATE TABLE specs (
      job_id INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
      record BLOB NOT NULL);

    CREATE TABLE trials (
      job_id INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
      number INTEGER NOT NULL,
      recipe TEXT NOT NULL,
      outcome TEXT,  -- NULL from its proposal until it finishes.
      seconds REAL,
      record BLOB NOT NULL,
      PRIMARY KEY (job_id, number),
      UNIQUE (job_id, recipe));

    CREATE TABLE code (
      job_id INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
      record BLOB NOT NULL);

    CREATE TABLE bests (
      meaning TEXT NOT NULL,
      variant TEXT NOT NULL,
      machine_class TEXT NOT NULL,
      job_id INTEGER NOT NULL REFERENCES jobs,
      PRIMARY KEY (meaning, variant, machine_class)) WITHOUT ROWID;
    )",
    // A job has an answer, and a key a best, for each objective.
    R"(
    ALTER TABLE code RENAME TO old_code;
    CREATE TABLE code (
      job_id INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
      objective TEXT NOT NULL,
      record BLOB NOT NULL,
      PRIMARY KEY (job_id, objective));
    INSERT INTO code SELECT job_id, 'time', record FROM old_code;
    DROP TABLE old_code;

    ALTER TABLE bests RENAME TO old_bests;
    CREATE TABLE bests (
      meaning TEXT NOT NULL,
      objective TEXT NOT NULL,
      variant TEXT NOT NULL,
      machine_class TEXT NOT NULL,
      job_id INTEGER NOT NULL REFERENCES jobs,
      PRIMARY KEY (meaning, objective, variant, machine_class)) WITHOUT ROWID;
    INSERT INTO bests SELECT meaning, 'time', variant, machine_class, job_id FROM old_bests;
    DROP TABLE old_bests;
    )",
    R"(
    CREATE TABLE roofs (
      machine_class TEXT NOT NULL,
      threads INTEGER NOT NULL,
      record BLOB NOT NULL,
      PRIMARY KEY (machine_class, threads)) WITHOUT ROWID;
    )",
    R"(
    CREATE TABLE tokens (
      name TEXT PRIMARY KEY,
      hash TEXT NOT NULL UNIQUE,
      record BLOB NOT NULL);

    -- What jobs are searched by. Opening the database adds the rows that are missing.
    CREATE TABLE catalogue (
      job_id INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
      meaning TEXT NOT NULL,
      words TEXT NOT NULL);
    CREATE INDEX catalogue_by_meaning ON catalogue (meaning);
    CREATE INDEX bests_by_job ON bests (job_id);
    )",
    // A job has an owner, and a key a best for each. db/owners.cc fills in what SQL cannot read.
    R"(
    DROP TABLE catalogue;
    CREATE TABLE catalogue (
      job_id INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
      meaning TEXT NOT NULL,
      words TEXT NOT NULL,
      owner TEXT NOT NULL);
    CREATE INDEX catalogue_by_meaning ON catalogue (meaning);

    ALTER TABLE bests RENAME TO old_bests;
    CREATE TABLE bests (
      meaning TEXT NOT NULL,
      objective TEXT NOT NULL,
      variant TEXT NOT NULL,
      machine_class TEXT NOT NULL,
      owner TEXT NOT NULL,
      job_id INTEGER NOT NULL REFERENCES jobs,
      arrival INTEGER NOT NULL,  -- The order in which a meaning's rows were first made.
      PRIMARY KEY (meaning, objective, variant, machine_class, owner)) WITHOUT ROWID;
    INSERT INTO bests SELECT meaning, objective, variant, machine_class, '', job_id, 0 FROM old_bests;
    DROP TABLE old_bests;
    CREATE INDEX bests_by_job ON bests (job_id);

    CREATE TABLE grants (
      reader TEXT NOT NULL REFERENCES tokens ON DELETE CASCADE,
      owner TEXT NOT NULL,
      job_id INTEGER NOT NULL,  -- 0 for all of the owner's.
      PRIMARY KEY (reader, owner, job_id)) WITHOUT ROWID;

    -- Where each job was submitted from, for lists, which cannot afford to read its spec.
    CREATE TABLE folders (
      job_id INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
      path TEXT NOT NULL);

    -- Whose the last revoked token of each name was.
    CREATE TABLE former_users (
      name TEXT PRIMARY KEY,
      user TEXT NOT NULL) WITHOUT ROWID;
    )",
    R"(
    -- Each run of `tunectl optimize`.
    CREATE TABLE programs (
      id INTEGER PRIMARY KEY AUTOINCREMENT,
      owner TEXT NOT NULL,
      words TEXT NOT NULL,
      record BLOB NOT NULL);
    CREATE INDEX programs_by_owner ON programs (owner);
    )",
};

}  // namespace

void migrate(SQLite::Database& database, std::optional<int> schema) {
  const int latest = schema.value_or(kMigrations.size());
  const int current = database.execAndGet("PRAGMA user_version").getInt();
  const bool empty = database.execAndGet("SELECT count(*) FROM sqlite_schema").getInt() == 0;
  if (!empty && database.execAndGet("PRAGMA application_id").getInt() != kApplicationId) {
    throw SystemError("it belongs to another program");
  }
  if (current > latest) {
    throw SystemError(
        fmt::format("a newer release wrote it: its schema is {}, and tunectl {} knows up to {}; "
                    "upgrade tunectl",
                    current, version(), latest));
  }
  if (current == latest) return;

  SQLite::Transaction transaction(database);
  for (int next = current; next < latest; ++next) database.exec(kMigrations.at(next));
  database.exec(
      fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", kApplicationId, latest));
  transaction.commit();
}

}  // namespace tunectl::db
