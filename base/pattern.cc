#include "base/pattern.h"

#include <regex>

namespace tunectl {

struct Pattern::Compiled {
  std::regex regex;
};

Pattern::Pattern(const std::string& expression)
    : compiled_(std::make_shared<const Compiled>(Compiled{std::regex(expression)})) {}

bool Pattern::matches(const std::string& text) const {
  return std::regex_match(text, compiled_->regex);
}

std::vector<std::string> Pattern::groupsOf(const std::string& text) const {
  std::smatch match;
  std::regex_match(text, match, compiled_->regex);
  return {match.begin(), match.end()};
}

std::string Pattern::replacedIn(const std::string& text, const std::string& replacement) const {
  return std::regex_replace(text, compiled_->regex, replacement);
}

}  // namespace tunectl
