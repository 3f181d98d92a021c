// Whatever the search makes of a nest, each iteration keeps the rounding that `contract` gave it.

#include <fmt/format.h>

#include "compiler/codegen/compiler.h"
#include "compiler/splice/tuned_file.h"
#include "tests/random/comparison.h"
#include "tests/search/examples.h"

namespace tunectl::search {
namespace {

struct Rounded {
  std::string name;
  std::string loops;
  std::string contract;
  std::string isInGroup;  ///< Where the sum is then left unfused.
};

void PrintTo(const Rounded& rounded, std::ostream* out) { *out << rounded.name; }

class Roundings : public testing::TestWithParam<Rounded> {};

TEST_P(Roundings, SurviveEveryRecipe) {
#ifdef __x86_64__
  if (!__builtin_cpu_supports("fma")) GTEST_SKIP() << "this processor cannot fuse";
#else
  GTEST_SKIP() << "the command is for x86-64";
#endif
  const auto& [name, loops, contract, isInGroup] = GetParam();
  const random::Nest plain = nest(loops + "c[i][j] += a[i][k] * b[k][j];");
  const random::Nest spelt =
      nest(fmt::format("{}c[i][j] = {} ? c[i][j] + a[i][k] * b[k][j] : "
                       "__builtin_fma(a[i][k], b[k][j], c[i][j]);",
                       loops, isInGroup));
  const Compiler compiler(random::kernelOf(plain));
  Target small = target(32);
  small.sizes = {{"n", 100}, {"m", 100}, {"side", 108}, {"wide", 216}};
  std::vector<Candidate> candidates = rank(compiler.program(), small, 2);
  extend(candidates, sample(compiler.program(), small, 8, 1));
  const auto variants = mapped(candidates, [&, &steps = contract](const Candidate& one) {
    return random::Variant{
        splice::spliced(plain.text, compiler.binding(), compiler.lower(steps + "; " + one.recipe))};
  });
  random::Dice dice(1);
  const auto verdicts = random::compareAsCompiled(spelt, variants,
                                                  {"clang-19", "-O0", "-mfma", "-ffp-contract=off",
                                                   "-DTUNECTL_AVAILABLE=1", "-DTUNECTL_FUSING=1"},
                                                  dice);
  for (size_t k = 0; k < verdicts.size(); ++k)
    EXPECT_EQ(verdicts[k].kind, random::Verdict::Kind::Same)
        << candidates[k].recipe << ": " << verdicts[k].detail;
}

INSTANTIATE_TEST_SUITE_P(
    OfLeftOverIterations, Roundings,
    testing::Values(Rounded{"OfTheSum", kGrid + "for (int k = 0; k < n; k++) ",
                            "contract(S0: none); contract(S0: right, last=4, at=k)",
                            "k < n / 4 * 4"},
                    Rounded{"OfAnOuterLoop", kGrid + "for (int k = 0; k < n; k++) ",
                            "contract(S0: none); contract(S0: right, last=8, at=j)",
                            "j - 1 < (m - 1) / 8 * 8"},
                    Rounded{"OfAFallingTriangle", kGrid + "for (int k = i; k > 0; k--) ",
                            "contract(S0: none); contract(S0: right, last=2, at=k, spare=1)",
                            "i - k < (i - 1) / 2 * 2"},
                    Rounded{"AtTwoLevels", kGrid + "for (int k = 0; k < m; k++) ",
                            "contract(S0: right); contract(S0: none, last=8, at=k); contract(S0: "
                            "right, last=2, at=k)",
                            "(k >= m / 8 * 8 && k < m / 2 * 2)"}),
    [](const auto& info) { return std::to_string(info.index); });

}  // namespace
}  // namespace tunectl::search
