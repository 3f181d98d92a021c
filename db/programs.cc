// The store's records of `tunectl optimize`.

#include "db/statements.h"
#include "db/store.h"

namespace tunectl::db {

int64_t Store::saveProgram(v1::ProgramRecord record, int mostOfOwner) {
  write([&] {
    if (record.id() == 0) {
      prepare(*database_, "INSERT INTO programs (owner, words, record) VALUES (?, lower(?), x'')",
              record.owner(),
              fmt::format("{} {} {}", record.folder(), record.run(), record.submitter()))
          .exec();
      record.set_id(database_->getLastInsertRowid());
      prepare(*database_,
              "DELETE FROM programs WHERE id IN "
              "(SELECT id FROM programs WHERE owner = ? ORDER BY id DESC LIMIT -1 OFFSET ?)",
              record.owner(), mostOfOwner)
          .exec();
    }
    prepare(*database_, "UPDATE programs SET record = ? WHERE id = ?", record, record.id()).exec();
  });
  return record.id();
}

void Store::deleteProgram(int64_t id) {
  write([&] { prepare(*database_, "DELETE FROM programs WHERE id = ?", id).exec(); });
}

std::optional<v1::ProgramRecord> Store::program(int64_t id) {
  return recordOf<v1::ProgramRecord>(
      prepare(*database_, "SELECT record FROM programs WHERE id = ?", id));
}

std::vector<v1::ProgramRecord> Store::programs(const v1::ListJobsRequest& request,
                                               const std::optional<Reader>& reader) {
  PageQuery query("SELECT record FROM programs", "id", request);
  if (reader) query.require("owner = ?", {reader->user});
  return recordsOf<v1::ProgramRecord>(query.statement(*database_));
}

}  // namespace tunectl::db
