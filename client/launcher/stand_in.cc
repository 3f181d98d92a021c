#include "client/launcher/stand_in.h"

#include <fstream>
#include <set>

#include "client/depfile.h"

namespace tunectl::client {
namespace {

namespace fs = std::filesystem;

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

void linkAllBut(const fs::path& name, const fs::path& folder, const fs::path& copy) {
  fs::create_directory(copy);
  for (const fs::directory_entry& entry :
       fs::directory_iterator(folder, fs::directory_options::skip_permission_denied)) {
    const fs::path other = entry.path().filename();
    if (other != name) fs::create_symlink(entry.path(), copy / other);
  }
}

}  // namespace

StandIn::StandIn(const std::string& original, const std::string& text)
    : original_(original), originalFolder_(fs::path(original).remove_filename()) {
  const fs::path place =
      fs::canonical(fs::absolute(original).parent_path()) / fs::path(original).filename();
  fs::path real = "/";
  fs::path copy = root_.path() / "root";
  for (const fs::path& name : place.relative_path()) {
    linkAllBut(name, real, copy);
    real /= name;
    copy /= name;
  }
  folder_ = fs::path(copy).remove_filename();
  std::ofstream file(copy, std::ios::binary);  // It need not outlast a crash, so no flush to disk.
  if (!(file << text << std::flush)) throwErrno("cannot write " + copy.string());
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
  return replaced(std::move(text), folder_, originalFolder_);
}

void StandIn::mendDepfile(const std::string& depfile) const {
  std::error_code absent;
  if (!fs::is_regular_file(depfile, absent)) return;
  const std::string text = readFile(depfile);
  const std::string mended = replaced(text, makeWord(folder_), makeWord(originalFolder_));
  if (mended != text) writeFileAtomically(depfile, mended);
}

}  // namespace tunectl::client
