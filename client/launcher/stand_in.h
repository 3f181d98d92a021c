#pragma once

#include <string>

#include "base/files.h"

namespace tunectl::client {

/// A tuned file, for a compiler to take in the original's place. It lies in a temporary copy of the
/// original's folder and of those above it, made of links, so that each include finds what it
/// always did.
class StandIn {
 public:
  StandIn(const std::string& original, const std::string& text);

  const std::string& original() const { return original_; }
  std::string path() const;

  /// The flag that keeps the copy out of `__FILE__` and of debugging information.
  std::string prefixMap() const;
  /// A compiler's messages, naming the user's files.
  std::string mendMessages(std::string text) const;
  /// The build must watch the user's files too. Does nothing where there is no such file.
  void mendDepfile(const std::string& depfile) const;

 private:
  TemporaryFolder root_;
  std::string original_;
  std::string originalFolder_;  ///< As the command has it, with its last slash, as has the next.
  std::string folder_;
};

}  // namespace tunectl::client
