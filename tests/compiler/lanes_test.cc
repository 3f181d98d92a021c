// What vectors do with structs, small integers and the maths library, under each compiler and each
// instruction set that this processor has.

#include <fmt/ranges.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/compiler/each_build.h"

namespace tunectl::outcome {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

TEST(Vectors, LoadNeighboursThatDataPlaceAsWords) {
  for (const char* type : {"float", "short", "unsigned char", "signed char"}) {
    const Nest nest = nestOf({{"at", "int", 1}, {"a", type, 2}, {"b", "int", 2}}, R"(
      for (int i = 0; i < n; i++) {
        int p = at[i] & 1, q = at[i + 1] & 1;
        b[0][i] = (a[p][q] > 0) + 2 * (a[p][q + 1] > 0) + 4 * (a[p][q + 2] > 0);
        b[1][i] = (a[p][q + 3] < a[p][q + 4]) + 2 * (a[p + 1][q] < a[p + 1][q + 1]);
        q = 1 - q;
        b[2][i] = a[p][q] < a[p][q + 1];
      })");
    EXPECT_THAT(loopsOf(nest, "vector(S0.i, 8); target(avx2)"), HasSubstr("compose(reinterpret("));
    EXPECT_EQ(faultsInEachBuild(nest, {"vector(S0.i, 4)", "vector(S0.i, 8)"}), "") << type;
  }
}

TEST(Vectors, BlendABranchThatFollowsTheirGathers) {
  const auto nestWith = [](const std::string& added) {
    return nestOf({{"a", "double", 1}, {"b", "double", 1}, {"at", "unsigned char", 1}}, R"(
      for (int i = 0; i < n; i++) {
        double gap = a[i] - a[at[i] & 7], sum = b[i];
        if (gap < 0.25) sum += )" + added + R"(;
        b[i] = sum;
      })");
  };
  const std::string recipe = "vector(S0.i, 4)";
  EXPECT_THAT(loopsOf(nestWith("1 / gap"), recipe), Not(HasSubstr("ANY_LANE")));
  EXPECT_THAT(loopsOf(nestWith("a[at[i] & 3]"), recipe), HasSubstr("ANY_LANE"));
  for (const char* added : {"1 / gap", "a[at[i] & 3]"})
    EXPECT_EQ(faultsInEachBuild(nestWith(added), {recipe}), "") << added;
}

TEST(Vectors, TakeTurnsAtARecordOnlyIfOneMayBreakIt) {
  const auto nestWith = [](const std::string& body) {
    // Rounding makes ties, and zeros of both signs.
    return nestOf({{"a", "double", 1}, {"b", "double", 1}},
                  "for (int i = 0; i < n; i++) { double v = (int)(3 * a[i]) * (a[i + 1] - 0.5); " +
                      body + " }");
  };
  const std::string recipe = "vector(S0.i, 4)";
  for (const char* body :
       {"if (v < b[0]) b[0] = v;", "b[0] = b[0] > v ? b[0] : v;",
        "if (v >= b[0]) b[0] = v, b[1] = i;", "if (v < b[0]) b[0] = v; if (v > b[1]) b[1] = v;"}) {
    EXPECT_THAT(loopsOf(nestWith(body), recipe), HasSubstr("passes")) << body;
    EXPECT_EQ(faultsInEachBuild(nestWith(body), {recipe}), "") << body;
  }
  for (const char* body : {"b[0] = v < b[0] ? v : b[1];", "b[0] = v < b[0] ? v : b[0] + 1;",
                           "if (v / b[0] < 1) b[0] = v;"})
    EXPECT_THAT(loopsOf(nestWith(body), recipe), Not(HasSubstr("passes"))) << body;
}

TEST(Vectors, DoubleTheElementsOfARowThatIsSampledUp) {
  for (const char* type : {"float", "unsigned char"}) {
    const Nest nest =
        nestOf({{"a", type, 1}, {"b", type, 2}},
               "for (int i = 0; i < n; i++) { b[0][i] = a[i / 2]; b[1][i] = a[(i + 1) / 2]; }\n");
    EXPECT_THAT(loopsOf(nest, "vector(S0.i, 8)"), Not(HasSubstr("compose")));
    EXPECT_EQ(faultsInEachBuild(nest, {"vector(S0.i, 8)", "vector(S0.i, 16)"}), "") << type;
  }
}

TEST(Vectors, DivideByOneIntThroughAProduct) {
  EXPECT_EQ(traceOf(R"(
    void kernel(int n, int d, const int *restrict a, int *restrict q, int *restrict r) {
      for (int i = 0; i < n; i++) { int v = a[i]; q[i] = v / d; r[i] = v % d; }
    })",
                    "vector(S0.i, 8); threshold(S0, 1)", R"(
    int a[16] = {0, 1, -1, 6, 7, -7, 48, 49, 65535, 1 << 30, -1000003, 2147483646, 2147483647,
                 -2147483647, -2147483647 - 1, 1431655765}, q[16], r[16];
    for (int k = 1; k < 16; k++) {
      if (a[k] == -1) continue;
      kernel(16, a[k], a, q, r);
      for (int i = 0; i < 16; i++) if (q[i] != a[i] / a[k] || r[i] != a[i] % a[k]) return 1;
    }
    return 0;)"),
            fmt::format("{}", fmt::join(std::vector<std::string>(14, "tunectl: tuned\n"), "")));
}

