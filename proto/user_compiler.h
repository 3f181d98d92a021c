#pragma once

#include "proto/build_command.h"
#include "proto/service.pb.h"

namespace tunectl {

/// Whether one of the worker's rules admits the command. A rule is a compiler's name as it must be
/// written, or `*` for any, followed by a shell pattern for each kind of flag that it may get
/// beside the plain ones.
bool allows(const v1::Worker& worker, const v1::UserCompiler& compiler);

/// Throws InputError, with what the worker does allow, unless it allows this.
void requireAllowed(const v1::Worker& worker, const v1::UserCompiler& compiler);

}  // namespace tunectl
