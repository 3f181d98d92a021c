#pragma once

#include <map>
#include <string>
#include <vector>

namespace tunectl::fortran {

/// Finds the files that define modules, since Flang cannot read gfortran's `.mod` files.
class ModuleSources {
 public:
  /// The first is that of the file that uses them.
  explicit ModuleSources(std::vector<std::string> folders) : folders_(std::move(folders)) {}

  struct Found {
    std::string path;        ///< Empty where there is none.
    bool hasRivals = false;  ///< Another file has other text for it, which the build may use.
  };
  Found find(const std::string& module);

 private:
  void scan(const std::string& folder, int depth);

  std::vector<std::string> folders_;
  std::map<std::string, std::vector<std::string>> files_;  ///< By module, the nearest first.
  std::map<std::string, int> scanned_;                     ///< How deep, by path.
};

bool hasFixedFormName(const std::string& path);

}  // namespace tunectl::fortran
