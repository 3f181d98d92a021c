#include "engine/user_files.h"

#include <fmt/core.h>

#include <filesystem>

#include "base/files.h"
#include "compiler/frontend/input_limits.h"
#include "engine/compile_commands.h"

namespace tunectl::engine {

splice::TunedFile readUserFile(const std::string& path) {
  // Tuning makes a file longer, and untune must take whatever tunectl wrote.
  constexpr size_t kMostBytes = 2 * frontend::kMaxFileBytes;
  std::error_code error;
  const uintmax_t bytes = std::filesystem::file_size(path, error);
  if (error) {
    const bool isSpecial = error == std::errc::not_supported;
    throw InputError(Diagnostic{
        {path}, isSpecial ? "this is not a regular file" : "cannot read it: " + error.message()});
  }
  if (bytes > kMostBytes) {
    throw InputError({{path},
                      fmt::format("the file has {} bytes, more than the limit of {} MiB", bytes,
                                  frontend::kMaxFileBytes >> 20),
                      "move the function to tune into a file of its own"});
  }
  try {
    return {path, readFile(path)};
  } catch (const SystemError& unreadable) {
    throw InputError(unreadable.what());
  }
}

std::vector<std::string> flagsFor(const v1::InspectRequest& request) {
  std::vector<std::string> flags = flagsOf(commandFor(request));
  flags.insert(flags.end(), request.flags().begin(), request.flags().end());
  return flags;
}

frontend::Gathered gatherUserSource(const std::string& path,
                                    const std::vector<std::string>& flags) {
  const splice::TunedFile file = readUserFile(path);
  frontend::Gathered gathered =
      withPlacesAsRead(file, [&] { return frontend::gather(path, file.original(), flags); });
  if (!file.tunedFunctions().empty()) gathered.source.set_text_on_disk(file.textAsRead());
  return gathered;
}

}  // namespace tunectl::engine
