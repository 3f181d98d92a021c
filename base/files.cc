#include "base/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <random>

#include "base/descriptor.h"

namespace tunectl {
namespace {

namespace fs = std::filesystem;

Descriptor openToWrite(const fs::path& path, int flags) {
  Descriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC | flags, 0666));
  if (!file) throwErrno("cannot create it");
  return file;
}

void replaceFile(const fs::path& target, const std::function<void(int)>& write) {
  const fs::path draft =
      target.parent_path() / fmt::format(".tunectl-{:08x}", std::random_device()());
  const Descriptor file = openToWrite(draft, O_CREAT | O_EXCL);
  try {
    struct stat old{};
    if (stat(target.c_str(), &old) == 0 && fchmod(file.get(), old.st_mode & ALLPERMS) != 0) {
      throwErrno("cannot keep its mode");
    }
    write(file.get());
    if (fsync(file.get()) != 0) throwErrno("cannot flush it");
    if (rename(draft.c_str(), target.c_str()) != 0) throwErrno("cannot replace it");
  } catch (const std::runtime_error&) {
    unlink(draft.c_str());
    throw;
  }
}

}  // namespace

std::string readFile(const fs::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) throwErrno("cannot read " + path.string());
  return readToEnd(file.get());
}

void writeFileAtomically(const fs::path& path, std::string_view bytes) {
  writeFileAtomically(path, [&](int file) { writeAll(file, bytes); });
}

void writeFileAtomically(const fs::path& path, const std::function<void(int)>& write) {
  try {
    if (fs::is_other(path)) {
      write(openToWrite(path, 0).get());
    } else {
      replaceFile(fs::weakly_canonical(fs::absolute(path)), write);
    }
  } catch (const std::runtime_error& error) {
    throw SystemError(fmt::format("{}: {}", path.string(), error.what()));
  }
}

TemporaryFolder::TemporaryFolder(const fs::path& parent)
    : folder_(fs::absolute(parent) / "tunectl-XXXXXX") {
  if (mkdtemp(folder_.data()) == nullptr) throwErrno("cannot make " + folder_);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

std::string TemporaryFolder::write(const std::string& name, std::string_view bytes) const {
  std::filesystem::create_directories(std::filesystem::path(path(name)).parent_path());
  writeFileAtomically(path(name), bytes);
  return path(name);
}

}  // namespace tunectl
