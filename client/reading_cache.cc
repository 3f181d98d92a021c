#include "client/reading_cache.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/host.h"
#include "base/process.h"
#include "base/program_stamp.h"
#include "base/user_folders.h"

namespace tunectl::client {
namespace {

namespace fs = std::filesystem;

/// Changes with any upgrade or rebuild.
std::string engineStamp() {
  struct stat status{};
  stat(siblingProgram("tune-engine").c_str(), &status);
  return fmt::format("{} {} {}.{}", version(), status.st_size, status.st_ctim.tv_sec,
                     status.st_ctim.tv_nsec);
}

/// The file was read with this compiler's macros.
std::string compilerStamp(const v1::InspectReply& reply) {
  return sha256(programStamp(reply.compiler().empty() ? "cc" : reply.compiler(0)));
}

bool holds(const std::string& path, const std::string& text) {
  std::error_code missing;
  return fs::file_size(path, missing) == text.size() && readFile(path) == text;
}

bool isCurrent(const v1::InspectReply& reply) {
  const v1::Source& source = reply.kernels(0).spec().source();
  const auto exists = [](const std::string& path) {
    std::error_code unreadable;
    return fs::exists(path, unreadable);
  };
  return holds(source.main().path(), reply.file_text()) &&
         std::ranges::none_of(reply.absent(), exists) &&
         std::ranges::all_of(source.headers(), [](const auto& header) {
           return holds(header.path(), header.text());
         });
}

}  // namespace

ReadingCache::ReadingCache(const v1::InspectRequest& request) try {
  fs::path database = request.compile_commands();
  if (fs::is_directory(database)) database /= "compile_commands.json";
  std::string commands = fs::is_regular_file(database) ? readFile(database) : "";
  for (const std::string& word : request.command()) commands += word;
  const bool mayHaveResponseFiles = commands.find('@') != std::string::npos;
  if (mayHaveResponseFiles || cacheFolder().empty()) return;
  key_ = sha256(fmt::format("{:?} {:?} {:?} {:?} {:?} {}", sha256(request.SerializeAsString()),
                            sha256(commands), fs::current_path().string(),
                            environmentVariable("CPATH"), environmentVariable("C_INCLUDE_PATH"),
                            engineStamp()));
  path_ = cacheFolder() / "readings" / key_.substr(0, 3);
} catch (const std::runtime_error& error) {
  throw InputError(error.what());
}

std::optional<v1::Reading> ReadingCache::recall() const try {
  v1::Reading reading;
  const bool isSound = !path_.empty() && reading.ParseFromString(readFile(path_)) &&
                       reading.key() == key_ + compilerStamp(reading.inspected()) &&
                       !reading.inspected().kernels().empty();
  return isSound && isCurrent(reading.inspected()) ? std::optional(reading) : std::nullopt;
} catch (const SystemError&) {
  return std::nullopt;
}

void ReadingCache::remember(v1::Reading reading) const try {
  if (path_.empty() || reading.inspected().kernels(0).spec().has_init_source()) return;
  reading.set_key(key_ + compilerStamp(reading.inspected()));
  fs::create_directories(path_.parent_path());
  fs::permissions(path_.parent_path(), fs::perms::owner_all);
  writeFileAtomically(path_, reading.SerializeAsString());
} catch (const std::runtime_error&) {
  return;
}

}  // namespace tunectl::client
