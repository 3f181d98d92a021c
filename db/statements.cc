#include "db/statements.h"

#include <sstream>

namespace tunectl::db {

PageQuery::PageQuery(const std::string& select, std::string idColumn,
                     const v1::ListJobsRequest& request)
    : sql_(fmt::format("{} WHERE {} < ?", select, idColumn)),
      idColumn_(std::move(idColumn)),
      before_(request.before_id() > 0 ? request.before_id() : INT64_MAX),
      limit_(request.limit()) {
  constexpr size_t kMostWords = 32;
  std::istringstream search(request.search());
  for (std::string word; search >> word;) {
    if (texts_.size() == kMostWords)
      throw InputError(fmt::format("a search takes up to {} words", kMostWords));
    require("instr(words, lower(?))", {word});
  }
}

void PageQuery::require(const std::string& condition, const std::vector<std::string>& texts) {
  sql_ += fmt::format(" AND ({})", condition);
  texts_.insert(texts_.end(), texts.begin(), texts.end());
}

SQLite::Statement PageQuery::statement(SQLite::Database& database) const {
  SQLite::Statement query(database, fmt::format("{} ORDER BY {} DESC LIMIT ?", sql_, idColumn_));
  int index = 0;
  query.bind(++index, before_);
  for (const std::string& text : texts_) query.bind(++index, text);
  query.bind(++index, limit_);
  return query;
}

}  // namespace tunectl::db
