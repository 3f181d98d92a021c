#include "proto/user_compiler.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <iterator>
#include <sstream>

#include "base/error.h"

namespace tunectl {

bool allows(const v1::Worker& worker, const v1::UserCompiler& compiler) {
  const auto& words = compiler.words();
  return words.empty() || std::ranges::any_of(worker.allowed_compilers(), [&](const auto& rule) {
           std::istringstream in(rule);
           std::string program;
           in >> program;
           const std::vector<std::string> patterns(std::istream_iterator<std::string>(in), {});
           const auto isAllowed = [&](const std::string& flag) {
             return isPlainFlag(flag) ||
                    std::ranges::any_of(patterns, [&](const std::string& pattern) {
                      return fnmatch(pattern.c_str(), flag.c_str(), 0) == 0;
                    });
           };
           return (program == "*" || program == words[0]) &&
                  std::all_of(words.begin() + 1, words.end(), isAllowed);
         });
}

void requireAllowed(const v1::Worker& worker, const v1::UserCompiler& compiler) {
  if (allows(worker, compiler)) return;
  const auto& rules = worker.allowed_compilers();
  throw InputError(
      fmt::format("worker {} lacks or does not allow the compiler '{}'; it allows {}",
                  worker.name(), toString(compiler),
                  rules.empty() ? "none"
                                : fmt::format("'{}', each also with plain flags such as -O2",
                                              fmt::join(rules, "', '"))),
      "leave --cc out, or ask its owner to add `--allow-cc 'COMPILER FLAG...'` to tune-worker");
}

}  // namespace tunectl
