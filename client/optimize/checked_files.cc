#include "client/optimize/checked_files.h"

#include <fmt/core.h>

#include "client/output.h"

namespace tunectl::client {

std::optional<FileMoment> lastChangeBehind(const std::string& name) {
  std::error_code absent;
  return lastChangeOf(std::filesystem::canonical(name, absent));
}

CheckedFiles::CheckedFiles(std::vector<std::string> names)
    : names_(std::move(names)), kept_(names_.size()) {
  keep();
}

CheckedFiles::~CheckedFiles() {
  for (size_t k = 0; k < names_.size(); ++k) {
    if (!kept_[k] || lastChangeBehind(names_[k]) == kept_[k]) continue;
    std::error_code error;
    std::filesystem::create_directories(std::filesystem::path(names_[k]).parent_path(), error);
    std::filesystem::copy_file(copyOf(k), names_[k],
                               std::filesystem::copy_options::overwrite_existing, error);
    if (error) {
      printWarning(fmt::format("run the program again, since {} could not be put back: {}",
                               names_[k], error.message()));
    }
  }
}

void CheckedFiles::keep() {
  for (size_t k = 0; k < names_.size(); ++k) {
    kept_[k].reset();  // Half a copy is not to be put back.
    const std::optional<FileMoment> changed = lastChangeBehind(names_[k]);
    if (!changed) continue;
    std::filesystem::remove(copyOf(k));
    std::filesystem::copy_file(names_[k], copyOf(k));
    kept_[k] = changed;
  }
}

}  // namespace tunectl::client
