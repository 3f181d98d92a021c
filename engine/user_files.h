#pragma once

// Reading what the user names on the command line. Each function throws InputError.

#include <string>
#include <vector>

#include "compiler/frontend/gather.h"
#include "compiler/splice/tuned_file.h"
#include "proto/engine.pb.h"

namespace tunectl::engine {

splice::TunedFile readUserFile(const std::string& path);

/// The flags of the command that compiles the file, then the user's own.
std::vector<std::string> flagsFor(const v1::InspectRequest& request);

/// The file without its tuning, and the headers that it needs.
frontend::Gathered gatherUserSource(const std::string& path, const std::vector<std::string>& flags);

}  // namespace tunectl::engine
