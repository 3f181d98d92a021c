#pragma once

#include <optional>

namespace SQLite {
class Database;
}

namespace tunectl::db {

/// Brings an empty or older database to this release's schema, in one transaction. Throws
/// SystemError, having changed nothing, for a newer database or another program's. Naming a schema
/// stops there.
void migrate(SQLite::Database& database, std::optional<int> schema = std::nullopt);

}  // namespace tunectl::db
