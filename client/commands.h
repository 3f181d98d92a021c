#pragma once

#include "client/arguments.h"

namespace tunectl::client {

enum class Exit { Done = 0, Failed = 1, BadInput = 2, NoResult = 3, Interrupted = 130 };

// In commands/, a file for each command. They throw what they cannot mend, and main reports it.
Exit addToken(const Arguments& arguments);
Exit analyze(const Arguments& arguments);
Exit apply(const Arguments& arguments);
Exit backup(const Arguments& arguments);
Exit best(const Arguments& arguments);
Exit build(const Arguments& arguments);
Exit cancel(const Arguments& arguments);
Exit candidates(const Arguments& arguments);
Exit compare(const Arguments& arguments);
Exit dashboard(const Arguments& arguments);
Exit doctor(const Arguments& arguments);
Exit exportJob(const Arguments& arguments);
Exit forget(const Arguments& arguments);
Exit importResults(const Arguments& arguments);
Exit intercepted(const Arguments& arguments);  ///< In intercept/. Only builds run it.
Exit jobs(const Arguments& arguments);
Exit launch(const Arguments& arguments);
Exit listTokens(const Arguments& arguments);
Exit lock(const Arguments& arguments);
Exit optimize(const Arguments& arguments);
Exit profile(const Arguments& arguments);
Exit prune(const Arguments& arguments);
Exit report(const Arguments& arguments);
Exit resume(const Arguments& arguments);
Exit revokeToken(const Arguments& arguments);
Exit share(const Arguments& arguments);
Exit show(const Arguments& arguments);
Exit startWorkers(const Arguments& arguments);
Exit submit(const Arguments& arguments);
Exit untune(const Arguments& arguments);
Exit watch(const Arguments& arguments);
Exit workers(const Arguments& arguments);
Exit xfor(const Arguments& arguments);

}  // namespace tunectl::client
