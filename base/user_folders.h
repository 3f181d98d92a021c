#pragma once

#include <filesystem>

/// tunectl's places under the XDG Base Directory Specification. Each is empty where the user has no
/// home, and need not exist.
namespace tunectl {

std::filesystem::path cacheFolder();
std::filesystem::path configFolder();
std::filesystem::path dataFolder();

}  // namespace tunectl
