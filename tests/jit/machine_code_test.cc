#include "jit/code/machine_code.h"

#include <gmock/gmock.h>

#include <vector>

#if defined(__x86_64__)

// Two loops in an outer one: a chain of multiplications, and independent divisions.
asm(R"(
  .text
testOuter:
  mov %edi, %eax
testChain:
  mulsd %xmm1, %xmm0
  mulsd %xmm1, %xmm0
  mulsd %xmm1, %xmm0
  dec %eax
  jnz testChain
testDivisions:
  .irp n, 2, 3, 4, 5
  movapd %xmm0, %xmm\n
  divpd %xmm1, %xmm\n
  .endr
  dec %edi
  jnz testDivisions
testBetween:
  dec %esi
  jnz testOuter
  ret
  .fill 16
)");
extern "C" const uint8_t testOuter[], testChain[], testDivisions[], testBetween[];

namespace tunectl::jit {
namespace {

std::optional<v1::LoopEstimate> estimateAt(std::vector<const uint8_t*> places) {
  return simulateHottestLoop(places);
}

TEST(MachineCode, TellsAChainFromABusyPort) {
  const auto chain = estimateAt({testChain, testDivisions, testChain + 4, testBetween});
  if (!chain) GTEST_SKIP() << "LLVM has no model of this processor";
  EXPECT_EQ(chain->instructions(), 5);
  EXPECT_EQ(chain->time_share(), 0.5);
  EXPECT_EQ(chain->bound_by(), "latency");
  EXPECT_THAT(chain->cycles_per_iteration(), testing::AllOf(testing::Ge(9), testing::Le(20)));

  const auto divisions = estimateAt({testDivisions}).value();
  EXPECT_EQ(divisions.instructions(), 10);
  EXPECT_EQ(divisions.bound_by(), "port");
  EXPECT_NE(divisions.port(), "");
}

TEST(MachineCode, SaysNothingOfAnOuterLoop) {
  EXPECT_FALSE(estimateAt({testOuter, testBetween}));
  EXPECT_FALSE(estimateAt({}));
}

}  // namespace
}  // namespace tunectl::jit

#endif
