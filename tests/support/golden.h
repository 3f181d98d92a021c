#pragma once

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <string>

#include "base/files.h"
#include "base/host.h"

namespace tunectl {

/// Compares the text with tests/golden/SUITE.TEST.txt. To write those files anew,
/// run `TUNECTL_RENEW_GOLDEN=1 ./dev test -L golden`, and read what git shows.
inline void expectGolden(const std::string& text) {
  const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
  const std::string path = fmt::format("{}/tests/golden/{}.{}.txt", TUNECTL_SOURCE_DIR,
                                       test.test_suite_name(), test.name());
  if (!environmentVariable("TUNECTL_RENEW_GOLDEN").empty()) writeFileAtomically(path, text);
  EXPECT_EQ(text, readFile(path)) << "if this is meant, run again with TUNECTL_RENEW_GOLDEN=1";
}

}  // namespace tunectl
