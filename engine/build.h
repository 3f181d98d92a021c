#pragma once

#include <string>
#include <vector>

#include "proto/engine.pb.h"

namespace tunectl::engine {

/// How the user compiles a file.
struct Build {
  /// The compiler, and the flags that decide how fast its code is. Empty where it is not known.
  std::vector<std::string> compiler;
  /// Those that decide what the file means, with absolute paths.
  std::vector<std::string> flags;
  /// Those among them that only CPATH or C_INCLUDE_PATH asks for.
  std::vector<std::string> ambientFlags;
  /// What the compiler defines by itself, or else this Clang under the same flags.
  std::vector<std::string> predefined;
  std::vector<std::string> predefiningFlags;  ///< Those that it was asked with.

  // For a Fortran file, whose `flags` are those of its C.
  std::vector<std::string> fortranFlags;
  std::vector<v1::FortranCallee> callees;
  bool isCompilerNamed = false;  ///< Otherwise it is `gfortran -O3 -march=native`.
};

/// By `-p`, then the request's command, whose compiler replaces that of `-p`, then `-I` and `-D`.
/// With no compiler named, it is `cc -O3 -march=native`. Throws InputError.
Build buildFor(const v1::InspectRequest& request);

}  // namespace tunectl::engine
