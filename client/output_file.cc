#include "client/output_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "base/byte_order_mark.h"
#include "base/descriptor.h"
#include "base/error.h"
#include "base/files.h"
#include "base/language.h"
#include "base/parts.h"
#include "compiler/splice/marks.h"
#include "proto/kernel.pb.h"

namespace tunectl::client {
namespace {

namespace fs = std::filesystem;
using splice::Standing;

constexpr mode_t kWritable = S_IWUSR | S_IWGRP | S_IWOTH;
constexpr const char* kNoLoops =
    "/* tunectl has no loops for this Fortran file. */\ntypedef int tunectl_nothing;\n";
constexpr uintmax_t kMostProductBytes = 256 << 20;

/// 0 for anything but a regular file.
uintmax_t bytesIn(const fs::path& path) {
  std::error_code error;
  const uintmax_t bytes = fs::file_size(path, error);
  return error ? 0 : bytes;
}

bool holds(const fs::path& path, const std::string& bytes) {
  std::error_code absent;
  return fs::file_size(path, absent) == bytes.size() && readFile(path) == bytes;
}

bool hasSourceName(const fs::path& path) {
  static const std::set<std::string> extensions = {
      ".c",   ".h",   ".i",   ".inc", ".inl", ".def", ".cc",  ".cpp", ".cxx",  ".c++",
      ".hh",  ".hpp", ".hxx", ".cu",  ".cuh", ".f",   ".for", ".ftn", ".f77",  ".f90",
      ".f95", ".f03", ".f08", ".s",   ".py",  ".sh",  ".mk",  ".in",  ".xfor", ".cmake"};
  static const std::set<std::string> names = {"makefile", "gnumakefile", "cmakelists.txt",
                                              "meson.build"};
  std::string name = path.filename();
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
  return names.contains(name) || extensions.contains(fs::path(name).extension());
}

/// A declaration, a directive, a comment or a list: no C goes without one of these.
bool mayBeC(const std::string& text) { return text.find_first_of(";{#/,") != std::string::npos; }

/// C with no head, such as a copy of the original, is marked by its mode: read-only and sticky. On
/// a file that bit has no other meaning, and a copy that the user makes does not have it.
void makeProduct(int file, const std::string& text) {
  struct stat status{};
  if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode)) return;
  const mode_t mark = splice::standingOf(text) == Standing::Intact ? 0 : S_ISVTX;
  fchmod(file, (status.st_mode & ACCESSPERMS & ~kWritable) | mark);  // Some disks have no modes.
}

bool hasProductMode(const fs::path& path) {
  return (static_cast<mode_t>(fs::status(path).permissions()) & (kWritable | S_ISVTX)) == S_ISVTX;
}

/// As `tunectl xfor` starts what it writes.
bool isTranslationOf(const fs::path& source, std::string_view text) {
  text.remove_prefix(byteOrderMarkLength(text));
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  const std::string end = source.filename().string() + '"';
  return line == "#line 1 \"" + end ||
         (line.starts_with("#line 1 \"") && line.ends_with('/' + end));
}

void requireWritable(const fs::path& path) {
  std::error_code ignored;
  if (path.empty() || fs::is_other(path, ignored)) return;
  if (fs::is_directory(path, ignored)) {
    throw InputError(fmt::format("cannot write {}: it is a folder", path.string()), "name a file");
  }
  const fs::path folder = fs::absolute(path).parent_path() / ".";
  if (access(folder.c_str(), W_OK | X_OK) != 0) {
    const std::string reason = std::generic_category().message(errno);
    throw InputError(fmt::format("cannot write {}: {}", path.string(), reason),
                     "name a file in a folder that you can write to");
  }
}

}  // namespace

OutputFile::OutputFile(fs::path path, Kind kind, const Arguments& arguments)
    : path_(std::move(path)),
      kind_(kind),
      source_(arguments.file),
      isBuildRule_(arguments.orOriginal || arguments.frozen) {
  requireWritable(path_);
  const KernelFlags& kernel = arguments.kernel;
  const size_t colon = kernel.init.rfind(':');
  spare({arguments.file, colon == std::string::npos ? "" : kernel.init.substr(0, colon),
         kernel.compileCommands,
         kernel.compileCommands.empty() ? "" : kernel.compileCommands + "/compile_commands.json",
         kind == Kind::Lock ? "" : arguments.lock, arguments.caFile, arguments.tokenFile});
}

