#pragma once

#include <cstdlib>
#include <string>

namespace tunectl::gpu {

inline bool isReal() { return std::getenv("TUNECTL_TEST_REAL_GPU") != nullptr; }

/// Has the programs that this one starts load the stand-in, unless a real GPU is asked for.
inline void chooseDriver() {
  if (isReal()) return;
  const char* others = std::getenv("LD_LIBRARY_PATH");
  const std::string path = TUNECTL_STAND_IN_FOLDER + (others ? ':' + std::string(others) : "");
  setenv("LD_LIBRARY_PATH", path.c_str(), 1);
}

}  // namespace tunectl::gpu
