#include "compiler/codegen/c/c_printer.h"

#include <gmock/gmock.h>

#include <algorithm>

namespace tunectl::codegen {
namespace {

TEST(CPrinter, ALongChainOfBoundsNestsShallowly) {
  constexpr int kTerms = 1000;
  ir::Expr least = ir::variable("n0_");
  for (int k = 1; k < kTerms; ++k)
    least = ir::binary(ir::Op::Min, least, ir::variable("n" + std::to_string(k) + "_"));
  const Storage storage{};
  const std::set<std::string> reserved;
  const std::string text = CPrinter(storage, reserved).expression(least);

  int depth = 0;
  int deepest = 0;
  for (const char c : text) deepest = std::max(deepest, depth += (c == '(') - (c == ')'));
  EXPECT_EQ(deepest, 10);
  EXPECT_EQ(std::ranges::count(text, ','), kTerms - 1);
}

}  // namespace
}  // namespace tunectl::codegen
