#pragma once

#include <optional>

#include "client/lock/lock_file.h"

namespace tunectl::client {

/// The best stored form of a user's file: from its lock where that has it, and else from the
/// server.
class BestFile {
 public:
  /// When the server is asked: for whatever the lock lacks, or only where there is no lock.
  enum class Reach { AlsoServer, ServerWithoutLock };

  /// Throws NoResult, and whatever reading the file or reaching the server does. What was read by
  /// then is still listed.
  void find(const Arguments& arguments, Reach reach = Reach::AlsoServer);

  const std::string& text() const { return text_; }
  const StoredResults& results() const { return results_; }
  const std::string& lockPath() const { return lockPath_; }  ///< Empty unless it answered.
  bool hasKernels() const { return hasKernels_; }
  bool isStale() const { return isStale_; }
  /// The files that the answer depends on, as far as they are known, beside the user's own.
  const std::vector<std::string>& headers() const { return headers_; }
  const std::vector<std::string>& otherInputs() const { return otherInputs_; }

 private:
  std::string text_;
  StoredResults results_;
  std::string lockPath_;
  bool hasKernels_ = false;
  bool isStale_ = false;
  std::vector<std::string> headers_;
  std::vector<std::string> otherInputs_;
};

/// The file as it is, less any tuning in it that its functions have outgrown.
std::string originalOf(const Arguments& arguments);

/// One line, which does not read as an error, since build logs are searched for those. Returns the
/// reason that it gave.
std::string warnOfOriginal(const std::string& file, const std::string& error);

}  // namespace tunectl::client
