#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace tunectl::meter {

/// The least limit on memory of this process's control group and those above it, in either version.
std::optional<int64_t> memoryOfControlGroup(
    const std::filesystem::path& membership = "/proc/self/cgroup",
    const std::filesystem::path& mounts = "/sys/fs/cgroup");

}  // namespace tunectl::meter
