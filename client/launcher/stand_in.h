#pragma once

#include <string>
#include <vector>

#include "client/launcher/compiler_words.h"
#include "client/launcher/leftovers.h"

namespace tunectl::client {

/// A tuned file, for a compiler to take in the original's place. It lies in a temporary copy of the
/// original's folder and of those above it, made of links, so that each include finds what it
/// always did.
class StandIn {
 public:
  StandIn(const std::string& original, const std::string& text);

  const std::string& original() const { return original_; }
  std::string path() const;

  /// Flags to follow the user's, with which `__FILE__`, debugging information and coverage name the
  /// copy's files as the user's maps would have named the real ones.
  std::vector<std::string> prefixMaps(const std::vector<PrefixMap>& usersOwn) const;
  /// A compiler's messages, naming the user's files.
  std::string mendMessages(std::string text) const;
  /// The build must watch the user's files too. Does nothing where there is no such file.
  void mendDepfile(const std::string& depfile) const;

 private:
  SweptFolder root_;
  std::string original_;
  std::string originalFolder_;  ///< As the command has it, with its last slash, as has the next.
  std::string folder_;
};

}  // namespace tunectl::client
