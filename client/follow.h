#pragma once

#include <functional>
#include <vector>

#include "client/commands.h"
#include "client/connection.h"
#include "client/progress.h"

namespace tunectl::client {

/// Shows a job's progress until it ends, then why it failed if it did, and returns it.
/// `meanwhile` runs several times a second.
v1::Job follow(Connection& connection, v1::Job job,
               const std::function<void(Progress&)>& meanwhile = {});

/// One job's report, as JSON or in words.
void printReport(const Arguments& arguments, const v1::Job& job);

/// Ends a summary with the command that writes the tuned file, where there is one.
void printNextStep(const Arguments& arguments, const std::vector<v1::Job>& jobs);

/// The status for a command that followed these jobs to their ends.
Exit exitFor(const std::vector<v1::Job>& jobs);

/// ` --server ADDRESS` where the user gave it, for a suggested command.
std::string serverFlag(const Arguments& arguments);

}  // namespace tunectl::client
