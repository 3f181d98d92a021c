#include "engine/user_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "base/files.h"
#include "base/language.h"
#include "compiler/frontend/source/compiler_macros.h"
#include "compiler/frontend/source/input_limits.h"
#include "engine/fortran/reading.h"
#include "engine/library_headers.h"

namespace tunectl::engine {

splice::TunedFile readUserFile(const std::string& path) { return {path, readUserText(path)}; }

std::string readUserText(const std::string& path) {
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
    return readFile(path);
  } catch (const SystemError& unreadable) {
    throw InputError(unreadable.what());
  }
}

frontend::Gathered gatherText(const std::string& path, const std::string& text,
                              const Build& build) {
  frontend::Gathered gathered = frontend::gather(path, text, build.flags, build.predefined);
  for (const std::string& name : gathered.ofTheSystem) {
    if (!isLibraryHeader(name)) continue;
    v1::SourceFile& header = *gathered.source.add_headers();
    header.set_path(name);
    header.set_text(readFile(name));
  }
  // Most of what the environment names is of no use to this file, nor to a server or a lock.
  const auto isIdle = [&](const std::string& flag) {
    const std::string folder =
        std::filesystem::path(flag.substr(std::min<size_t>(2, flag.size()))) / "";
    return std::ranges::count(build.ambientFlags, flag) > 0 &&
           std::ranges::none_of(gathered.source.headers(), [&](const v1::SourceFile& header) {
             return header.path().starts_with(folder);
           });
  };
  auto& flags = *gathered.source.mutable_flags();
  flags.erase(std::remove_if(flags.begin(), flags.end(), isIdle), flags.end());
  return gathered;
}

frontend::Gathered gatherUserSource(const std::string& path, const Build& build) {
  if (isFortranName(path)) return {readFortran(path, readUserText(path), build)};
  const splice::TunedFile file = readUserFile(path);
  frontend::Gathered gathered =
      withPlacesAsRead(file, [&] { return gatherText(path, file.original(), build); });
  if (!file.tunedFunctions().empty()) gathered.source.set_text_on_disk(file.textAsRead());
  return gathered;
}

std::optional<Diagnostic> readAsBuilt(Build build, const std::function<void(const Build&)>& read) {
  try {
    read(build);
    return std::nullopt;
  } catch (const InputError& first) {
    if (!build.fortranFlags.empty() || isFortranName(first.diagnostic().location.file)) throw;
    build.predefined = frontend::macrosOfClang(build.predefiningFlags);
    try {
      read(build);
    } catch (const InputError&) {
      throw InputError(first);
    }
    return Diagnostic{first.diagnostic().location,
                      "the file is read with Clang's macros, since with your compiler's: " +
                          first.diagnostic().cause,
                      "loops that depend on those macros keep their original form in your build"};
  }
}

}  // namespace tunectl::engine
