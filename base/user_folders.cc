#include "base/user_folders.h"

#include "base/host.h"

namespace tunectl {
namespace {

namespace fs = std::filesystem;

fs::path folderOf(const char* variable, const char* inHome) {
  if (const fs::path named = environmentVariable(variable); named.is_absolute())
    return named / "tunectl";
  const fs::path home = environmentVariable("HOME");
  return home.empty() ? home : fs::absolute(home) / inHome / "tunectl";
}

}  // namespace

fs::path cacheFolder() { return folderOf("XDG_CACHE_HOME", ".cache"); }
fs::path configFolder() { return folderOf("XDG_CONFIG_HOME", ".config"); }
fs::path dataFolder() { return folderOf("XDG_DATA_HOME", ".local/share"); }

}  // namespace tunectl
