// Is loaded into every process of an intercepted build. One that is a compiler becomes
// `tunectl --intercepted` before its `main` starts. So it does not matter what started the
// compiler, nor by which path, and a wrapper such as mpicc is seen through.

#include <fnmatch.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

static const char* nameOf(const char* path) {
  const char* slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

// Each may have a target before it and a version after, as x86_64-linux-gnu-gcc-12 has.
static bool isCompiler(const char* path) {
  static const char* const names[] = {"cc",  "gcc",     "clang", "gfortran", "f77",
                                      "f95", "icc",     "icx",   "nvc",      "c++",
                                      "g++", "clang++", "icpc",  "icpx",     "nvc++"};
  static const char* const spellings[] = {"%s", "%s-[0-9]*", "*-%s", "*-%s-[0-9]*"};
  for (size_t n = 0; n < sizeof names / sizeof *names; ++n) {
    for (size_t s = 0; s < sizeof spellings / sizeof *spellings; ++s) {
      char pattern[32];
      snprintf(pattern, sizeof pattern, spellings[s], names[n]);
      if (fnmatch(pattern, nameOf(path), 0) == 0) return true;
    }
  }
  return false;
}

static bool isLauncher(const char* path) {
  static const char* const names[] = {"buildcache", "ccache", "distcc", "icecc", "sccache"};
  for (size_t n = 0; n < sizeof names / sizeof *names; ++n) {
    if (strcmp(names[n], nameOf(path)) == 0) return true;
  }
  return false;
}

// glibc gives a constructor the arguments of `main`.
__attribute__((constructor)) static void handOver(int count, char** words) {
  char* tunectl = getenv("TUNECTL_INTERCEPTOR");
  if (tunectl == NULL || count < 2) return;
  // Were the compiler caught below a cache, that would keep a tuned object as the original's.
  const bool launches = isLauncher(words[0]) && words[1][0] != '-';
  if (launches && !isCompiler(words[1])) execvp(words[1], words + 1);
  if (!launches && !isCompiler(words[0])) return;

  char** command = calloc(count + 4, sizeof *command);
  if (command != NULL) {
    command[0] = tunectl;
    command[1] = "--intercepted";
    command[2] = (char*)getauxval(AT_EXECFN);
    for (int k = 0; k < count; ++k) command[k + 3] = words[k];
    execv(tunectl, command);
  }
  perror(tunectl);
  _exit(EXIT_FAILURE);
}
