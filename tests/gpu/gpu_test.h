#pragma once

#include <gmock/gmock.h>

#include "base/cuda_libraries.h"
#include "tests/gpu/driver_choice.h"

namespace tunectl::gpu {

/// Skips where there is no NVRTC, which `./dev test` installs if it can.
template <typename Base = testing::Test>
class WithNvrtc : public Base {
 protected:
  WithNvrtc() { chooseDriver(); }

  void SetUp() override {
    if (!CudaLibrary::nvrtc()) GTEST_SKIP() << "NVRTC is not installed";
  }
};

/// For what only the stand-in can show or be made to do.
template <typename Base = testing::Test>
class WithStandIn : public WithNvrtc<Base> {
 protected:
  void SetUp() override {
    if (isReal()) GTEST_SKIP() << "this needs the stand-in";
    WithNvrtc<Base>::SetUp();
  }
};

}  // namespace tunectl::gpu
