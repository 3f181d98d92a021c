#pragma once

// Who may see which job. Each is for use inside an action of the ledger.

#include "db/store.h"
#include "server/caller.h"

namespace tunectl::server {

/// Nothing for an admin, who sees all.
std::optional<db::Reader> readerOf(const Caller& caller);

bool maySee(db::Store& store, const Caller& caller, const v1::Job& job);

/// Throws the same InputError for a job that the caller may not see as for one that there is not.
v1::Job visibleJob(db::Store& store, const Caller& caller, int64_t id);

/// The same, and throws Denied for a job that is only shared with the caller.
v1::Job changeableJob(db::Store& store, const Caller& caller, int64_t id);

/// A visible job, which names no other that the caller may not see.
v1::Job shownTo(db::Store& store, const Caller& caller, v1::Job job);

/// Answers ListResults, as proto/service.proto describes it.
v1::JobList resultsFor(db::Store& store, const Caller& caller,
                       const v1::ListResultsRequest& request);

}  // namespace tunectl::server
