#pragma once

#include <vector>

#include "db/store.h"

namespace tunectl::db {

/// For jobs from before schema 5, where a token's name stood for its user.
std::string formerOwnerOf(const v1::Job& job);

/// Before schema 5, a key had one best among all users. This gives each other owner the best of
/// their own results, and leaves no job naming another's. The jobs are stored, with their owners.
void separateBests(Store& store, std::vector<v1::Job> jobs);

}  // namespace tunectl::db
