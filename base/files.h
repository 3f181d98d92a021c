#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace tunectl {

/// Throws SystemError.
std::string readFile(const std::filesystem::path& path);

/// Readers see the old bytes or the new, also after a crash. An existing file keeps its mode, and a
/// symbolic link is followed. A device or pipe is written as it is. Throws SystemError.
void writeFileAtomically(const std::filesystem::path& path, std::string_view bytes);

/// The same, for bytes that `write` gives to the descriptor piece by piece.
void writeFileAtomically(const std::filesystem::path& path, const std::function<void(int)>& write);

/// A new, empty folder that only its owner can enter. It goes, with all in it, when this does.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(const std::filesystem::path& parent);
  TemporaryFolder() : TemporaryFolder(std::filesystem::temp_directory_path()) {}
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  std::string path(const std::string& name = "") const { return folder_ + '/' + name; }

  /// Makes the folders that the name has. Returns the file's path.
  std::string write(const std::string& name, std::string_view bytes) const;

 private:
  std::string folder_;
};

}  // namespace tunectl
