// Small structs, and columns that take turns in memory.

#include <fmt/ranges.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/compiler/each_build.h"

namespace tunectl::outcome {
namespace {

using testing::HasSubstr;
using testing::Not;

using Columns = std::pair<std::string, int>;

class Interleaving : public testing::TestWithParam<Columns> {};

/// At each stride, one loop reads all columns and one leaves out the last. Both store them all.
TEST_P(Interleaving, KeepsEachColumnAtEveryStride) {
  const auto& [type, lanes] = GetParam();
  std::string loops;
  std::vector<std::string> steps;
  for (int stride = 2; stride < std::min(lanes, 9); ++stride) {
    for (int read = stride; read >= std::max(stride - 1, 2); --read) {
      steps.push_back(fmt::format("vector(S{}.i, {})", steps.size(), lanes));
      loops += fmt::format("for (int i = 0; i < n; i++) {{ {} first = a[{} * i];", type, stride);
      for (int column = 0; column < stride; ++column) {
        loops += fmt::format("b[{0} * i + {1}] += a[{0} * i + {2}] - first;", stride, column,
                             (column + 1) % read);
      }
      loops += "}\n";
    }
  }
  const Nest nest =
      nestOf({{"a", type, 2, Nest::Layout::Flat}, {"b", type, 2, Nest::Layout::Flat}}, loops);
  const std::string recipe = fmt::to_string(fmt::join(steps, "; "));
  EXPECT_THAT(loopsOf(nest, recipe), Not(HasSubstr("lane(")));
  EXPECT_EQ(faultsInEachBuild(nest, {recipe}), "");
}

INSTANTIATE_TEST_SUITE_P(OfEachSize, Interleaving,
                         testing::Values(Columns{"unsigned char", 8}, Columns{"signed char", 16},
                                         Columns{"unsigned char", 32}, Columns{"short", 8},
                                         Columns{"unsigned short", 16}, Columns{"float", 8},
                                         Columns{"float", 16}, Columns{"double", 4}),
                         [](const auto& info) {
                           return info.param.first.substr(info.param.first.rfind(' ') + 1) +
                                  std::to_string(info.param.second);
                         });

TEST(Structs, ShareTheirLoadsThoughAFieldIsUnused) {
  const std::string file = R"(
    typedef struct { unsigned char r, g, b, a; } Pixel;
    void kernel(int n, const Pixel *restrict p, unsigned char *restrict grey) {
      for (int i = 0; i < n; i++) grey[i] = (p[i].r + 2 * p[i].g + p[i].b) / 4;
    })";
  const std::string recipe = "narrow(S0); vector(S0.i, 16)";
  EXPECT_THAT(loopsOf({file}, withTarget(recipe, "avx2")), Not(HasSubstr("p_g[")));
  EXPECT_EQ(traceOf(file, forThisProcessor(recipe), R"(
    Pixel p[32];
    unsigned char grey[32];
    for (int i = 0; i < 32; i++) p[i] = (Pixel){i, 7 * i, 255 - i, 99};
    kernel(32, p, grey);
    for (int i = 0; i < 32; i++) if (grey[i] != (14 * i + 255) / 4) return 1;
    return 0;)"),
            "tunectl: tuned\n");
}

TEST(Stage, DealsOutRowsInWhichLanesLeap) {
  const Nest colours = nestOf({{"a", "double", 2}, {"b", "float", 2}}, R"(
    for (int t = 0; t < steps; t++) for (int c = 0; c < 2; c++) for (int i = 1; i < n; i++)
      for (int j = 1 + (i + c) % 2; j < m; j += 2)
        a[i][j] += (a[i][j - 1] + a[i][j + 1] - a[i - 1][j] - a[i + 1][j]) / 8 + b[i][j];)");
  const std::string recipe = "vector(S0.j, 4); stage(a, at=S0); stage(b, at=S0)";
  EXPECT_THAT(loopsOf(colours, recipe), Not(HasSubstr("compose(")));
  EXPECT_EQ(faultsInEachBuild(colours, {recipe, "vector(S0.j, 8); stage(a, at=S0.t)"}), "");

  const Nest triples = nestOf({{"a", "float", 2, Nest::Layout::Flat}}, R"(
    for (int t = 0; t < steps; t++) for (int i = n; i > 0; i--) {
      float was = a[3 * i];
      a[3 * i] = a[3 * i + 1] + was, a[3 * i + 1] = a[3 * i + 2], a[3 * i + 2] = was;
    })");
  EXPECT_EQ(faultsInEachBuild(triples, {"vector(S0.i, 4); stage(a, at=S0)"}), "");
}

std::string withPadding(const std::string& body) {
  return R"(
    typedef struct { double x; int hits; } Dot;
    static Dot moved(Dot dot) { dot.x += 1; return dot; }
    void kernel(int n, Dot *restrict p, const Dot *restrict q, const int *restrict at) {
      for (int i = 0; i < n; i++) { )" +
         body + " } }";
}

TEST(Structs, WithPaddingMayBeStoredBack) {
  for (const char* body : {"Dot dot = p[i]; dot.x += 1; p[i] = dot;", "p[i] = moved(p[i]);"}) {
    EXPECT_EQ(traceOf(withPadding(body), "vector(S0.i, 4)", R"(
      Dot p[9];
      __builtin_memset(p, 7, sizeof p);
      for (int i = 0; i < 9; i++) p[i].x = i;
      kernel(9, p, 0, 0);
      return p[8].x != 9 || ((char *)p)[sizeof p - 1] != 7;)"),
              "tunectl: tuned\n")
        << body;
  }
}

TEST(Structs, WithPaddingFromElsewhereAreNotStored) {
  for (const char* body : {
           "p[i] = q[i];",
           "p[i] = moved(q[i]);",
           "p[i] = moved(p[i + 1]);",
           "p[i] = (Dot){1, 2};",
           "Dot dot = p[i]; if (dot.x < 0) dot = q[i]; p[i] = dot;",
           "Dot dot = {0}; if (at[i]) dot = p[i]; p[i] = dot;",
           "Dot dot = p[i]; __builtin_memset(&dot, 0, sizeof dot); p[i] = dot;",
           "Dot dot = p[i]; for (int k = 0; k < n; k++) { p[i] = dot; dot = q[k]; }",
           "Dot a = p[i], b = a; for (int k = 0; k < n; k++) { b = a; a = q[k]; } p[i] = b;",
       })
    EXPECT_THAT(refusalOf({withPadding(body)}, ""), HasSubstr("which has padding")) << body;
}

}  // namespace
}  // namespace tunectl::outcome
