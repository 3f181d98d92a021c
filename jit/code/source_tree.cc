#include "jit/code/source_tree.h"

#include <fmt/core.h>

#include <set>

#include "base/pattern.h"
#include "jit/child/child.h"
#include "proto/build_command.h"

namespace tunectl::jit {

namespace fs = std::filesystem;

SourceTree::SourceTree(const v1::Source& source, const TemporaryFolder& folder) {
  const auto absolute = [&](const fs::path& path) {
    return (fs::path("/") / source.directory() / path).lexically_normal().string();
  };
  const auto copyOf = [&](const fs::path& path) { return folder.path("tree" + absolute(path)); };
  // Libraries' headers that came with the source go before this machine's, in the usual order.
  static const Pattern installed(R"((/usr/include(?:/\w+-linux-\w+)?)/.*)");
  std::set<std::string, std::greater<>> systemFolders;
  for (const v1::SourceFile& header : source.headers()) {
    folder.write("tree" + absolute(header.path()), header.text());
    if (const auto match = installed.groupsOf(header.path()); !match.empty())
      systemFolders.insert(match[1]);
  }
  // The real folders come last, for headers that only this compiler includes.
  std::vector<std::string> fallbacks;
  const auto addFolder = [&](const std::string& flag, const fs::path& path) {
    fs::create_directories(copyOf(path));
    flags_.push_back(flag + copyOf(path));
    fallbacks.push_back("-idirafter" + absolute(path));
  };
  addFolder("-iquote", fs::path(source.main().path()).parent_path());

  static const Pattern searchPath("(-I|-iquote|-idirafter)(.+)");
  static const Pattern macro("-[DU][A-Za-z_]");
  const auto& flags = source.flags();
  for (auto flag = flags.begin(); flag != flags.end(); ++flag) {
    if (const auto match = searchPath.groupsOf(*flag); !match.empty()) {
      addFolder(match[1], match[2]);
    } else if ((*flag == "-include" || *flag == "-imacros") && flag + 1 != flags.end()) {
      flags_.push_back(*flag++);
      flags_.back() += fs::exists(copyOf(*flag)) || flag->starts_with('@') ? copyOf(*flag) : *flag;
    } else if (isPlainFlag(*flag) || macro.matches(flag->substr(0, 3))) {
      flags_.push_back(*flag);
    } else {
      throw RunFailure(v1::OUTCOME_COMPILE_ERROR,
                       fmt::format("has the flag '{}', which is not passed to compilers", *flag));
    }
  }
  for (const std::string& path : systemFolders) flags_.push_back("-isystem" + copyOf(path));
  flags_.insert(flags_.end(), fallbacks.begin(), fallbacks.end());
}

}  // namespace tunectl::jit