TEST(Vectors, ReadAheadOfWhatTheyOverwrite) {
  const auto row = [](const std::string& body) {
    return nestOf({{"a", "double", 1}, {"b", "double", 1}},
                  "for (int i = 1; i < n; i++) {" + body + "}\n");
  };
  EXPECT_EQ(faultsInEachBuild(row("if (b[i] > 0) a[i] = a[i + 1] - a[i];"),
                              {"vector(S0.i, 4)", "vector(S0.i, 8, width=4)"}),
            "");
  EXPECT_THAT(refusalOf(row("a[i] = a[i + 1];"), "parallel(S0.i)"), HasSubstr("anti dependence"));
  EXPECT_THAT(refusalOf(row("if (b[i] > 0) a[i] = 1; else b[i] = a[i + 1];"), "vector(S0.i, 4)"),
              HasSubstr("anti dependence"));
}

TEST(Vectors, LoadAndStoreWholeStructs) {
  for (const std::string type : {"unsigned char", "float", "double"}) {
    for (const std::string last : {"z", "z, w"}) {
      const std::string file = "typedef struct { " + type + " x, y, " + last + R"(; } Point;
        void kernel(int n, Point *restrict p, const Point *restrict q) {
          for (int i = 0; i < n; i++) {
            Point next = q[i + 1];
            next.x += p[i].y;
            next.z = next.y * q[i].x;
            p[i] = next;
          }
        })";
      const std::string lanes = type == "double" ? "4" : "8";
      const std::string recipe = "vector(S0.i, " + lanes + ")";
      EXPECT_THAT(loopsOf({file}, recipe), testing::ContainsRegex("p_x[^\n]*<" + lanes + "> = "));
      EXPECT_EQ(traceOf(file, forThisProcessor(recipe), R"(
        Point p[19], q[20];
        for (int i = 0; i < 20; i++) q[i] = (Point){i % 3, i, 7}, p[i % 19] = (Point){1, i % 19, 2};
        kernel(19, p, q);
        for (int i = 0; i < 19; i++)
          if (p[i].x != (i + 1) % 3 + i || p[i].y != i + 1 || p[i].z != (i + 1) * (i % 3)) return 1;
        return 0;)"),
                "tunectl: tuned\n")
          << type << ' ' << last;
    }
  }
}

