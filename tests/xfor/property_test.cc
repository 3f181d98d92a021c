// Random xfors against the language's definition. `--gtest_shuffle --gtest_repeat=N` runs other
// seeds.

#include <fmt/format.h>

#include <array>

#include "tests/xfor/program.h"
#include "tests/xfor/xfor_site.h"

namespace tunectl {
namespace {

using random::XforProgram;
using RandomXfors = XforSite;

constexpr std::array kSizes = {-1, 0, 1, 2, 5};

uint64_t seed() {
  return GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed() : 1;
}

TEST_F(RandomXfors, RunInTheOrderOfTheDefinition) {
  constexpr int kPrograms = 60;
  const auto printing = [](int body, const Words& indices) {
    return fmt::format("printf(\"{}:{}\\n\", {});", body,
                       fmt::join(Words(indices.size(), "%d"), ","), fmt::join(indices, ", "));
  };
  random::Dice dice(seed());
  std::string file = "#include <stdio.h>\n";
  std::string calls;
  Words texts;
  Words traces;
  for (int number = 0; number < kPrograms; ++number) {
    const XforProgram program(dice);
    file += fmt::format("void f{}(int n) {{\n(void)n;\n{}}}\n", number,
                        texts.emplace_back(program.text(printing)));
    std::string& trace = traces.emplace_back();
    for (const int n : kSizes) {
      calls += fmt::format("f{}({});\n", number, n);
      for (const auto& [body, indices] : program.instances(n))
        trace += fmt::format("{}:{}\n", body, fmt::join(indices, ","));
    }
    calls += "putchar('#');\n";
  }
  scratch.write("input.c", file + "int main(void) {\n" + calls + "}\n");
  succeed({"xfor", "input.c", "-o", "plain.c"});
  // A nest that can never run leaves its indices unused.
  std::istringstream output(outputOf({"-Wno-unused-variable", "plain.c"}));
  for (int number = 0; number < kPrograms; ++number) {
    std::string trace;
    std::getline(output, trace, '#');
    ASSERT_TRUE(trace == traces[number]) << texts[number] << trace.substr(0, 2000);
  }
}

TEST_F(RandomXfors, KeepTheirResultsThroughTheModel) {
  constexpr int kPrograms = 5;
  static constexpr int kMiddle = 100;
  const auto mixing = [](int body, const Words& indices) {
    return fmt::format(
        "cell[{0}][{1} + {2}] = 3 * cell[{0}][{1} + {2}] + cell[{3}][{1} + {4}] + {5};", body % 2,
        kMiddle, indices.back(), 1 - body % 2, indices.front(), body + 1);
  };
  scratch.write("main.c", fmt::format(R"(#include <stdio.h>
unsigned cell[2][{0}];
void f(int n);
int main(void) {{
  const int sizes[] = {{{1}}};
  for (int k = 0; k < {2}; k++) f(sizes[k]);
  for (int k = 0; k < {0}; k++) printf("%u %u ", cell[0][k], cell[1][k]);
}})",
                                      2 * kMiddle, fmt::join(kSizes, ", "), kSizes.size()));
  random::Dice dice(seed());
  for (int number = 0; number < kPrograms;) {
    const XforProgram program(dice);
    if (program.instances(kSizes.back()).size() < 10) continue;
    ++number;
    std::vector<std::array<unsigned, 2>> cell(size_t{2} * kMiddle);
    for (const int n : kSizes) {
      for (const auto& [body, indices] : program.instances(n)) {
        unsigned& target = cell.at(kMiddle + indices.back())[body % 2];
        target = 3 * target + cell.at(kMiddle + indices.front())[1 - body % 2] + body + 1;
      }
    }
    std::string expected;
    for (const auto& pair : cell) expected += fmt::format("{} {} ", pair[0], pair[1]);
    const std::string text = program.text(mixing);
    scratch.write("f.c",
                  fmt::format("extern unsigned cell[2][{}];\nvoid f(int n) {{\n(void)n;\n{}}}\n",
                              2 * kMiddle, text));
    succeed({"apply", "f.c", "--size", "n=5", "--recipe", "", "-o", "modelled.c"});
    EXPECT_EQ(outputOf({"-w", "modelled.c", "main.c"}), expected) << text;
    succeed({"apply", "f.c", "--size", "n=5", "--recipe", "", "--format", "xfor", "-o", "again.c"});
    succeed({"xfor", "again.c", "-o", "plain.c"});
    EXPECT_EQ(outputOf({"-w", "plain.c", "main.c"}), expected) << text;
  }
}

}  // namespace
}  // namespace tunectl
