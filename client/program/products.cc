#include "client/program/products.h"

#include <algorithm>
#include <deque>
#include <fstream>
#include <optional>
#include <set>

#include "base/hash.h"

namespace tunectl::client {
namespace {

namespace fs = std::filesystem;

/// The folder may be a home with millions of files. Those nearest to the build are looked at first.
constexpr int kMostLookedAt = 200'000;

bool holdsCode(const fs::path& path) {
  std::string magic(4, '\0');
  std::ifstream(path, std::ios::binary).read(magic.data(), std::ssize(magic));
  return magic == "\177ELF" || magic == "!<ar" || magic == "BC\xC0\xDE";
}

void copyWithTime(const fs::path& from, const fs::path& to) {
  fs::copy_file(from, to);
  fs::last_write_time(to, fs::last_write_time(from));
}

}  // namespace

void Products::find(const std::vector<v1::Compile>& compiles, const std::set<fs::path>& written,
                    FileMoment start) {
  std::set<fs::path> seen = {fs::weakly_canonical(folder_)};
  std::deque<fs::path> folders;
  const auto lookIn = [&](const fs::path& folder) {
    if (seen.insert(folder).second) folders.push_back(folder);
  };
  std::error_code unreadable;
  lookIn(fs::current_path());
  for (const v1::Compile& compile : compiles) {
    lookIn(compile.directory());
    const std::optional<FileMoment> changed = lastChangeOf(compile.output());
    if (!changed) continue;
    start = std::min(start, *changed);  // A file server has a clock of its own.
    lookIn(fs::canonical(compile.output()).parent_path());
  }

  const auto consider = [&](const fs::directory_entry& entry) {
    if (!entry.is_symlink(unreadable) && entry.is_directory(unreadable)) {
      if (entry.path().filename() != ".git") lookIn(entry.path());
    } else if (lastChangeOf(entry) >= start && holdsCode(entry)) {
      products_.try_emplace(entry.path());
    }
  };
  // A folder among them has been moved there.
  for (const fs::path& path : written) consider(fs::directory_entry(path, unreadable));
  for (int count = 0; !folders.empty() && count < kMostLookedAt; folders.pop_front()) {
    for (const fs::directory_entry& entry : fs::directory_iterator(folders.front(), unreadable)) {
      ++count;
      consider(entry);
    }
  }
}

Products::Set Products::keep() {
  Set set;
  for (auto& [path, product] : products_) {
    const std::optional<FileMoment> changed = lastChangeOf(path);
    if (!changed) continue;
    if (changed != product.changed) {
      product = {folder_ / std::to_string(++copies_), *changed};
      copyWithTime(path, product.copy);
    }
    set[path] = product.copy;
  }
  return set;
}

void Products::putBack(const Set& set) {
  for (const auto& [path, copy] : set) {
    Product& product = products_.at(path);
    if (product.copy == copy && lastChangeOf(path) == product.changed) continue;
    const fs::path fresh = path.parent_path() / (".tunectl-" + randomDigits().substr(0, 8));
    fs::create_directories(path.parent_path());
    try {
      copyWithTime(copy, fresh);
      fs::rename(fresh, path);
    } catch (const fs::filesystem_error&) {
      std::error_code absent;
      fs::remove(fresh, absent);
      throw;
    }
    product = {copy, lastChangeOf(path).value()};
  }
}

}  // namespace tunectl::client
