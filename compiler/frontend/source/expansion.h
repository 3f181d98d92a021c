#pragma once

#include <set>
#include <string>
#include <vector>

namespace tunectl::v1 {
class Source;
}

namespace tunectl::frontend {

/// A token as the parser would get it.
struct ExpandedToken {
  std::string spelling;
  bool isWord;  ///< An identifier or a keyword.
  /// Byte offsets in the main file of the token, or of the whole use of the macro that gave it.
  size_t begin;
  size_t end;
  bool isFromMacro;
  /// The outermost macro without parameters that gave it, if any, and a number that tells that use
  /// of the macro from others.
  std::string constant;
  int use = 0;
};

struct ExpandedFile {
  std::vector<ExpandedToken> tokens;  ///< Of the main file alone.
  std::set<std::string> macros;       ///< All that were ever defined.
};

/// Preprocesses a source that `gather` has accepted. It need not be C. Throws InputError.
ExpandedFile expand(const v1::Source& source);

}  // namespace tunectl::frontend