TEST(Vectors, TakeBooleans) {
  const std::string file = R"(
    void kernel(int n, const _Bool *restrict wet, _Bool *restrict hot, float *restrict a) {
      for (int i = 0; i < n; i++) {
        _Bool isSet = a[i], both = wet[i] && wet[i + 1];
        hot[i] = both ? isSet : 256 * i;
        a[i] += both + !isSet;
      }
    })";
  EXPECT_THAT(loopsOf({file}, "vector(S0.i, 8)"), HasSubstr("_Bool<8>"));
  EXPECT_EQ(traceOf(file, forThisProcessor("vector(S0.i, 8)"), R"(
    _Bool wet[20], hot[19];
    float a[19];
    for (int i = 0; i < 20; i++) wet[i] = i % 4 != 1, a[i % 19] = i % 19 % 3 * .5f;
    kernel(19, wet, hot, a);
    for (int i = 0; i < 19; i++) {
      int both = i % 4 > 1, isSet = i % 3 > 0;
      if (*(char *)&hot[i] != (both ? isSet : i > 0) || a[i] != i % 3 * .5f + both + !isSet) return 1;
    }
    return 0;)"),
            "tunectl: tuned\n");
}

TEST(Vectors, RoundToTheNearestAsTheLibraryDoes) {
  for (const std::string f : {"", "f"}) {
    const std::string file = fmt::format(R"(
      #include <fenv.h>
      #include <math.h>
      #include <string.h>
      typedef {0} real;
      void kernel(int n, const real *restrict a, real b[restrict][4], long *restrict c) {{
        for (int i = 0; i < n; i++) {{
          real v = a[i];
          b[i][0] = round{1}(v), b[i][1] = rint{1}(v), b[i][2] = nearbyint{1}(v), b[i][3] = pow{1}(v, 2);
          c[i] = isnan(v) || isgreater(fabs{1}(v), 1e9) ? -7 : 16 * lround{1}(v) + lrint{1}(v);
        }}
      }})",
                                         f.empty() ? "double" : "float", f);
    EXPECT_THAT(loopsOf({file}, "vector(S0.i, 4)"), HasSubstr("__builtin_trunc"));
    EXPECT_EQ(traceOf(file, forThisProcessor("vector(S0.i, 4)"), R"(
      real a[16] = {0, -0., .5, -.5, 1.5, 2.5, -2.5, .49999997f, .49999999999999994, -.2, 8388607.5,
                    8388609, 4503599627370495.5, 4503599627370497., INFINITY, NAN};
      real b[16][4];
      long c[16];
      for (int turn = 0; turn < 2; turn++) {
        fesetround(turn ? FE_DOWNWARD : FE_TONEAREST);
        kernel(16, a, b, c);
        for (int i = 0; i < 16; i++) {
          volatile real v = a[i];
          real expected[4] = {round(v), rint(v), nearbyint(v), v * v};
          long own = i > 11 ? -7 : 16 * lround(v) + lrint(v);
          if (c[i] != own || (i < 15 && memcmp(b[i], expected, sizeof expected))) return 1;
        }
      }
      return fetestexcept(FE_INVALID);)"),
              "tunectl: tuned\ntunectl: tuned\n")
        << f;
  }
}

TEST(Vectors, CountOnesWithNoCall) {
  const std::string file = R"(
    void kernel(int n, const unsigned long *a, int *b) {
      for (int i = 0; i < n; i++) b[i] = 100 * __builtin_popcountl(a[i]) + __builtin_popcount(a[i]);
    })";
  EXPECT_THAT(loopsOf({file}, "vector(S0.i, 4)"), HasSubstr("1431655765"));
  EXPECT_EQ(traceOf(file, forThisProcessor("vector(S0.i, 4)"), R"(
    unsigned long a[8] = {0, ~0UL, 1UL << 63, 1UL << 31, 0xf0f0f0f0ffffffff, 0x123456789abcdef, 7, 1};
    int b[8], expected[8] = {0, 6432, 100, 101, 4832, 3220, 303, 101};
    kernel(8, a, b);
    for (int i = 0; i < 8; i++) if (b[i] != expected[i]) return 1;)"),
            "tunectl: tuned\n");
}

