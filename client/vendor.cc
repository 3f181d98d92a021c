#include "client/vendor.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "client/lock_options.h"
#include "client/output.h"

namespace tunectl::client {
namespace {

namespace fs = std::filesystem;
using Entries = std::vector<v1::Lock::Entry>;

void requireOneBuild(const Entries& entries) {
  const v1::Lock::Entry& first = entries.front();
  for (const v1::Lock::Entry& entry : entries) {
    const bool isRival = entry.function() == first.function() &&
                         entry.key().floating_point() != first.key().floating_point();
    if (!isRival && std::ranges::equal(entry.options().flag(), first.options().flag())) continue;
    throw InputError(
        fmt::format("{} is locked with two sets of flags, and can be vendored with only one",
                    entry.file()),
        "delete the entries of one");
  }
}

}  // namespace

std::vector<std::string> vendor(LockFile& lock, const Arguments& common) {
  std::map<std::string, Entries> byFile;
  for (const v1::Lock::Entry& entry : lock.entries()) byFile[entry.file()].push_back(entry);
  std::map<std::string, std::string> texts;
  for (const auto& [path, entries] : byFile) {
    requireOneBuild(entries);
    std::optional<KernelFile> file;
    std::vector<v1::SpliceRequest::Function> functions;
    for (const v1::Lock::Entry& entry : entries) {
      file.emplace(argumentsFor(lock, entry, common), Ambiguity::TakeAll);
      if (file->kernels().front().meaning() != entry.key().meaning()) {
        throw NoResult(fmt::format("the entry for {} in {} is stale", entry.function(), path),
                       "tune it again and run `tunectl lock`");
      }
      functions.push_back(functionOf(entry));
    }
    texts[fs::path(path).relative_path()] = file->splice(functions);
    for (const v1::SourceFile& header : file->source().headers()) {
      const fs::path place = lock.entryPath(header.path());
      if (place.is_relative()) texts.try_emplace(place, header.text());
    }
  }
  std::vector<std::string> places;
  for (const auto& [place, text] : texts) {
    std::error_code absent;
    if (*fs::path(place).lexically_normal().begin() == ".." ||
        fs::equivalent(fs::path(common.vendor) / place, lock.localPath(place), absent)) {
      throw InputError(fmt::format("--vendor {} would write over {}", common.vendor, place),
                       "name a new folder");
    }
    places.push_back(fs::path(common.vendor) / place);
  }
  for (const auto& [place, text] : texts) {
    const fs::path path = fs::path(common.vendor) / place;
    fs::create_directories(path.parent_path());
    writeIfChanged(path, text);
  }
  return places;
}

}  // namespace tunectl::client
