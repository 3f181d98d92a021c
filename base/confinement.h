#pragma once

// Landlock and seccomp, for processes that handle code which someone else wrote. Each call binds
// the calling thread and all that it starts, for good, so it must come before any other thread.

#include <optional>
#include <string>
#include <vector>

namespace tunectl {

/// Why this kernel cannot confine a process; nothing if it can.
std::optional<std::string> obstacleToConfinement();

/// Leaves the toolchain and these folders to read, and nothing to write. A system call that reaches
/// for the network or another process raises SIGSYS. Throws SystemError.
/// `withGpu` also opens NVIDIA's device files, and what their driver needs to start.
void confineToComputing(const std::vector<std::string>& readable, bool withGpu = false);

/// The same, but it may start and stop programs, and write in `scratch` unless that is empty.
void confineToBuilding(const std::vector<std::string>& readable, const std::string& scratch,
                       bool withGpu = false);

/// For a child of such a process with a GPU: takes back the files that only the driver needs.
void confineFilesToBuilding(const std::vector<std::string>& readable, const std::string& scratch);

/// For a call that raised SIGSYS, as in "opens a socket". Safe in a signal handler.
const char* describeForbiddenCall(int number);

}  // namespace tunectl
