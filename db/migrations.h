#pragma once

namespace SQLite {
class Database;
}

namespace tunectl::db {

/// Brings an empty or older database to this release's schema, in one transaction. Throws
/// SystemError, having changed nothing, for a newer database or another program's.
void migrate(SQLite::Database& database);

}  // namespace tunectl::db
