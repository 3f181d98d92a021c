#pragma once

#include "client/lock/best_file.h"

namespace tunectl::client {

/// Writes what `--depfile` names, if anything: the rule by which a build runs `best` after whatever
/// generates one of its inputs, and again when one changes. `error` is why `best` found nothing.
void writeDepfile(const Arguments& arguments, const BestFile& best, const std::string& error = "");

/// A path as a Makefile's rule has it.
std::string makeWord(const std::string& path);

}  // namespace tunectl::client
