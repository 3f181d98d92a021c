// Offloaded code runs under AddressSanitizer here. `--gtest_repeat` goes on to further random
// nests.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <sstream>

#include "base/process.h"
#include "compiler/analysis/transfers.h"
#include "compiler/codegen/compiler.h"
#include "compiler/splice/tuned_file.h"
#include "search/offload_planner.h"
#include "tests/random/blind_recipe.h"
#include "tests/random/campaign.h"
#include "tests/random/comparison.h"
#include "tests/support/scratch.h"

namespace tunectl::analysis {
namespace {

using random::Nest;
using testing::HasSubstr;

constexpr int kMemory = 2048;

Nest nestWith(const std::string& body) {
  return random::nestOf({{"a", "double", 2}, {"b", "double", 2}, {"c", "double", 2}}, body);
}

const Nest kProduct = nestWith(
    "for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) for (int k = 0; k < n; k++)\n"
    "  c[i][j] += a[i][k] * b[k][j];");
const Nest kStencil = nestWith(
    "for (int i = 1; i < n; i++) for (int j = 1; j < m; j++)\n"
    "  b[i][j] = a[i - 1][j] + a[i][j - 1] + a[i][j + 1] + a[i + 1][j];");
const Nest kSweeps = nestWith(
    "for (int t = 0; t < steps; t++) for (int i = 1; i < n; i++) for (int j = 1; j < m; j++)\n"
    "  a[i][j] = (a[i - 1][j] + a[i][j - 1] + a[i][j + 1] + a[i + 1][j]) / 4;");
const Nest kSometimes = nestWith(
    "for (int i = 0; i < n; i++) for (int j = 0; j <= i; j++)\n"
    "  if (a[j][i] > 0.5) b[i][2 * j] = 1;");

std::vector<std::string> compilerWith(bool copiesLate) {
  std::vector<std::string> command = {"clang-19", "-O0", "-DTUNECTL_AVAILABLE=1",
                                      "-ffp-contract=off", "-fsanitize=address"};
  if (!copiesLate) return command;
  command.insert(command.end(), {fmt::format("-DMEMORY_BYTES={}", kMemory), "-include",
                                 TUNECTL_SOURCE_DIR "/tests/analysis/late_copies.h"});
  return command;
}

std::string offloading(const std::string& before, int buffers) {
  return fmt::format("{}{}offload(memory={}, buffers={})", before, before.empty() ? "" : "; ",
                     kMemory, buffers);
}

std::string planned(const Compiler& compiler, const std::string& recipe) {
  return search::withOffloadPlanned(compiler.program(), recipe);
}

std::string refusalOf(const Nest& nest, const std::string& recipe) {
  try {
    const Compiler compiler(random::kernelOf(nest));
    compiler.lower(planned(compiler, recipe));
    return "";
  } catch (const InputError& error) {
    return error.diagnostic().cause;
  }
}

/// Returns how many of them ran their offloaded loops.
int expectSameBits(Nest nest, const std::vector<std::string>& recipes,
                   const std::vector<std::string>& command) {
  // Copies take in all that a branch might use.
  if (nest.text.find('?') != std::string::npos || nest.text.find("if (") != std::string::npos)
    nest.isTraceable = false;
  const Compiler compiler(random::kernelOf(nest));
  std::vector<random::Variant> files;
  for (const std::string& recipe : recipes)
    files.push_back({splice::spliced(nest.text, compiler.binding(),
                                     compiler.lower(planned(compiler, recipe)))});
  random::Dice dice(1);
  int same = 0;
  auto recipe = recipes.begin();
  for (const auto& [kind, detail, program] : compareAsCompiled(nest, files, command, dice)) {
    same += kind == random::Verdict::Kind::Same ? 1 : 0;
    EXPECT_LE(kind, random::Verdict::Kind::Unproven) << *recipe << '\n' << nest.text << detail;
    ++recipe;
  }
  return same;
}

struct Counts {
  Transfers transfers;
  long launchesBesideCopies = 0;
};

Counts countsOf(const Nest& nest, const std::string& recipe) {
  const Compiler compiler(random::kernelOf(nest));
  const Scratch scratch;
  std::vector<std::string> command = compilerWith(true);
  command.insert(command.end(),
                 {scratch.write("a.c", splice::spliced(nest.text, compiler.binding(),
                                                       compiler.lower(planned(compiler, recipe))) +
                                           R"(
    #include <stdio.h>
    static double a[120][120], b[120][120], c[120][120], results[99];
    int main(void) {
      kernel(45, 37, 5, 60, 120, a, b, c, results);
      printf("%ld %ld %ld %ld", bytesIn, bytesOut, copyCount, launchesBesideCopies);
    })"),
                  "-fuse-ld=mold", "-o", scratch.path("a")});
  const ProgramResult built = runProgram({.arguments = command});
  EXPECT_TRUE(built.status.succeeded()) << built.errors;
  std::istringstream output(runProgram({.arguments = {scratch.path("a")}}).output);
  Counts counts;
  output >> counts.transfers.bytesIn >> counts.transfers.bytesOut >> counts.transfers.copies >>
      counts.launchesBesideCopies;
  return counts;
}

const std::vector<std::pair<Nest, std::string>> kCases = {
    {kProduct, ""},
    {kProduct, "tile(S0: i=4, j=8, k=3); jam(S0.i, 2); vector(S0.j, 4)"},
    {kStencil, ""},
    {kSweeps, ""},
    {kSometimes, ""},
    {kSweeps, "skew(S0.i, t); skew(S0.j, t)"},
    {kProduct, "tile(S0: i=32, j=32, k=32)"}};

TEST(Offload, KeepsEveryBitWhetherCopiesAreEagerOrLate) {
  for (const auto& [nest, before] : kCases) {
    for (const bool copiesLate : {false, true})
      EXPECT_EQ(expectSameBits(nest, {offloading(before, 1), offloading(before, 2)},
                               compilerWith(copiesLate)),
                2);
  }
}

TEST(Offload, MovesWhatItPredicts) {
  for (const auto& [nest, before] : kCases) {
    for (const int buffers : {1, 2}) {
      const std::string recipe = offloading(before, buffers);
      SCOPED_TRACE(nest.text + recipe);
      const Compiler compiler(random::kernelOf(nest));
      const auto [predicted, overlapped] =
          transfersOf(compiler.replay(planned(compiler, recipe))[0].value(),
                      {{"n", 45}, {"m", 37}, {"steps", 5}});
      const Counts counted = countsOf(nest, recipe);
      EXPECT_GT(counted.transfers.copies, 0);
      EXPECT_EQ(counted.transfers.bytesIn, predicted.bytesIn);
      EXPECT_EQ(counted.transfers.bytesOut, predicted.bytesOut);
      EXPECT_EQ(counted.transfers.copies, predicted.copies);
      EXPECT_EQ(counted.launchesBesideCopies > 0, overlapped.copies > 0);
    }
  }
}

TEST(Offload, KeepsWhatTheNextTileReuses) {
  const Counts product = countsOf(kProduct, offloading("tile(S0: i=3, j=37, k=2)", 1));
  EXPECT_EQ(product.transfers.bytesOut, 8 * 45 * 37);
  // Strips as wide as the rows load each element of `a` once, though three rows use it.
  const Counts stencil = countsOf(kStencil, offloading("tile(S0: j=38, i=2)", 1));
  EXPECT_EQ(stencil.transfers.bytesIn, 8 * (46 * 38 - 4));
}

/// Of 2 rows of 32 bytes.
std::string inSlabs(std::string recipe) {
  return recipe.insert(recipe.size() - 1, ", rows=2, width=32");
}

std::vector<std::string> compilerForSlabs() {
  std::vector<std::string> command = compilerWith(true);
  command.insert(command.end(), {"-DONLY_ROWS=2", "-DONLY_WIDTH=32"});
  return command;
}

TEST(Offload, KeepsToOneSizeOfTransferAtTheEdgesToo) {
  for (const auto& [nest, before] : kCases) {
    const std::vector recipes = {inSlabs(offloading(before, 1)), inSlabs(offloading(before, 2))};
    EXPECT_EQ(expectSameBits(nest, recipes, compilerForSlabs()), 2);
  }
  EXPECT_GT(countsOf(kProduct, inSlabs(offloading("", 2))).launchesBesideCopies, 0);
}

TEST(Offload, KeepsEveryBitOfRandomNests) {
  static uint64_t seed = 0;
  for (int same = 0; same < 50;) {
    const Nest nest = random::randomNest(++seed);
    SCOPED_TRACE(seed);
    if (!refusalOf(nest, "").empty()) continue;
    const Compiler compiler(random::kernelOf(nest));
    random::Dice dice(seed);
    std::vector<std::string> recipes;
    for (int i = 0; i < 4; ++i) {
      std::string recipe =
          offloading(i < 2 ? "" : random::blindRecipe(compiler.program(), dice), 1 + i % 2);
      if (seed % 2 == 0) recipe = inSlabs(recipe);
      if (refusalOf(nest, recipe).empty()) recipes.push_back(recipe);
    }
    same += expectSameBits(nest, recipes, seed % 2 == 0 ? compilerForSlabs() : compilerWith(true));
    if (HasFailure()) return;
  }
}

TEST(Offload, WritesEachChoiceIntoTheRecipe) {
  EXPECT_EQ(planned(Compiler(random::kernelOf(kProduct)), "offload(memory=2K, buffers=2)"),
            "tile(S0: i=10, j=8, k=2); offload(memory=2K, at=S0.i.1, tiles=3); "
            "local(a, at=S0.k.1, buffers=2, keep=1); local(b, at=S0.k.1, buffers=2, keep=1); "
            "local(c, at=S0.j.1, buffers=2, keep=1)");
  // Each tile needs results of the one before, so it cannot be fetched ahead.
  EXPECT_EQ(planned(Compiler(random::kernelOf(kSweeps)), "offload(memory=2K, buffers=2)"),
            "tile(S0: i=30, j=2); offload(memory=2K, at=S0.i.1, tiles=2); "
            "local(a, at=S0.j.1, keep=1)");
}

TEST(Offload, RefusesWhatItCannotDo) {
  EXPECT_THAT(refusalOf(kProduct, "offload(memory=4K); offload(memory=4K)"), HasSubstr("already"));
  EXPECT_THAT(refusalOf(kProduct, "offload(memory=4K); pack(b, at=S0)"), HasSubstr("its buffers"));
  EXPECT_THAT(refusalOf(kProduct, "offload(memory=4K, tiles=1)"), HasSubstr("needs at="));
  EXPECT_THAT(refusalOf(kProduct, "reverse(S0.k); offload(memory=4K)"), HasSubstr("dependence"));
  EXPECT_THAT(refusalOf(kProduct, "offload(memory=16)"), HasSubstr("the smallest needs"));
  EXPECT_THAT(refusalOf(kProduct, "offload(memory=4K, rows=2)"), HasSubstr("go together"));
  EXPECT_THAT(refusalOf(kProduct, "offload(memory=4K, rows=2, width=12)"),
              HasSubstr("cuts an element"));
  EXPECT_THAT(refusalOf(kProduct,
                        "tile(S0: i=2, j=4, k=4); offload(memory=4K, at=S0.i.1, tiles=3, "
                        "rows=2, width=32); local(a, at=S0.k.1, keep=1)"),
              HasSubstr("keeps nothing"));
  EXPECT_THAT(refusalOf(kProduct, "offload(buffers=2)"), HasSubstr("expected memory="));
  EXPECT_THAT(refusalOf(kProduct, "parallel(S0.i); offload(memory=1M)"),
              HasSubstr("no loop may be parallel"));
  EXPECT_THAT(refusalOf(nestWith("for (int i = 0; i < n; i++) a[0][(int)b[0][i]] = 1;"),
                        "offload(memory=1M)"),
              HasSubstr("data choose"));
}

}  // namespace
}  // namespace tunectl::analysis
