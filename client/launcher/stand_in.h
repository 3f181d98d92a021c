#pragma once

#include <map>
#include <string>
#include <vector>

#include "client/launcher/compiler_words.h"
#include "client/launcher/leftovers.h"

namespace tunectl::client {

/// What a compiler is to read in place of a file, and of some of its headers.
struct Substitute {
  std::string text;
  std::map<std::string, std::string> headers;  ///< Their texts, by their paths.
};

/// A substitute, for a compiler to take in the original's place. It lies in a temporary copy of the
/// original's folder and of those above it, made of links, so that each include finds what it
/// always did.
class StandIn {
 public:
  StandIn(const std::string& original, const Substitute& substitute);

  std::string path() const;
  /// For a header or a folder that a flag names: its copy, if that leads to a substituted header.
  std::string redirect(const std::string& path);

  /// Flags to follow the user's, with which `__FILE__`, debugging information and coverage name the
  /// copy's files as the user's maps would have named the real ones.
  std::vector<std::string> prefixMaps(const std::vector<PrefixMap>& usersOwn) const;
  /// A compiler's messages, naming the user's files.
  std::string mendMessages(std::string text) const;
  /// The build must watch the user's files too. Does nothing where there is no such file.
  void mendDepfile(const std::string& depfile) const;

 private:
  SweptFolder scratch_;
  std::string root_;
  std::vector<std::string> headers_;
  std::string original_;
  std::string originalFolder_;  ///< As the command has it, with its last slash, as has the next.
  std::string folder_;
  /// Of the copy's places, as the command has them. A folder comes after what is in it.
  std::map<std::string, std::string, std::greater<>> spellings_;
};

}  // namespace tunectl::client
