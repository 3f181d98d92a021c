#pragma once

#include <memory>
#include <string>
#include <vector>

namespace tunectl {

/// An ECMAScript regular expression over bytes. <regex> takes seconds to compile wherever it is
/// used.
class Pattern {
 public:
  explicit Pattern(const std::string& expression);

  /// Whether it matches the whole text.
  bool matches(const std::string& text) const;
  /// The whole text and then each group; nothing unless it matches.
  std::vector<std::string> groupsOf(const std::string& text) const;
  std::string replacedIn(const std::string& text, const std::string& replacement) const;

 private:
  struct Compiled;
  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace tunectl