void OutputFile::refuse(const std::string& what, const std::string& remedy) const {
  throw InputError(
      fmt::format("this would write over {}, {}", path_.lexically_normal().string(), what), remedy);
}

void OutputFile::spare(const std::vector<std::string>& inputs) const {
  std::error_code absent;
  if (!fs::is_regular_file(path_, absent)) return;
  for (const std::string& input : inputs) {
    if (fs::equivalent(path_, input, absent))
      refuse("which is one of its sources", "name another place");
  }
}

bool OutputFile::isEarlierOutput(const std::string& text) const {
  if (hasProductMode(path_) || text == kNoLoops || isTranslationOf(source_, text)) return true;
  const Standing standing = splice::standingOf(text);
  if (standing == Standing::Edited) {
    refuse("which has been edited since tunectl wrote it",
           "make the edit in the source that its head names, and then delete this file");
  }
  if (standing == Standing::Unmarked) {
    // Where a rule's answer was the original, and the copy has come without its mode.
    return expectsCopy_ ||
           (isBuildRule_ && (path_.string().ends_with(".tuned" + endingFor(path_.string())) ||
                             holds(source_, text)));
  }
  // Tuning in a file that names itself was put into a source, unless that lies elsewhere.
  const fs::path name = fs::canonical(path_).filename();
  return !splice::namesAsItsSource(text, name) ||
         (source_.filename() == name && (standing == Standing::Intact || fs::exists(source_)));
}

void OutputFile::check() const {
  const uintmax_t bytes = bytesIn(path_);
  if (bytes == 0) return;
  const fs::path target = fs::canonical(path_);
  if (kind_ != Kind::Lock && target.filename() == "tunectl.lock")
    refuse("which is a lock", "name another place");
  const bool isNamedAsSource = hasSourceName(path_) || hasSourceName(target);
  if (kind_ == Kind::Data || kind_ == Kind::Lock) {
    if (isNamedAsSource) refuse("which is a source", "name another place");
    return;
  }
  if (bytes <= kMostProductBytes) {
    const std::string text = readFile(path_);
    const bool mayBeSource = mayBeC(text) || isFortranName(target.native()) ||
                             (isNamedAsSource && target.extension() != endingFor(target.string()));
    if (!mayBeSource || isEarlierOutput(text)) return;
  }
  refuse("which may be a source: it is no product of tunectl's",
         "name another place, or delete the file if you have no use for it");
}

void OutputFile::check(const std::string& bytes) const {
  if (!holds(path_, bytes)) check();
}

void OutputFile::write(const std::string& bytes) const {
  if (holds(path_, bytes)) {
    // An unmarked copy of the original could not be told from a source once that is edited.
    if (kind_ == Kind::Product && isBuildRule_)
      makeProduct(Descriptor(open(path_.c_str(), O_RDONLY | O_CLOEXEC)).get(), bytes);
    return;
  }
  write([&](int file) {
    writeAll(file, bytes);
    if (kind_ == Kind::Product) makeProduct(file, bytes);
    if (kind_ == Kind::Source) makeEditable(file);
  });
}

void OutputFile::write(const std::function<void(int)>& give) const {
  check();
  writeFileAtomically(path_, give);
}

std::vector<std::string> filesOf(const v1::KernelSpec& spec) {
  std::vector<std::string> files;
  for (const v1::Source* source : {&spec.source(), &spec.init_source()}) {
    if (!source->has_main()) continue;
    const fs::path folder = source->directory();
    files.push_back(folder / source->main().path());
    for (const v1::SourceFile& header : source->headers()) files.push_back(folder / header.path());
  }
  return files;
}

std::map<std::string, std::string> filesFor(const std::string& path, const std::string& text,
                                            const std::string& source) {
  std::error_code absent;
  if (!isFortranName(source)) return {{path, text}};
  if (fs::is_other(path, absent)) return {{path, shownAsOne(text)}};
  const std::vector<std::string> parts = partsOf(text);
  return {{path, parts.front()}, {companionOf(path), parts.size() > 1 ? parts.back() : kNoLoops}};
}

void makeEditable(int file) {
  struct stat status{};
  if (fstat(file, &status) == 0 && S_ISREG(status.st_mode))
    fchmod(file, (status.st_mode & ACCESSPERMS) | S_IWUSR);
}

}  // namespace tunectl::client
