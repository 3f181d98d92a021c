#pragma once

#include "client/arguments.h"

namespace tunectl::client {

enum class Exit { Done = 0, Failed = 1, BadInput = 2, NoResult = 3, Interrupted = 130 };

// One file each, in commands/. They throw what they cannot mend, and main reports it.
Exit analyze(const Arguments& arguments);
Exit apply(const Arguments& arguments);
Exit best(const Arguments& arguments);
Exit cancel(const Arguments& arguments);
Exit candidates(const Arguments& arguments);
Exit compare(const Arguments& arguments);
Exit doctor(const Arguments& arguments);
Exit exportJob(const Arguments& arguments);
Exit jobs(const Arguments& arguments);
Exit profile(const Arguments& arguments);
Exit show(const Arguments& arguments);
Exit submit(const Arguments& arguments);
Exit untune(const Arguments& arguments);
Exit watch(const Arguments& arguments);
Exit workers(const Arguments& arguments);
Exit xfor(const Arguments& arguments);

}  // namespace tunectl::client
