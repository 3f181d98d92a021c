#include "client/lock/turn.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

namespace tunectl::client {

// Only record locks hold across the nodes of GPFS, and a folder takes none. The lock itself is
// replaced, so they queue on a file beside it, which each removes so as to leave no litter.
TurnAtLock::TurnAtLock(const std::filesystem::path& lock)
    : path_(weakly_canonical(absolute(lock))) {
  path_.replace_filename('.' + path_.filename().string() + ".turn");
  while (true) {
    file_ = Descriptor(open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666));
    struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    if (!file_ || TEMP_FAILURE_RETRY(fcntl(file_.get(), F_OFD_SETLKW, &whole)) != 0)
      throwErrno("cannot lock " + path_.string());
    struct stat held{};
    struct stat named{};
    if (fstat(file_.get(), &held) == 0 && stat(path_.c_str(), &named) == 0 &&
        held.st_ino == named.st_ino)
      return;
  }
}

TurnAtLock::~TurnAtLock() { unlink(path_.c_str()); }

}  // namespace tunectl::client
