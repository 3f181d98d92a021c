#pragma once

#include <filesystem>
#include <string>

#include "base/descriptor.h"

namespace tunectl {

/// An exclusive lock between processes, on a file that is made if need be and never removed.
/// It is let go when this object or its process ends.
class FileLock {
 public:
  /// Does not take the lock. Throws SystemError.
  explicit FileLock(const std::filesystem::path& path);

  /// False if another process still holds it at the deadline.
  bool acquire(Deadline deadline);

  /// Who took it last: "process 123 on node7".
  std::string holder() const;

  /// Tells this file from any other of this host for as long as it is open, also once removed.
  std::string identity() const;

 private:
  std::filesystem::path path_;
  Descriptor file_;
};

}  // namespace tunectl
