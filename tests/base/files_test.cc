#include "base/files.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include "base/file_lock.h"
#include "tests/support/scratch.h"

namespace tunectl {
namespace {

namespace fs = std::filesystem;

TEST(Files, ReplacingKeepsTheModeAndTheLinkAndLeavesNoDraft) {
  const Scratch scratch;
  const std::string file = scratch.write("real.c", "old");
  fs::permissions(file, fs::perms(0640));
  fs::create_symlink("real.c", scratch.path("link.c"));
  const std::string bytes("new\r\n\0\xe9", 7);

  writeFileAtomically(scratch.path("link.c"), bytes);

  EXPECT_EQ(readFile(file), bytes);
  EXPECT_TRUE(fs::is_symlink(scratch.path("link.c")));
  EXPECT_EQ(fs::status(file).permissions(), fs::perms(0640));
  EXPECT_EQ(std::distance(fs::directory_iterator(scratch.path()), {}), 2);
}

TEST(Files, AFailedWriteNamesTheFileAndTheCause) {
  const Scratch scratch;
  const std::string path = scratch.path("missing/out.c");
  EXPECT_THAT(
      [&] { writeFileAtomically(path, "text"); },
      testing::ThrowsMessage<SystemError>(path + ": cannot create it: No such file or directory"));
}

TEST(FileLock, HasOneHolderAtATime) {
  const Scratch scratch;
  std::optional<FileLock> first(scratch.path("lock"));
  FileLock second(scratch.path("lock"));
  ASSERT_TRUE(first->acquire(Clock::now()));
  EXPECT_FALSE(second.acquire(secondsFromNow(0.02)));
  EXPECT_THAT(second.holder(), testing::StartsWith("process " + std::to_string(getpid()) + " on "));
  first.reset();
  EXPECT_TRUE(second.acquire(Clock::now()));
}

/// Record locks are the kind that cluster file systems share among their nodes.
TEST(FileLock, IsARecordLockThatOutlastsOtherDescriptors) {
  const Scratch scratch;
  FileLock held(scratch.path("lock"));
  ASSERT_TRUE(held.acquire(Clock::now()));
  readFile(scratch.path("lock"));
  const Descriptor other(open(scratch.path("lock").c_str(), O_RDWR | O_CLOEXEC));
  EXPECT_EQ(lockf(other.get(), F_TLOCK, 0), -1);
}

TEST(FileLock, AFileMadeAgainIsAnotherLock) {
  const Scratch scratch;
  const FileLock old(scratch.path("lock"));
  EXPECT_EQ(FileLock(scratch.path("./lock")).identity(), old.identity());
  fs::remove(scratch.path("lock"));
  EXPECT_NE(FileLock(scratch.path("lock")).identity(), old.identity());
}

}  // namespace
}  // namespace tunectl