TEST(Vectors, RoundAndTakeSignsAndExtremesAsTheLibraryDoes) {
  for (const std::string suffix : {"", "f"}) {
    const char* type = suffix.empty() ? "double" : "float";
    const auto call = [&](const std::string& name, const std::string& arguments) {
      return "__builtin_" + name + suffix + "(" + arguments + ")";
    };
    const Nest nest =
        nestOf({{"a", type, 1}, {"b", type, 1}, {"c", type, 2}, {"k", "short", 1}},
               "for (int i = 0; i < n; i++) {\n"
               "  c[0][i] = " +
                   call("floor", "a[i]") + "; c[1][i] = " + call("ceil", "a[i]") +
                   ";\n"
                   "  c[2][i] = b[i] > 0 ? " +
                   call("trunc", "a[i]") + " : " + call("copysign", "a[i], b[i]") +
                   ";\n"
                   "  c[3][i] = " +
                   call("fmax", "a[i], b[i]") + "; c[4][i] = " + call("fmin", "a[i], 0") +
                   ";\n"
                   "  c[5][i] = a[i] < b[i] ? a[i] : b[i]; c[6][i] = a[i] < b[i] ? b[i] : a[i];\n"
                   "  c[7][i] = b[i] > 0.5 ? " +
                   call("log", "b[i]") +
                   " : __builtin_abs(k[i]);\n"
                   "}\n");
    EXPECT_EQ(faultsInEachBuild(nest, {"vector(S0.i, 8)"}), "") << type;
  }
}

TEST(Vectors, OrderTheOperandsOfFmaxAsBeforeTheyWereCopied) {
  const Nest nest = nestOf({{"a", "double", 2}, {"w", "double", 1}, {"x", "double", 1}}, R"(
    for (int i = 0; i < n; i++) {
      for (int j = 0; j < m; j++) w[j] = j % 2 ? 0.0 : -0.0;
      for (int j = 0; j < m; j++) a[i][j] = __builtin_fmax(a[i][j], w[j]) - __builtin_fmin(a[i][j], x[i]);
    })");
  const std::string written = loopsOf(nest, "");
  for (const char* recipe : {"expand(w, at=S0.i)", "hoist(x, at=S1.j)"}) {
    for (const std::string& loops : {written, loopsOf(nest, recipe)})
      EXPECT_THAT(loops,
                  testing::ContainsRegex("DOUBLE_MAX.[^,]*,[^,]*, 1.*DOUBLE_MIN.[^,]*,[^,]*, 1"))
          << recipe;
  }
}

TEST(Vectors, LeaveAComplexLocalToScalars) {
  EXPECT_EQ(traceOf(R"(
    void kernel(int n, double *restrict a, double *restrict b, double _Complex v, double _Complex w) {
      for (int i = 0; i < n; i++) {
        double _Complex t = v;
        if (a[i] > 0) t = w, b[i] = 1;
        a[i] = __real__ t + __imag__ t;
      }
    })",
                    "vector(S0.i, 4)", R"(
    double a[4] = {1, 0, 1, 0}, b[4] = {0};
    kernel(4, a, b, 2, 3);
    return a[0] != 3 || a[1] != 2 || b[1] != 0;)"),
            "tunectl: tuned\n");
}

TEST(Vectors, ClampWithMinimaAndMaxima) {
  const Nest nest = nestOf({{"a", "int", 1}, {"b", "unsigned", 1}, {"c", "int", 1}}, R"(
    for (int i = 0; i < n; i++) {
      c[i] = a[i] < -3 ? -3 : a[i] > 20 ? 20 : a[i];
      c[i] += a[i] < 20 ? 20 : a[i] > -3 ? -3 : a[i];
      b[i] = b[i] >= 9u ? 9u : b[i];
    })");
  EXPECT_THAT(loopsOf(nest, "vector(S0.i, 8)"), AllOf(HasSubstr("max("), HasSubstr("min(")));
  EXPECT_EQ(faultsInEachBuild(nest, {"vector(S0.i, 8)"}), "");
}

