#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"

namespace tunectl::meter {

/// A metric cannot be had here. `what()` says why.
class Unmeasurable : public SystemError {
 public:
  Unmeasurable(const std::string& reason, std::string remedy)
      : SystemError(reason), remedy_(std::move(remedy)) {}
  const std::string& remedy() const { return remedy_; }

 private:
  std::string remedy_;
};

struct Cpu {
  enum class Maker { Intel, Amd, Arm, Other };
  Maker maker = Maker::Other;
  int family = 0;  ///< On x86, as is the next.
  int model = 0;
  bool isVirtual = false;
};

/// The kernel's description of the machine.
class Sysfs {
 public:
  /// `$TUNECTL_SYSFS`, for a container that mounts it elsewhere, or else /sys.
  Sysfs();
  explicit Sysfs(std::filesystem::path root) : root_(std::move(root)) {}

  std::filesystem::path path(const std::filesystem::path& name) const { return root_ / name; }

  /// A file's first line; nothing where it is absent or cannot be read.
  std::optional<std::string> line(const std::filesystem::path& name) const;

  /// The names in a folder that match a regular expression, sorted.
  std::vector<std::string> entries(const std::filesystem::path& folder,
                                   const std::string& pattern) const;

  Cpu cpu() const;

 private:
  std::filesystem::path root_;
};

/// From a list such as `0-3,8`.
std::vector<int> parseCpuList(const std::string& list);

}  // namespace tunectl::meter
