#include "base/file_lock.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <thread>

#include "base/host.h"

namespace tunectl {

FileLock::FileLock(const std::filesystem::path& path)
    : path_(path), file_(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600)) {
  if (!file_) throwErrno("cannot open " + path.string());
}

bool FileLock::acquire(Deadline deadline) {
  // A record lock holds across the nodes of GPFS, where flock does not. This kind belongs to the
  // descriptor, so closing another of the same file does not let it go.
  struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
  while (fcntl(file_.get(), F_OFD_SETLK, &whole) != 0) {
    if (errno != EAGAIN && errno != EACCES && errno != EINTR)
      throwErrno("cannot lock " + path_.string());
    if (Clock::now() >= deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  const std::string name = fmt::format("process {} on {}", getpid(), hostName());
  if (pwrite(file_.get(), name.data(), name.size(), 0) < 0 ||
      ftruncate(file_.get(), static_cast<off_t>(name.size())) != 0) {
    throwErrno("cannot write " + path_.string());
  }
  return true;
}

std::string FileLock::holder() const {
  lseek(file_.get(), 0, SEEK_SET);
  return readToEnd(file_.get());
}

std::string FileLock::identity() const {
  struct stat status{};
  if (fstat(file_.get(), &status) != 0) throwErrno("cannot inspect " + path_.string());
  return fmt::format("{:x}-{:x}", status.st_dev, status.st_ino);
}

}  // namespace tunectl
