#pragma once

#include <string>
#include <utility>

namespace tunectl::fortran {

/// Why some statements have no C that stands for them.
struct Refusal {
  std::string cause;
  int line = 0;  ///< In the user's file.
};

[[noreturn]] inline void refuse(std::string cause, int line = 0) {
  throw Refusal{std::move(cause), line};
}

}  // namespace tunectl::fortran
