#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "compiler/model/program.h"
#include "search/search.h"
#include "tests/compiler/outcome.h"
#include "tests/random/campaign.h"

namespace tunectl::search {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

inline random::Nest nest(const std::string& body) {
  return random::nestOf(
      {{"a", "double", 2}, {"b", "double", 2}, {"c", "double", 2}, {"x", "double", 1}},
      body + '\n');
}

inline const std::string kGrid = "for (int i = 1; i < n; i++) for (int j = 1; j < m; j++) ";
inline const std::string kSteps = "for (int t = 0; t < steps; t++) ";
inline const random::Nest kProduct =
    nest(kGrid + "for (int k = 0; k < n; k++) c[i][j] += a[i][k] * b[k][j];");

inline Target target(int vectorBytes = 64) {
  return {.sizes = {{"n", 2000}, {"m", 2000}, {"steps", 50}, {"side", 2008}, {"wide", 4016}},
          .machine = {.cacheBytes = {32 << 10, 1 << 20, 16 << 20},
                      .vectorBytes = vectorBytes,
                      .vectorRegisters = vectorBytes == 64 ? 32 : 16}};
}

inline model::Program programOf(const random::Nest& kernel) {
  return model::Program(random::kernelOf(kernel).kernel);
}

inline Candidate first(const random::Nest& kernel, const Target& on = target()) {
  return rank(programOf(kernel), on, 1).at(0);
}

}  // namespace tunectl::search
