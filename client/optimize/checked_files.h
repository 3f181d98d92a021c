#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/launcher/leftovers.h"
#include "client/program/file_times.h"

namespace tunectl::client {

/// Of the file that a name leads to.
std::optional<FileMoment> lastChangeBehind(const std::string& name);

/// The files that `--check` names. However the work ends, they are left as they were last kept, and
/// so never with what a wrong or killed run wrote.
class CheckedFiles {
 public:
  /// Keeps those that are there.
  explicit CheckedFiles(std::vector<std::string> names);
  CheckedFiles(const CheckedFiles&) = delete;
  CheckedFiles& operator=(const CheckedFiles&) = delete;
  ~CheckedFiles();

  void keep();

 private:
  std::filesystem::path copyOf(size_t k) const { return folder_.path() / std::to_string(k); }

  std::vector<std::string> names_;
  SweptFolder folder_;
  std::vector<std::optional<FileMoment>> kept_;
};

}  // namespace tunectl::client
