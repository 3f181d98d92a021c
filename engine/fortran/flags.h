#pragma once

#include <string>
#include <vector>

#include "compiler/fortran/translate/tree.h"
#include "engine/build.h"
#include "engine/compile_commands.h"

namespace tunectl::engine {

/// Of a command for gfortran: the flags that decide what a file means, with absolute paths.
std::vector<std::string> fortranFlagsOf(const Command& command);

/// What such flags ask for.
struct FortranOptions {
  /// Throws InputError for a flag that cannot be honoured.
  FortranOptions(const std::string& path, const Build& build);

  fortran::tree::Request request;
  fortran::Dialect dialect;
};

}  // namespace tunectl::engine
