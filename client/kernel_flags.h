#pragma once

#include <string>
#include <vector>

#include "client/arguments.h"
#include "proto/engine.pb.h"

namespace tunectl::client {

/// Throws InputError for a value that a message's string field could not hold.
void checkUtf8(const std::string& flag, const std::string& value);

/// Throws InputError for a malformed or repeated `--size`.
std::vector<v1::Size> parseSizes(const KernelFlags& flags);

/// The value of `--cc`, split into words as a shell would. Throws InputError.
std::vector<std::string> compilerWords(const std::string& command);

/// Throws InputError for a malformed flag.
v1::InspectRequest inspectRequest(const std::string& file, const KernelFlags& flags);

/// A word as a POSIX shell must be given it.
std::string shellWord(const std::string& word);

/// `tunectl COMMAND FILE` and the kernel's flags, to paste into a shell.
std::string commandLine(const std::string& command, const std::string& file,
                        const KernelFlags& flags);

/// The same flags, for just one of their functions.
KernelFlags forFunction(KernelFlags flags, const std::string& function);

inline v1::Target targetOf(const KernelFlags& flags) {
  return flags.target == "cuda" ? v1::TARGET_CUDA : v1::TARGET_CPU;
}

}  // namespace tunectl::client