TEST(Vectors, TakeWhatASweepHasJustStoredFromRegisters) {
  const Nest nest = nestOf({{"a", "float", 1}, {"b", "float", 1}, {"c", "float", 1}}, R"(
    for (int i = 0; i < n + 2; i++) b[i] = a[i] - a[i + 1];
    for (int i = 0; i < n; i++) c[i] = b[i] - b[i + 1] - b[i + 2];)");
  const auto apart = [](int lag, const std::string& lanes) {
    return "shift(S1: i=" + std::to_string(lag) + "); fuse(S0.i, S1.i); vector(S0.i, " + lanes +
           ")";
  };
  const std::string loops = loopsOf(nest, apart(8, "4"));
  const size_t steady = loops.find("for i#at0", loops.find("for i#at0") + 1);
  EXPECT_THAT(loops.substr(steady, loops.find("continue") - steady), Not(HasSubstr("= b[")));
  EXPECT_EQ(faultsInEachBuild(
                nest, {apart(2, "4"), apart(4, "4"), apart(8, "4"), apart(9, "8, width=4")}),
            "");
}

TEST(Vectors, LeaveTheRoundingOfLeftOverIterationsOutOfTheirLoop) {
  const Nest nest = nestOf({{"a", "double", 1}, {"b", "double", 1}},
                           "for (int i = 0; i < n; i++) a[i] += a[i] * b[i];\n");
  const std::string loops = loopsOf(nest, "contract(S0: none, last=4, at=i); vector(S0.i, 8)");
  EXPECT_THAT(loops,
              testing::ContainsRegex("to usual#i#at0\n( *let [^?\n]*\n)* *a.8 . i#at0.<8> ="));
  EXPECT_THAT(loops, testing::ContainsRegex(R"(<8> = fma\()"));
}

TEST(Vectors, TakeTurnsAtBothEndsOfAForce) {
  for (const char* type : {"float", "double"}) {
    const Nest pairs = nestOf({{"x", type, 1}, {"f", type, 1}, {"hits", "int", 1}}, R"(
      for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) {
        double d = x[i] - x[j];
        if (d > 1 || d < -0.5) continue;
        double force = d / (2 + d * d);
        if (x[j] < 2) { f[i] += force; f[j] -= force * f[i]; hits[j] += 1; }
      })");
    EXPECT_THAT(loopsOf(pairs, "vector(S0.j, 4)"),
                AllOf(HasSubstr("TUNECTL_SET_LANES("), Not(HasSubstr("apart# = "))));
    EXPECT_EQ(faultsInEachBuild(pairs, {"vector(S0.j, 2)", "vector(S0.j, 8)", "vector(S0.j, 16)"}),
              "")
        << type;
  }
  // Where no element is common to all lanes, nothing makes them take turns.
  const Nest chain =
      nestOf({{"f", "float", 1}}, "for (int i = 0; i < n; i++) { f[i] += 1; f[i + 1] -= f[i]; }\n");
  EXPECT_THAT(refusalOf(chain, "vector(S0.i, 4)"), HasSubstr("dependence on 'f'"));
}

TEST(Reassociate, FindsTheLargestErrorInAnyOrder) {
  for (const char* update : {"x[0] = __builtin_fmax(x[0], d);", "if (d > x[0]) x[0] = d;",
                             "x[0] = __builtin_fmin(d * d, x[0]);"}) {
    const Nest nest = nestOf({{"a", "double", 2}, {"x", "double", 1}},
                             "for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) {\n"
                             "  double d = __builtin_fabs(a[i][j]);" +
                                 std::string(update) + "}\n");
    EXPECT_EQ(faultsInEachBuild(nest, {"reassociate(S0); reverse(S0.i); vector(S0.j, 8, width=4)"}),
              "")
        << update;
  }
}

