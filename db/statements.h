#pragma once

// How the store's files bind values to SQL, and read records from it.

#include <SQLiteCpp/SQLiteCpp.h>
#include <fmt/core.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "proto/service.pb.h"

namespace tunectl::db {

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

/// A page of rows, newest first, whose column `words` has each word of the request's search.
class PageQuery {
 public:
  /// Throws InputError for too many words.
  PageQuery(const std::string& select, std::string idColumn, const v1::ListJobsRequest& request);

  /// With a text for each `?`.
  void require(const std::string& condition, const std::vector<std::string>& texts = {});
  SQLite::Statement statement(SQLite::Database& database) const;

 private:
  std::string sql_;
  std::string idColumn_;
  std::vector<std::string> texts_;
  int64_t before_;
  int limit_;
};

}  // namespace tunectl::db
