// `tunectl xfor`: what it takes, what it refuses, and what a compiler makes of its output.

#include <filesystem>
#include <regex>

#include "tests/xfor/xfor_site.h"

namespace tunectl {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Xfor : public XforSite {
 protected:
  /// The statements start on line 4.
  static std::string program(const std::string& statements) {
    return "#include <stdio.h>\nint main(void) {\nint i0, i1, j0, j1, n = 3;\n" + statements +
           "\n(void)sizeof(i0 + i1 + j0 + j1 + n);\n}\n";
  }

  std::string refusalOf(const std::string& statements) const {
    scratch.write("bad.c", program(statements));
    const ProgramResult result = tunectl({"xfor", "bad.c"});
    EXPECT_EQ(result.status.code, 2) << statements;
    return result.errors;
  }
};

TEST_F(Xfor, EachCasePrintsItsOutput) {
  int cases = 0;
  for (const auto& entry :
       std::filesystem::directory_iterator(TUNECTL_SOURCE_DIR "/tests/xfor/cases")) {
    if (entry.path().extension() != ".out") continue;
    ++cases;
    succeed({"xfor", std::filesystem::path(entry).replace_extension(".xfor.c"), "-o", "plain.c"});
    for (const char* compiler : {"gcc", TUNECTL_C_COMPILER}) {
      EXPECT_EQ(outputOf({"plain.c"}, compiler), readFile(entry)) << entry << compiler;
    }
  }
  EXPECT_EQ(cases, 8);
}

TEST_F(Xfor, RefusalsNameThePlaceAndTheCause) {
  const std::vector<std::array<std::string, 3>> cases = {
      {"xfor (i0 = 0, i1 = 0; i0 < n; i0++, i1++; 1, 1; 0, 0) { 0: n; }", "4:23",
       "differ in length"},
      {"xfor (i0 = 0; i0 < n; i0++; 1; 0) { 1: n; }", "4:37", "unknown label 1"},
      {"xfor (i0 = 0; i0 < n; i0++; 0; 0) { 0: n; }", "4:29", "the grain is 0"},
      {"xfor (i0 = 0; i0 * i0 < n; i0++; 1; 0) { 0: n; }", "4:15", "not affine"},
      {"xfor (i0 = 0; i0 < n; i0++; 1; 0) { 0: i0 += 2; }", "4:40", "writes its index 'i0'"},
      {"xfor (i0 = 0; i0 < n; i0++; 1; 0) { 0: break; }", "4:40", "'break'"},
      {"xfor (i0 = 0; i0 < n; i0--; 1; 0) { 0: n; }", "4:15", "may never end"},
      {"xfor (i0 = 0; i0 < n; i0++; 1; -i0) { 0: n; }", "4:32", "on one point"},
      {"xfor (i0 = 0; i0 < n; i0++; 1) { 0: n; }", "4:1", "needs 5"},
      {"xfor (i0 = 0, i1 = 0; i0 < n, i1 < i0; i0++, i1++; 1, 1; 0, 0) { 0: n; }", "4:36",
       "cannot use the index 'i0'"},
      {"xfor (i0 = 0; i0 < n; i0++; 1; 0) 0: " + std::string(5000, '{') + std::string(5000, '}'),
       "4:", "limit"},
  };
  for (const auto& [statements, place, cause] : cases) {
    EXPECT_THAT(refusalOf(statements), AllOf(HasSubstr("bad.c:" + place), HasSubstr(cause)));
  }
}

TEST_F(Xfor, TheWordIsLeftAloneElsewhere) {
  const std::string text =
      "// xfor (\nint my_xfor, xfor2; /* xfor */\nconst char *s = \"xfor (;;;;)\";\n#if 0\nxfor "
      "(\n#endif\n";
  scratch.write("none.c", text);
  EXPECT_EQ(succeed({"xfor", "none.c"}).output, text);
}

TEST_F(Xfor, MacrosInHeadersKeepTheirMeaning) {
  scratch.write("input.c",
                "#ifndef N\n#define N 2\n#endif\n#define LAG(k) ((k) + 1)\n#define GRAINS 1, 2\n" +
                    program(R"(
xfor (i0 = 0, i1 = N; i0 < N, i1 > 0; i0++, i1--; GRAINS; LAG(0), 0) {
  0: printf("a%d ", i0);
  1: printf("b%d ", i1);
})"));
  succeed({"xfor", "input.c", "-o", "plain.c"});
  EXPECT_EQ(outputOf({"plain.c"}), "b2 a0 a1 b1 ");
  EXPECT_EQ(outputOf({"-DN=3", "plain.c"}), "b3 a0 a1 b2 a2 b1 ");
}

TEST_F(Xfor, ABoundThatIsGivenTwiceDrawsNoWarning) {
  EXPECT_EQ(run(program("xfor (i0 = max(n, n); i0 < 5; i0++; 1; 0) printf(\"%d \", i0);")), "3 4 ");
}

TEST_F(Xfor, BodiesMayBeAnyC) {
  EXPECT_EQ(run(program(R"(for (int t = 0; t < 2; t++)
  xfor (i0 = 0, i1 = t; i0 < n, i1 < n; i0++, i1++; 1, 1; 0, t) {
    0: { static int calls; if (i0 == 1) continue; printf("a%d ", calls++); }
    1: switch (i1) { case 1: break; default: printf("b%d ", i1); }
  })")),
            "a0 b0 a1 b2 a2 a3 b2 ");
}

TEST_F(Xfor, AnOpenMpPragmaSharesItsLevel) {
  EXPECT_EQ(run(program(R"(int sum = 0, seen[100] = {0};
#pragma omp parallel for reduction(+:sum) private(i0, i1)
xfor (i0 = 0, i1 = 0; i0 < 100, i1 < 100; i0++, i1++; 1, 1; 0, 0) {
  0: seen[i0] = i0;
  1: sum += seen[i1];
}
printf("%d", sum);)")),
            "4950");
  EXPECT_THAT(readFile(scratch.path("plain.c")),
              testing::ContainsRegex("#pragma omp parallel for[^\n]*\n *for "));
}

TEST_F(Xfor, ACompilerBlamesTheUsersLines) {
  scratch.write("input.c",
                program("xfor (i0 = 0; i0 < n; i0++; 1; 0) {\n  0: missing = i0;\n}\nabsent = 1;"));
  succeed({"xfor", "input.c", "-o", "plain.c"});
  EXPECT_THAT(compile({"plain.c"}).errors,
              AllOf(HasSubstr("input.c:5:6: error"), HasSubstr("input.c:7:1: error")));
}

TEST_F(Xfor, AFileAsPeopleSaveItRunsTheSame) {
  const std::string text = readFile(TUNECTL_SOURCE_DIR "/tests/xfor/cases/between_levels.xfor.c");
  const std::string odd = "caf\xC3\xA9 \"1\".c";
  scratch.write(odd,
                "\xEF\xBB\xBF// caf\xE9\r\n" + std::regex_replace(text, std::regex("\n"), "\r\n"));
  succeed({"xfor", odd, "-o", "odd.c"});
  EXPECT_EQ(outputOf({"odd.c"}), run(text));
  EXPECT_THAT(readFile(scratch.path("odd.c")), Not(testing::ContainsRegex("[^\r]\n")));
}

TEST_F(Xfor, ANoteNamesADependenceThatTheOrderReverses) {
  const auto notesWith = [&](const std::string& offset) {
    scratch.write("f.c", R"(void f(int n, double *a, double *b) {
  xfor (int i0 = 0, i1 = 0; i0 <= n, i1 < n; i0++, i1++; 1, 1; 0, )" +
                             offset + R"() {
    0: a[i0] = i0;
    1: b[i1] = a[i1 + 1];
  }
})");
    return succeed({"xfor", "f.c"}).errors;
  };
  EXPECT_THAT(notesWith("0"), AllOf(HasSubstr("f.c:4:8: note"), HasSubstr("flow dependence on 'a'"),
                                    HasSubstr("1: b[i1] = a[i1 + 1];\n")));
  EXPECT_EQ(notesWith("1"), "");
}

}  // namespace
}  // namespace tunectl