TEST(Vectors, StoreLanesThatLieApartUnderMasks) {
  for (const char* type : {"double", "float", "unsigned char"}) {
    const Nest nest = nestOf({{"a", type, 2}, {"b", type, 1}}, R"(
      for (int i = 0; i < n; i++) b[2 * i + 1] = b[2 * i] > b[2 * i + 2];
      for (int i = 0; i < n / 2; i++) a[0][3 * i] = b[i];)");
    const std::string recipe = "vector(S0.i, 16); vector(S1.i, 16)";
    EXPECT_THAT(loopsOf(nest, recipe + "; target(avx512)"), HasSubstr("STORE_WHERE(b["));
    EXPECT_EQ(faultsInEachBuild(nest, {recipe}), "") << type;
  }
}

TEST(Vectors, DivideOnceWhereBothArmsDivide) {
  const Nest nest = nestOf({{"u", "double", 1}, {"q", "double", 1}, {"f", "double", 1}}, R"(
    for (int i = 1; i < n; i++) {
      if (u[i] > 0) f[i] = u[i] * (5 * q[i - 1] + q[i]) / 6;
      else f[i] = u[i] * (3 * q[i] + q[i - 1]) / 7;
    })");
  const std::string loops = loopsOf(nest, "vector(S0.i, 4)");
  const size_t start = loops.find("let chosen");
  ASSERT_NE(start, std::string::npos);
  EXPECT_EQ(std::ranges::count(loops.substr(start, loops.find('\n', start) - start), '/'), 1);
  EXPECT_EQ(faultsInEachBuild(nest, {"vector(S0.i, 4)", "vector(S0.i, 16, width=8)"}), "");
}

TEST(Vectors, KeepTheBitsOfLikeArmsWithinArms) {
  for (const char* value :
       {"u[i] > 0 ? __builtin_sqrt(u[i]) / q[i] : __builtin_sqrt(-u[i]) / (q[i] + 1)",
        "(u[i] > q[i] ? u[i] / 3 : q[i] / 5) > 0 ? u[i] / 3 : q[i] / 5",
        "u[i] > 0 ? (q[i] > 0 ? q[i] / u[i] : q[i + 1] / u[i]) : (q[i] < 0 ? 1 / q[i] : u[i] / 9)",
        "q[i] > 0 ? __builtin_pow(q[i], 2.0) : __builtin_pow(-q[i], u[i])",
        "u[i] > 0 ? __builtin_exp(q[i]) : __builtin_exp(-u[i])"}) {
    const Nest nest = nestOf({{"u", "double", 1}, {"q", "double", 1}, {"f", "double", 1}},
                             "for (int i = 0; i < n; i++) f[i] = " + std::string(value) + ";");
    EXPECT_EQ(faultsOf(nest, {"vector(S0.i, 4)"}), "") << value;
  }
}

TEST(Vectors, RunLikeArmsOfSeveralStatementsAsOne) {
  const Nest nest = nestOf({{"u", "double", 1}, {"q", "double", 1}, {"f", "double", 1}}, R"(
    for (int i = 1; i < n; i++) {
      double s = 1, t = 2, w, z;
      if (u[i] > 0) {
        s = q[i - 1] / (3 + q[i] * q[i]) - t; w = __builtin_sqrt(s * s + u[i]) / 7; f[i] = w / 3 + s;
      } else {
        t = q[i] / (4 + q[i - 1] * q[i - 1]) - s; z = __builtin_sqrt(t * t - u[i]) / 7; f[i] = z / 3 + t;
      }
      u[i] = s - t;
    })");
  EXPECT_THAT(loopsOf(nest, "vector(S0.i, 4)"), HasSubstr("let like"));
  EXPECT_EQ(faultsInEachBuild(nest, {"vector(S0.i, 4)", "vector(S0.i, 16, width=8)"}), "");
}

