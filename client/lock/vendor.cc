#include "client/lock/vendor.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/files.h"
#include "client/lock/best_file.h"
#include "client/lock/lock_options.h"
#include "client/lock/old_results.h"
#include "client/output_file.h"
#include "compiler/splice/marks.h"
#include "proto/refusal.h"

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

/// What is to be written, by its place beside the lock, and all that was read for it.
struct Bundle {
  std::map<std::string, std::string> texts;
  std::vector<std::string> inputs;
};

/// Null where this release refuses a function that an earlier one tuned.
std::unique_ptr<KernelFile> readFor(const LockFile& lock, const v1::Lock::Entry& entry,
                                    const Arguments& common) try {
  lock.requireUnmixed(entry);
  auto file = std::make_unique<KernelFile>(argumentsFor(lock, entry, common), Ambiguity::TakeAll);
  if (file->kernels().front().meaning() == entry.key().meaning()) return file;
  throw NoResult(fmt::format("the entry for {} in {} is stale", entry.function(), entry.file()),
                 "tune it again and run `tunectl lock`");
} catch (const Refusal& refusal) {
  if (!isOutdated(entry) || !refusal.failure().bad_input()) throw;
  warnOfOriginal(entry.function(), refusal.what());
  return nullptr;
}

void addFile(Bundle& bundle, const LockFile& lock, const Entries& entries,
             const Arguments& common) {
  requireOneBuild(entries);
  std::unique_ptr<KernelFile> file;
  std::vector<v1::SpliceRequest::Function> functions;
  for (const v1::Lock::Entry& entry : entries) {
    std::unique_ptr<KernelFile> read = readFor(lock, entry, common);
    if (!read) continue;
    file = std::move(read);
    StoredResults one = {{jobOf(entry)}, {functionOf(entry)}};
    renew(one, *file);
    if (!entry.region().empty() && !one.functions.front().has_code())
      warnOfOriginal(entry.function(), one.jobs.front().result().why_original());
    functions.push_back(one.functions.front());
    std::ranges::copy(filesOf(file->kernels().front().spec()), std::back_inserter(bundle.inputs));
  }
  const Arguments arguments = argumentsFor(lock, entries.front(), common);
  bundle.inputs.push_back(arguments.file);
  for (auto& [place, text] :
       filesFor(fs::path(entries.front().file()).relative_path(),
                file ? file->splice(functions) : originalOf(arguments), arguments.file))
    bundle.texts[place] = std::move(text);
  if (!file) return;
  for (const v1::SourceFile& header : file->source().headers()) {
    const fs::path place = lock.entryPath(header.path());
    if (place.is_relative()) bundle.texts.try_emplace(place, header.text());
  }
}

bool holdsTuning(const fs::path& path) {
  std::error_code absent;
  return fs::is_regular_file(path, absent) &&
         splice::standingOf(readFile(path)) != splice::Standing::Unmarked;
}

}  // namespace

std::vector<std::string> vendor(LockFile& lock, const Arguments& common) {
  std::map<std::string, Entries> byFile;
  for (const v1::Lock::Entry& entry : lock.entries()) byFile[entry.file()].push_back(entry);
  Bundle bundle;
  for (const auto& [path, entries] : byFile) addFile(bundle, lock, entries, common);

  const fs::path folder = common.vendor;
  // Version control keeps no modes, so a folder that was vendored to is known by its tuned files.
  const bool wasVendored = std::ranges::any_of(
      bundle.texts, [&](const auto& entry) { return holdsTuning(folder / entry.first); });
  std::vector<std::string> places;
  std::vector<OutputFile> outputs;
  for (const auto& [place, text] : bundle.texts) {
    if (*fs::path(place).lexically_normal().begin() == "..")
      throw InputError(fmt::format("{} lies outside what --vendor can hold", place));
    const fs::path path = folder / place;
    fs::create_directories(path.parent_path());
    Arguments ofPlace;
    ofPlace.file = lock.localPath(place);
    OutputFile& output = outputs.emplace_back(path, OutputFile::Kind::Product, ofPlace);
    output.spare(bundle.inputs);
    if (wasVendored) output.expectCopy();
    output.check(text);
    places.push_back(path);
  }
  auto output = outputs.begin();
  for (const auto& [place, text] : bundle.texts) output++->write(text);
  return places;
}

}  // namespace tunectl::client
