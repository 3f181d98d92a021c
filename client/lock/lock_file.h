#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "client/lock/lock_text.h"
#include "client/lookup.h"

namespace tunectl::client {

/// tunectl.lock: results with their C, for builds that have no server.
class LockFile {
 public:
  static constexpr const char* kName = "tunectl.lock";

  /// Empty where there is no such file yet. Throws InputError.
  explicit LockFile(const std::filesystem::path& path);

  /// The one that `--lock` names, or else the nearest above the file, or above the working folder
  /// if there is no file. One that a stranger owns is passed over, since it holds code.
  static std::optional<std::filesystem::path> find(const Arguments& arguments);

  const std::filesystem::path& path() const { return path_; }
  /// With their C, which is slow to read. `lists` and `answer` do not see changes to them.
  std::vector<v1::Lock::Entry>& entries();

  /// A path as entries have it, and the way back to one for this working folder.
  std::string entryPath(const std::filesystem::path& path) const;
  std::string localPath(const std::string& entryPath) const;

  bool lists(const std::string& file) const;
  /// False where it cannot, as is known without parsing the file: it is not listed, and has the
  /// name of no entry's function.
  bool mayServe(const std::string& file) const;
  /// Whether it is Fortran, and has the name of a procedure that some entry has inlined.
  bool mayHaveInlined(const std::string& file) const;
  /// Those of the file's entries, as KernelFlags has them.
  std::vector<std::pair<std::string, std::string>> calleesOf(const std::string& file) const;
  /// The results that an earlier release locked for the file, without their C.
  std::vector<v1::Job> outdatedJobs(const std::string& file) const;

  struct Answer {
    StoredResults found;
    std::vector<std::string> stale;       ///< Functions that the lock has, but not as they now are.
    std::vector<std::string> passedOver;  ///< The keys that it has for them as they are.
  };
  /// Any machine class will do, but the wanted one is preferred. Throws InputError for an entry
  /// that a merge has mixed.
  Answer answer(const Arguments& arguments, const KernelFile& file) const;

  /// With their C, under whatever name leads to the file. Throws as the last does.
  std::vector<v1::Lock::Entry> entriesOf(const std::filesystem::path& file) const;

  /// In place of an entry that answers the same question, whatever the code then was.
  void put(v1::Lock::Entry fresh);
  /// Sorts the entries. Leaves the file alone if it would not change.
  void save(const Arguments& arguments);

  /// Throws InputError if a merge has mixed the entry.
  void requireUnmixed(const v1::Lock::Entry& entry) const;

 private:
  const v1::Lock& outline() const;

  std::filesystem::path path_;
  std::shared_ptr<const LockText> text_;  ///< Null where there is no file.
  std::optional<std::vector<v1::Lock::Entry>> entries_;
};

v1::Job jobOf(const v1::Lock::Entry& entry);
bool isOutdated(const v1::Lock::Entry& entry);

/// All but the file, the options and the seal.
v1::Lock::Entry entryOf(const v1::Job& job, const v1::SpliceRequest::Function& function);
v1::SpliceRequest::Function functionOf(const v1::Lock::Entry& entry);

}  // namespace tunectl::client
