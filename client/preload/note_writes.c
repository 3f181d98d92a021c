// Is loaded into every process of a program's first build. It notes each file that is opened for
// writing, renamed or linked, so that products are found wherever the build puts them.

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

// A note is a full path and a zero, in one write. It asks the kernel, lest it note itself.
static void note(int file) {
  const char* list = getenv("TUNECTL_WRITTEN");
  if (file < 0 || list == NULL) return;
  const int error = errno;
  char place[32];
  char path[PATH_MAX];
  snprintf(place, sizeof place, "/proc/self/fd/%d", file);
  const ssize_t length = readlink(place, path, sizeof path - 1);
  const long notes =
      length > 0 ? syscall(SYS_openat, AT_FDCWD, list, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
  if (notes >= 0) {
    path[length] = '\0';
    syscall(SYS_write, notes, path, length + 1);
    syscall(SYS_close, notes);
  }
  errno = error;
}

static void noteName(int folder, const char* name) {
  const int file = (int)syscall(SYS_openat, folder, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
  note(file);
  if (file >= 0) close(file);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and lists.

// The C library's headers rename and wrap these functions, so each is named for the linker alone.
#define STAND_IN(type, name, parameters)     \
  type own_##name parameters __asm__(#name); \
  type own_##name parameters
#define REAL(name) (__extension__(__typeof__(&own_##name)) dlsym(RTLD_NEXT, #name))

#define OPENS(name, parameters, ...)                                                              \
  STAND_IN(int, name, parameters) {                                                               \
    va_list rest;                                                                                 \
    va_start(rest, flags);                                                                        \
    const int mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, int) : 0; \
    va_end(rest);                                                                                 \
    const int file = REAL(name)(__VA_ARGS__, flags, mode);                                        \
    if ((flags & O_ACCMODE) != O_RDONLY) note(file);                                              \
    return file;                                                                                  \
  }

#define OPENS_PLAINLY(name, writes, parameters, ...) \
  STAND_IN(int, name, parameters) {                  \
    const int file = REAL(name)(__VA_ARGS__);        \
    if (writes) note(file);                          \
    return file;                                     \
  }

#define OPENS_STREAM(name)                                                    \
  STAND_IN(FILE*, name, (const char* path, const char* mode)) {               \
    FILE* stream = REAL(name)(path, mode);                                    \
    if (stream != NULL && strpbrk(mode, "wa+") != NULL) note(fileno(stream)); \
    return stream;                                                            \
  }

#define NAMES(name, folder, parameters, ...)    \
  STAND_IN(int, name, parameters) {             \
    const int result = REAL(name)(__VA_ARGS__); \
    if (result == 0) noteName(folder, to);      \
    return result;                              \
  }

// NOLINTEND(bugprone-macro-parentheses)

OPENS(open, (const char* path, int flags, ...), path)
OPENS(open64, (const char* path, int flags, ...), path)
OPENS(openat, (int in, const char* path, int flags, ...), in, path)
OPENS(openat64, (int in, const char* path, int flags, ...), in, path)
OPENS_PLAINLY(creat, 1, (const char* path, mode_t mode), path, mode)
OPENS_PLAINLY(creat64, 1, (const char* path, mode_t mode), path, mode)
// What _FORTIFY_SOURCE calls where no mode is given.
OPENS_PLAINLY(__open_2, (flags & O_ACCMODE), (const char* path, int flags), path, flags)
OPENS_PLAINLY(__open64_2, (flags & O_ACCMODE), (const char* path, int flags), path, flags)
OPENS_PLAINLY(__openat_2, (flags & O_ACCMODE), (int in, const char* path, int flags), in, path,
              flags)
OPENS_PLAINLY(__openat64_2, (flags & O_ACCMODE), (int in, const char* path, int flags), in, path,
              flags)
OPENS_STREAM(fopen)
OPENS_STREAM(fopen64)
NAMES(rename, AT_FDCWD, (const char* from, const char* to), from, to)
NAMES(link, AT_FDCWD, (const char* from, const char* to), from, to)
NAMES(renameat, in, (int at, const char* from, int in, const char* to), at, from, in, to)
NAMES(renameat2, in, (int at, const char* from, int in, const char* to, unsigned flags), at, from,
      in, to, flags)
NAMES(linkat, in, (int at, const char* from, int in, const char* to, int flags), at, from, in, to,
      flags)
