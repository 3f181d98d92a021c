#include "compiler/fortran/reader/module_sources.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "base/byte_order_mark.h"
#include "base/files.h"
#include "base/language.h"

namespace tunectl::fortran {
namespace {

namespace fs = std::filesystem;

/// A folder may be a home with millions of files.
constexpr size_t kMostEntries = 20'000;

std::vector<std::string> modulesIn(const fs::path& file) {
  std::vector<std::string> names;
  std::ifstream text(file, std::ios::binary);
  for (std::string line; std::getline(text, line);) {
    line = lowercase(line.substr(0, line.find_first_of("!;")).substr(byteOrderMarkLength(line)));
    if (line.find("module") == std::string::npos) continue;
    std::istringstream words(line);
    std::string keyword;
    std::string name;
    if (words >> keyword >> name && keyword == "module" && !(words >> keyword))
      names.push_back(name);
  }
  return names;
}

}  // namespace

void ModuleSources::scan(const std::string& folder, int depth) {
  std::error_code error;
  const fs::path place = fs::canonical(folder, error);
  const auto [known, isNew] = scanned_.emplace(place, depth);
  if (error || (!isNew && known->second >= depth)) return;
  known->second = depth;
  std::vector<fs::directory_entry> entries;
  for (fs::directory_iterator entry(place, error), end; entry != end; entry.increment(error)) {
    if (entries.size() + scanned_.size() > kMostEntries) break;
    if (!entry->path().filename().string().starts_with('.')) entries.push_back(*entry);
  }
  std::ranges::sort(entries);
  for (const fs::directory_entry& entry : entries) {
    if (entry.is_directory(error)) continue;
    if (!scanned_.emplace(entry.path(), 0).second || !isFortranName(entry.path().native()) ||
        !entry.is_regular_file(error))
      continue;
    for (const std::string& name : modulesIn(entry)) files_[name].push_back(entry.path());
  }
  for (const fs::directory_entry& entry : entries) {
    if (depth > 0 && entry.is_directory(error)) scan(entry.path(), depth - 1);
  }
}

/// First where the compiler looks for `.mod` files, then below and beside the file's own folder.
ModuleSources::Found ModuleSources::find(const std::string& module) {
  constexpr int kDepth = 3;
  for (const std::string& folder : folders_) scan(folder, 0);
  for (const char* way : {"/.", "/..", "/../.."}) {
    if (files_[module].empty()) scan(folders_.front() + way, kDepth);
  }
  const std::vector<std::string>& files = files_[module];
  if (files.empty()) return {};
  const std::string text = readFile(files.front());
  return {files.front(), std::ranges::any_of(files, [&](const std::string& other) {
            return readFile(other) != text;
          })};
}

bool hasFixedFormName(const std::string& path) { return isFixedFormName(path); }

}  // namespace tunectl::fortran
