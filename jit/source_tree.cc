#include "jit/source_tree.h"

#include <fmt/core.h>

#include <regex>

#include "jit/child.h"
#include "proto/build_command.h"

namespace tunectl::jit {

namespace fs = std::filesystem;

SourceTree::SourceTree(const v1::Source& source, const TemporaryFolder& folder) {
  const auto absolute = [&](const fs::path& path) {
    return (fs::path("/") / source.directory() / path).lexically_normal().string();
  };
  const auto copyOf = [&](const fs::path& path) { return folder.path("tree" + absolute(path)); };
  for (const v1::SourceFile& header : source.headers()) {
    folder.write("tree" + absolute(header.path()), header.text());
  }
  // The real folders come last, for headers that only this compiler includes.
  std::vector<std::string> fallbacks;
  const auto addFolder = [&](const std::string& flag, const fs::path& path) {
    fs::create_directories(copyOf(path));
    flags_.push_back(flag + copyOf(path));
    fallbacks.push_back("-idirafter" + absolute(path));
  };
  addFolder("-iquote", fs::path(source.main().path()).parent_path());

  static const std::regex searchPath("(-I|-iquote|-idirafter)(.+)");
  static const std::regex macro("-[DU][A-Za-z_]");
  const auto& flags = source.flags();
  for (auto flag = flags.begin(); flag != flags.end(); ++flag) {
    if (std::smatch match; std::regex_match(*flag, match, searchPath)) {
      addFolder(match[1], match[2].str());
    } else if ((*flag == "-include" || *flag == "-imacros") && flag + 1 != flags.end()) {
      flags_.push_back(*flag++);
      flags_.back() += fs::exists(copyOf(*flag)) || flag->starts_with('@') ? copyOf(*flag) : *flag;
    } else if (isPlainFlag(*flag) ||
               std::regex_search(*flag, macro, std::regex_constants::match_continuous)) {
      flags_.push_back(*flag);
    } else {
      throw RunFailure(v1::OUTCOME_COMPILE_ERROR,
                       fmt::format("has the flag '{}', which is not passed to compilers", *flag));
    }
  }
  flags_.insert(flags_.end(), fallbacks.begin(), fallbacks.end());
}

}  // namespace tunectl::jit
