#pragma once

// The records of `tunectl optimize`. Each is its owner's alone, but admins see all. One that is
// running lives as long as its client's session, and is then given as lost.

#include "server/service.h"

namespace tunectl::server {

/// Returns its number. Its owner's oldest go, beyond a limit.
int64_t saveProgram(const Service& service, const Caller& caller, v1::ProgramRecord record);

/// Throws the same InputError for one that the caller may not see as for one that there is not.
v1::ProgramRecord visibleProgram(const Service& service, const Caller& caller, int64_t id);

/// Newest first. The search is in their folders, runs and submitters.
std::vector<v1::ProgramRecord> listPrograms(const Service& service, const Caller& caller,
                                            const v1::ListJobsRequest& request);

/// Removes those that ended so long ago, and returns how many.
int64_t prunePrograms(const Service& service, double olderThanSeconds);

}  // namespace tunectl::server
