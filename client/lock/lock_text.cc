#include "client/lock/lock_text.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/text_format.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <optional>

#include "base/byte_order_mark.h"
#include "base/descriptor.h"
#include "base/hash.h"

namespace tunectl::client {
namespace {

constexpr int kFormat = 2;
constexpr off_t kMostBytes = 256 << 20;
constexpr const char* kHeading =
    "# Tuned loops, which builds use with no server. Commit this file.\n"
    "# `tunectl lock` brings it up to date. An entry may be deleted.\n";

struct FirstError : google::protobuf::io::ErrorCollector {
  void AddError(int line, int column, const std::string& message) override {
    if (diagnostic.cause.empty()) diagnostic = {{"", line + 1, column + 1}, message};
  }
  Diagnostic diagnostic;
};

/// Returns the first error, and leaves in `lock` what came before it.
std::optional<Diagnostic> parse(std::string_view text, v1::Lock& lock) {
  FirstError error;
  google::protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  if (parser.ParseFromString(std::string(text), &lock)) return std::nullopt;
  return error.diagnostic;
}

bool isCode(std::string_view line) {
  return line.starts_with("  helpers: \"") || line.starts_with("    before: \"") ||
         line.starts_with("    after: \"");
}

bool isConflictMarker(std::string_view line) {
  return line.starts_with("<<<<<<<") || line.starts_with("=======") ||
         line.starts_with(">>>>>>>") || line.starts_with("|||||||");
}

/// The file and the options only say where to look: the meaning decides whether the C fits.
std::string sealOf(v1::Lock::Entry entry) {
  entry.clear_file();
  entry.clear_options();
  entry.clear_seal();
  return sha256(entry.SerializeAsString());
}

}  // namespace

LockText::Mapping::Mapping(const std::filesystem::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0) throwErrno("cannot read " + path.string());
  if (!S_ISREG(status.st_mode) || status.st_size > kMostBytes)
    throw InputError(Diagnostic{{path}, "a lock is a regular file of at most 256 MiB"});
  if (status.st_size == 0) return;
  const void* start =
      mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, file.get(), 0);
  if (start == MAP_FAILED) throwErrno("cannot read " + path.string());
  bytes = {static_cast<const char*>(start), static_cast<size_t>(status.st_size)};
}

LockText::Mapping::~Mapping() {
  if (!bytes.empty()) munmap(const_cast<char*>(bytes.data()), bytes.size());
}

LockText::LockText(std::filesystem::path path)
    : path_(std::move(path)),
      mapping_(path_),
      text_(mapping_.bytes.substr(byteOrderMarkLength(mapping_.bytes))) {
  const bool isSound = !parse(scan(), outline_) && outline_.format() > 0 &&
                       outline_.format() <= kFormat && outline_.entry_size() == std::ssize(starts_);
  if (isSound) return;
  starts_.clear();
  outline_ = whole();
}

/// Returns the text without its lines of C.
std::string LockText::scan() {
  std::string rest;
  int number = 1;
  for (size_t at = 0; at < text_.size(); ++number) {
    const size_t end = std::min(text_.find('\n', at), text_.size() - 1) + 1;
    const std::string_view line = text_.substr(at, end - at);
    if (!isCode(line)) {
      if (isConflictMarker(line)) {
        throw InputError({{path_, number, 1},
                          "a merge has left a conflict here",
                          "take one side of the whole file, and then run `tunectl lock`"});
      }
      if (line.starts_with("entry {")) starts_.push_back({at, number});
      rest += line;
    }
    at = end;
  }
  return rest;
}

v1::Lock LockText::whole() const {
  v1::Lock lock;
  std::optional<Diagnostic> error = parse(text_, lock);
  if (lock.format() > kFormat) {
    throw InputError(
        {{path_},
         fmt::format("a newer release wrote it: its format is {}, and this one reads {}",
                     lock.format(), kFormat),
         "upgrade tunectl"});
  }
  if (error) {
    error->location.file = path_;
    error->remedy = "restore it from version control, or delete it and run `tunectl lock`";
    throw InputError(*error);
  }
  // Lines that start with # are comments, so a header of macros parses too.
  if (lock.ByteSizeLong() == 0 && text_.find_first_not_of(" \t\r\n") != std::string_view::npos)
    throw InputError({{path_}, "this is not a lock: it has no format", "name another file"});
  return lock;
}

v1::Lock::Entry LockText::entry(int index) const {
  if (starts_.empty()) return outline_.entry(index);
  const size_t begin = starts_[index].offset;
  const size_t end = index + 1 < std::ssize(starts_) ? starts_[index + 1].offset : text_.size();
  v1::Lock part;
  if (!parse(text_.substr(begin, end - begin), part) && part.entry_size() == 1)
    return part.entry(0);
  return whole().entry(index);
}

Location LockText::placeOf(int index) const {
  return {path_, starts_.empty() ? 0 : starts_[index].line, 1};
}

std::string textOf(v1::Lock lock) {
  lock.set_format(kFormat);
  std::string text;
  google::protobuf::TextFormat::PrintToString(lock, &text);
  return kHeading + text;
}

void seal(v1::Lock::Entry& entry) { entry.set_seal(sealOf(entry)); }

// An entry with neither is of format 1, and its C is never used.
bool isMixed(const v1::Lock::Entry& entry) {
  return (entry.edition() != 0 || !entry.seal().empty()) && entry.seal() != sealOf(entry);
}

}  // namespace tunectl::client
