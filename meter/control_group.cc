#include "meter/control_group.h"

#include <algorithm>
#include <fstream>
#include <string>
#include <vector>

#include "base/pattern.h"

namespace tunectl::meter {

namespace fs = std::filesystem;

std::optional<int64_t> memoryOfControlGroup(const fs::path& membership, const fs::path& mounts) {
  std::optional<int64_t> least;
  const auto heed = [&](const fs::path& file) {
    int64_t bytes = 0;  // Version 2 writes "max" for no limit, and version 1 a huge number.
    if (std::ifstream(file) >> bytes) least = std::min(least.value_or(bytes), bytes);
  };
  const Pattern entry(R"(\d+:(|(?:[^:]*,)?memory(?:,[^:]*)?):/(.*))");
  std::ifstream lines(membership);
  for (std::string line; std::getline(lines, line);) {
    const std::vector<std::string> match = entry.groupsOf(line);
    if (match.empty()) continue;
    // A container may see only its own group, as the top one, and still be told the whole path.
    for (fs::path group = match[2];; group = group.parent_path()) {
      if (match[1].empty()) {
        heed(mounts / group / "memory.max");
        heed(mounts / group / "memory.high");  // Past this it is throttled, which spoils times.
      } else {
        heed(mounts / match[1] / group / "memory.limit_in_bytes");
      }
      if (!group.has_relative_path()) break;
    }
  }
  return least;
}

}  // namespace tunectl::meter
