#pragma once

#include "server/caller.h"
#include "server/ledger.h"

namespace tunectl::server {

/// Gives or withdraws a grant, and returns `grantsOf` the caller. Throws InputError.
v1::GrantList share(Ledger& ledger, const Caller& caller, const v1::ShareRequest& request);

/// An admin, who may share any one job, also gets everyone's grants of single jobs.
v1::GrantList grantsOf(Ledger& ledger, const Caller& caller);

}  // namespace tunectl::server
