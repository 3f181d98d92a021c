#pragma once

#include <filesystem>
#include <optional>

#include "base/process.h"

namespace tunectl {

/// The folder in which the self-contained archive keeps its libraries and headers, if this program
/// runs from one. packaging/archive/assemble lays it out.
inline const std::optional<std::filesystem::path>& bundleFolder() {
  static const auto folder = []() -> std::optional<std::filesystem::path> {
    // What runs is either programs/NAME or glibc/ld.so.
    auto above = std::filesystem::path(siblingProgram("tunectl")).parent_path().parent_path();
    if (above.filename() != "tunectl-bundle") return std::nullopt;
    return above;
  }();
  return folder;
}

}  // namespace tunectl
