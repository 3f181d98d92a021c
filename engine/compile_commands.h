#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace tunectl::engine {

struct Command {
  std::string directory;
  /// The compiler first, which is empty where it is not known. Launchers such as ccache are gone,
  /// and response files have been read.
  std::vector<std::string> words;
};

/// Throws InputError.
Command commandOf(const std::string& directory, const std::vector<std::string>& words);

/// What compiles the file, by what `-p` names: compile_commands.json, its folder, or a .txt file
/// with one word on each line. Throws InputError.
Command commandIn(const std::filesystem::path& database, const std::string& file);

}  // namespace tunectl::engine
