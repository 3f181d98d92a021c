#include "base/program_stamp.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "base/host.h"

namespace tunectl {
namespace {

std::filesystem::path locate(const std::string& program) {
  if (program.find('/') != std::string::npos) return program;
  std::istringstream folders(environmentVariable("PATH"));
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::filesystem::path path = std::filesystem::path(folder) / program;
    if (access(path.c_str(), X_OK) == 0) return path;
  }
  return {};
}

}  // namespace

std::string programStamp(const std::string& program) {
  struct stat status{};
  stat(locate(program).c_str(), &status);
  std::string boot;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  return fmt::format("{} {} {}.{} {} {:?}", status.st_ino, status.st_size, status.st_ctim.tv_sec,
                     status.st_ctim.tv_nsec, boot, environmentVariable("PATH"));
}

}  // namespace tunectl
