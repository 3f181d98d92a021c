#pragma once

#include "client/arguments.h"
#include "proto/kernel.pb.h"

/// What the user asks to be minimised, and under which compiler.
namespace tunectl::client {

v1::Objective objectiveOf(const Arguments& arguments);
v1::Strategy strategyOf(const Arguments& arguments);

/// `--cc`, split into words as a shell would; or else the build's own command, if `-p` gave
/// one; or else the default.
v1::UserCompiler compilerOf(const Arguments& arguments, const std::vector<std::string>& fromBuild);

}  // namespace tunectl::client
