#pragma once

// What the client, the worker and the runner all read from a user's command.

#include <string>

#include "proto/kernel.pb.h"

namespace tunectl {

/// For a file whose command is not known. It gets OpenMP where the kernel has a use for that.
v1::UserCompiler defaultCompiler();
bool isDefault(const v1::UserCompiler& compiler);

/// Its words, with spaces between.
std::string toString(const v1::UserCompiler& compiler);

/// Whether the file is known to be built without OpenMP.
bool lacksOpenMp(const v1::UserCompiler& compiler, const v1::Source& source);

/// Whether it is known to be built without optimisation, where a tuned file keeps its original
/// loops.
bool lacksOptimisation(const v1::UserCompiler& compiler, const v1::Source& source);

/// Those that decide what the user's own file means, whatever C stands for it.
const google::protobuf::RepeatedPtrField<std::string>& flagsAsGiven(const v1::Source& source);
const std::string& textAsWritten(const v1::Source& source);

/// Whether a flag only shapes code. Such a flag names no file, program or plug-in.
bool isPlainFlag(const std::string& flag);

}  // namespace tunectl
