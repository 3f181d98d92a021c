#pragma once

#include <filesystem>
#include <optional>

#include "client/lookup.h"
#include "proto/build.pb.h"

namespace tunectl::client {

/// tunectl.lock: results with their C, for builds that have no server.
class LockFile {
 public:
  static constexpr const char* kName = "tunectl.lock";

  /// Empty where there is no such file yet. Throws InputError.
  explicit LockFile(const std::filesystem::path& path);

  /// The one that `--lock` names, or else the nearest above the file, or above the working folder
  /// if there is no file. One that a stranger owns is passed over, since it holds code.
  static std::optional<LockFile> find(const Arguments& arguments);

  const std::filesystem::path& path() const { return path_; }
  std::vector<v1::Lock::Entry>& entries() { return entries_; }

  /// A path as entries have it, and the way back to one for this working folder.
  std::string entryPath(const std::filesystem::path& path) const;
  std::string localPath(const std::string& entryPath) const;

  bool lists(const std::string& file) const;

  struct Answer {
    StoredResults found;
    std::vector<std::string> stale;       ///< Functions that the lock has, but not as they now are.
    std::vector<std::string> passedOver;  ///< The keys that it has for them as they are.
  };
  /// Any machine class will do, but the wanted one is preferred.
  Answer answer(const Arguments& arguments, const KernelFile& file) const;

  /// Sorts the entries. Leaves the file alone if it would not change.
  void save();

 private:
  std::filesystem::path path_;
  std::vector<v1::Lock::Entry> entries_;
};

/// All but the file and the options.
v1::Lock::Entry entryOf(const v1::Job& job, const v1::SpliceRequest::Function& function);
v1::SpliceRequest::Function functionOf(const v1::Lock::Entry& entry);

}  // namespace tunectl::client
