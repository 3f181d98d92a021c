#include "client/lock/depfile.h"

#include <algorithm>

#include "base/files.h"
#include "base/pattern.h"
#include "client/kernel_flags.h"
#include "client/output_file.h"
#include "proto/refusal.h"

namespace tunectl::client {
namespace {

namespace fs = std::filesystem;
using Paths = std::vector<std::string>;

/// Where the headers that are still to be generated may come to lie. The file is read again with an
/// empty one for each, to learn of the next.
Paths placesOfMissingHeaders(const Arguments& arguments, std::string error) {
  constexpr int kMostHeaders = 64;
  const Pattern missing("(.*):[0-9]+:[0-9]+: error: '(.*)' file not found.*");
  Paths places;
  std::optional<TemporaryFolder> stubs;
  for (int count = 0; count < kMostHeaders; ++count) {
    const std::string line = error.substr(0, std::min<size_t>(error.find('\n'), PATH_MAX));
    const std::vector<std::string> match = missing.groupsOf(line);
    if (match.empty()) break;
    const fs::path name = fs::path(match[2]).lexically_normal();
    places.push_back(fs::path(match[1]).parent_path() / name);
    for (const std::string& folder : arguments.kernel.includeDirectories)
      places.push_back(folder / name);
    if (name.is_absolute() || *name.begin() == "..") break;

    if (!stubs) stubs.emplace();
    stubs->write(name, "");
    KernelFlags flags = arguments.kernel;
    flags.includeDirectories.push_back(stubs->path());
    try {
      EngineChild().inspect(inspectRequest(arguments.file, flags));
      break;
    } catch (const Refusal& refusal) {
      error = refusal.what();
    }
  }
  return places;
}

/// A build knows a file by one spelling, which is likely the one that it gave us.
std::string spelled(const Arguments& arguments, const fs::path& path) {
  const fs::path normal = path.lexically_normal();
  const auto leadsThere = [&](const std::string& folder) {
    return folder.starts_with('/') && normal.string().starts_with(folder);
  };
  const bool staysAsItIs = normal.is_relative() || arguments.file.starts_with('/') ||
                           std::ranges::any_of(arguments.kernel.includeDirectories, leadsThere);
  return staysAsItIs ? normal : normal.lexically_proximate(fs::current_path());
}

}  // namespace

// Each input also gets an empty rule, so that Make survives its removal.
void writeDepfile(const Arguments& arguments, const BestFile& best, const std::string& error) {
  if (arguments.depfile.empty()) return;
  Paths inputs = placesOfMissingHeaders(arguments, error);
  inputs.insert(inputs.end(), best.headers().begin(), best.headers().end());
  inputs.insert(inputs.end(), best.otherInputs().begin(), best.otherInputs().end());
  std::string rule = makeWord(arguments.output) + ": " + makeWord(arguments.file);
  std::string emptyRules;
  for (const std::string& input : inputs) {
    const std::string word = makeWord(spelled(arguments, input));
    rule += " \\\n  " + word;
    emptyRules += word + ":\n";
  }
  const OutputFile depfile(arguments.depfile, OutputFile::Kind::Data, arguments);
  depfile.spare(inputs);
  depfile.write(rule + '\n' + emptyRules);
}

std::string makeWord(const std::string& path) {
  std::string word;
  for (const char c : path) {
    if (c == ' ' || c == '\t' || c == '#') word += '\\';
    word += c == '$' ? "$$" : std::string(1, c);
  }
  return word;
}

}  // namespace tunectl::client
