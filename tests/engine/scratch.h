#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

#include "base/descriptor.h"
#include "base/files.h"

namespace tunectl {

/// A folder of a test's own, which goes when the test ends.
class Scratch {
 public:
  Scratch() : folder_(std::filesystem::temp_directory_path() / "tunectl-XXXXXX") {
    if (mkdtemp(folder_.data()) == nullptr) throwErrno("cannot make " + folder_);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { std::filesystem::remove_all(folder_); }

  std::string path(const std::string& name = "") const { return folder_ + '/' + name; }

  /// Returns the file's path.
  std::string write(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories(std::filesystem::path(path(name)).parent_path());
    writeFileAtomically(path(name), text);
    return path(name);
  }

 private:
  std::string folder_;
};

}  // namespace tunectl
