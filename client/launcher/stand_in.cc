#include "client/launcher/stand_in.h"

#include <algorithm>
#include <fstream>
#include <set>

#include "client/lock/depfile.h"

namespace tunectl::client {
namespace {

namespace fs = std::filesystem;

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

/// With no link or `..` among its folders.
fs::path placeOf(const fs::path& file) {
  return fs::canonical(fs::absolute(file).parent_path()) / file.filename();
}

/// Makes `copy` the likeness of `folder`, in which only the files of `texts` are not links.
void mirror(const fs::path& folder, const fs::path& copy,
            const std::map<fs::path, std::string_view>& texts) {
  fs::create_directory(copy);
  std::map<fs::path, std::map<fs::path, std::string_view>> inner;
  for (const auto& [path, text] : texts) {
    if (path.parent_path() != folder) {
      inner[*path.lexically_relative(folder).begin()].emplace(path, text);
      continue;
    }
    // It need not outlast a crash, so no flush to disk.
    std::ofstream file(copy / path.filename(), std::ios::binary);
    if (!(file << text << std::flush)) throwErrno("cannot write a copy of " + path.string());
  }
  for (const auto& [name, theirs] : inner) mirror(folder / name, copy / name, theirs);
  for (const fs::directory_entry& entry :
       fs::directory_iterator(folder, fs::directory_options::skip_permission_denied)) {
    const fs::path name = entry.path().filename();
    if (!inner.contains(name) && !texts.contains(entry.path()))
      fs::create_symlink(entry.path(), copy / name);
  }
}

}  // namespace

StandIn::StandIn(const std::string& original, const Substitute& substitute)
    : root_(scratch_.path() / "root"),
      original_(original),
      originalFolder_(fs::path(original).remove_filename()) {
  std::map<fs::path, std::string_view> texts = {{placeOf(original), substitute.text}};
  for (const auto& [header, text] : substitute.headers) {
    texts.emplace(headers_.emplace_back(placeOf(header)), text);
  }
  mirror("/", root_, texts);
  folder_ = root_ + placeOf(original).remove_filename().string();
  spellings_[folder_] = originalFolder_;
}

std::string StandIn::redirect(const std::string& path) {
  std::error_code absent;
  const std::string real = fs::canonical(path, absent);
  const auto isThere = [&](const std::string& header) {
    return header == real || header.starts_with(real + '/');
  };
  if (absent || std::ranges::none_of(headers_, isThere)) return path;
  spellings_.emplace(root_ + real, path);
  return root_ + real;
}

std::string StandIn::path() const { return folder_ / fs::path(original_).filename(); }

std::vector<std::string> StandIn::prefixMaps(const std::vector<PrefixMap>& usersOwn) const {
  std::vector<std::string> twins;
  std::set<std::string> covering;
  for (const auto& [flag, from, to] : usersOwn) {
    if (originalFolder_.starts_with(from)) {
      twins.push_back(flag + folder_ + '=' + to + originalFolder_.substr(from.size()));
      covering.insert(flag);
    } else if (from.starts_with(originalFolder_)) {
      twins.push_back(flag + folder_ + from.substr(originalFolder_.size()) + '=' + to);
    }
  }
  if (covering.contains("-ffile-prefix-map=")) return twins;
  // A map of macros would lose to a map of files, in gcc and in clang, wherever it stood.
  const bool mapsMacros = covering.contains("-fmacro-prefix-map=");
  twins.insert(twins.begin(), (mapsMacros ? "-fdebug-prefix-map=" : "-ffile-prefix-map=") +
                                  folder_ + '=' + originalFolder_);
  return twins;
}

std::string StandIn::mendMessages(std::string text) const {
  for (const auto& [copy, own] : spellings_) text = replaced(std::move(text), copy, own);
  return text;
}

void StandIn::mendDepfile(const std::string& depfile) const {
  std::error_code absent;
  if (!fs::is_regular_file(depfile, absent)) return;
  const std::string text = readFile(depfile);
  std::string mended = text;
  for (const auto& [copy, own] : spellings_)
    mended = replaced(std::move(mended), makeWord(copy), makeWord(own));
  if (mended != text) writeFileAtomically(depfile, mended);
}

}  // namespace tunectl::client