TEST(Vectors, StageAnArrayThatABranchMayLeaveAlone) {
  const Nest nest = nestOf({{"p", "double", 2}, {"v", "double", 2}}, R"(
    for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) {
      p[i][j] += v[i][j];
      if (p[i][j] < 0) { p[i][j] = 0; v[i][j] *= -0.5; }
    })");
  const std::string recipe = "vector(S0.j, 4); stage(p, at=S0); stage(v, at=S0)";
  EXPECT_THAT(loopsOf(nest, recipe), HasSubstr("STORE_CHANGE(v["));
  EXPECT_THAT(loopsOf(nest, recipe), testing::Not(HasSubstr("STORE_CHANGE(p[")));
  EXPECT_EQ(faultsInEachBuild(nest, {recipe, "parallel(S0.i); stage(v, at=S0.i)"}), "");
}

TEST(Vectors, RunTheInteriorOfTestsThatGoOnToData) {
  const Nest nest = nestOf({{"a", "double", 2}, {"b", "double", 2}}, R"(
    for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) a[i][j] *= 2;
    for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) {
      double least = a[i][j];
      if (j > 0 && a[i][j - 1] < least) least = a[i][j - 1];
      if (!(j == m - 1 || a[i][j + 1] >= least)) least = a[i][j + 1];
      b[i][j] = least;
    })");
  EXPECT_EQ(faultsInEachBuild(nest, {"reverse(S0.i)", "peel(S1); vector(S1.j, 4)"}), "");
}

TEST(Vectors, RunAlongTheRowsOfALocalBlock) {
  Nest nest = nestOf({{"a", "float", 1}}, R"(
    for (int i = 0; i < n - 16; i++) {
      float t[8][8];
      for (int y = 0; y < 8; y++) for (int x = 0; x < 8; x++) t[y][x] = a[i + y] * a[i + x + 8];
      a[i] = t[i & 7][3];
    })");
  nest.isTraceable = false;
  EXPECT_EQ(faultsOf(nest, {"jam(S0.y, 2); vector(S0.x, 8)"}), "");
}

TEST(Vectors, KeepTheirMaskedAccessesWithinThreads) {
  const Nest nest = nestOf({{"a", "double", 2}, {"b", "double", 2}, {"c", "double", 2}}, R"(
    for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) if (a[i][j] > 0) b[i][j] = c[i][j];)");
  EXPECT_EQ(faultsInEachBuild(nest, {"vector(S0.j, 4); parallel(S0.i, threads=2)"}), "");
}

TEST(Expand, TakesAnArrayThatBothArmsAssign) {
  const Nest nest = nestOf({{"a", "double", 2}, {"f", "double", 1}}, R"(
    for (int i = 0; i < n; i++) {
      for (int j = 0; j < m; j++) { if (a[i][j] > 0) f[j] = a[i][j]; else f[j] = -1; }
      for (int j = 1; j < m; j++) a[i][j] = f[j] - f[j - 1];
    })");
  EXPECT_EQ(faultsInEachBuild(nest, {"expand(f, at=S0.i); reverse(S0.i)"}), "");
}

TEST(Vectors, TakeTurnsAtSeveralScattersToOneArray) {
  const Nest nest = nestOf({{"at", "int", 1}, {"x", "double", 1}, {"sum", "double", 1}}, R"(
    for (int i = 0; i < n; i++) {
      double flux = x[i] / 3 - x[i + 1] * x[i];
      sum[at[i] & 3] += flux;
      sum[at[i + 1] & 3] -= flux * sum[at[i] & 1];
    })");
  EXPECT_THAT(loopsOf(nest, "vector(S0.i, 4)"), HasSubstr("/ broadcast("));
  EXPECT_EQ(faultsInEachBuild(nest, {"vector(S0.i, 4)", "vector(S0.i, 8, width=4)"}), "");
}

}  // namespace
}  // namespace tunectl::outcome
