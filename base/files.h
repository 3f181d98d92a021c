#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace tunectl {

/// Throws SystemError.
std::string readFile(const std::filesystem::path& path);

/// Readers see the old bytes or the new, also after a crash. An existing file keeps its mode, and a
/// symbolic link is followed. A device or pipe is written as it is. Throws SystemError.
void writeFileAtomically(const std::filesystem::path& path, std::string_view bytes);

}  // namespace tunectl
