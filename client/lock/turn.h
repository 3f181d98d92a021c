#pragma once

#include <filesystem>

#include "base/descriptor.h"

namespace tunectl::client {

/// Commands that change one lock take turns, from reading it to writing it, also from several
/// hosts.
class TurnAtLock {
 public:
  /// Waits for it. Throws SystemError.
  explicit TurnAtLock(const std::filesystem::path& lock);
  TurnAtLock(const TurnAtLock&) = delete;
  TurnAtLock& operator=(const TurnAtLock&) = delete;
  ~TurnAtLock();

 private:
  std::filesystem::path path_;
  Descriptor file_;
};

}  // namespace tunectl::client
