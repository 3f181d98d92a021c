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

/// Follows each in turn, and prints its summary. Ctrl-C has their leaders confirmed, and a second
/// one ends the process. Returns whether that happened.
bool followOwn(const Arguments& arguments, Connection& connection, std::vector<v1::Job>& jobs);

/// Says how to follow jobs that are left running.
void printDetached(const Arguments& arguments, const std::vector<v1::Job>& jobs);

/// One job's report, as JSON or in words.
void printReport(const Arguments& arguments, const v1::Job& job);

/// Ends a summary with the command that writes the tuned file, where there is one.
void printNextStep(const Arguments& arguments, const std::vector<v1::Job>& jobs);

/// The status for a command that followed these jobs to their ends.
Exit exitFor(const std::vector<v1::Job>& jobs);

/// The flags that the user gave to reach the server, for a suggested command.
std::string serverFlag(const Arguments& arguments);

}  // namespace tunectl::client
