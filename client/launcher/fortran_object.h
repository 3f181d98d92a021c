#pragma once

#include <string>
#include <vector>

#include "base/process.h"
#include "client/launcher/leftovers.h"

namespace tunectl::client {

/// What a tuned Fortran file calls. It goes into that file's own object, so that the build has
/// nothing more to compile or link.
class Companions {
 public:
  /// `command` compiles the Fortran file, which is its word `input`. The last text is C, and any
  /// before it are Fortran.
  Companions(const std::vector<std::string>& command, size_t input, std::vector<std::string> texts);

  /// Before the command is run. If that links, it gets their objects.
  ProgramResult compile(std::vector<std::string>& command);
  /// After it.
  ProgramResult merge() const;

 private:
  SweptFolder folder_;
  std::vector<std::string> compiler_;  ///< With the flags that shape code.
  std::vector<std::string> texts_;
  std::vector<std::string> objects_;
  std::string output_;  ///< Empty where the command links.
};

}  // namespace tunectl::client
