#include "client/launcher/stand_in.h"

#include "client/best_file.h"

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
  fs::path copy = root_.path("root");
  for (const fs::path& name : place.relative_path()) {
    linkAllBut(name, real, copy);
    real /= name;
    copy /= name;
  }
  folder_ = fs::path(copy).remove_filename();
  writeFileAtomically(copy, text);
}

std::string StandIn::path() const { return folder_ / fs::path(original_).filename(); }

std::string StandIn::prefixMap() const {
  return "-ffile-prefix-map=" + folder_ + '=' + originalFolder_;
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
