#include "compiler/harness/sizes.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "compiler/frontend/unit.h"
#include "compiler/harness/survey.h"
#include "proto/kernel.pb.h"

namespace tunectl::harness {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

struct Flags {
  ir::Sizes sizes;
  std::map<std::string, std::string> settings;
  std::string init;
};

/// `name=value (origin)` for each size, then `name=value` for each setting.
std::vector<std::string> settled(const std::string& text, const Flags& flags = {}) {
  v1::KernelSpec spec;
  spec.set_function("kernel");
  spec.set_init_function(flags.init);
  spec.mutable_source()->mutable_main()->set_path("k.c");
  spec.mutable_source()->mutable_main()->set_text(text);
  for (const auto& [name, value] : flags.sizes) {
    v1::Size& size = *spec.add_sizes();
    size.set_name(name);
    size.set_value(value);
  }
  for (const auto& [name, value] : flags.settings) {
    v1::Setting& setting = *spec.add_settings();
    setting.set_name(name);
    setting.set_value(value);
  }
  const frontend::Unit unit(spec.source());
  const host::BoundKernel bound = unit.kernel("kernel");
  settleSizes(
      unit, bound, [&](const ir::Sizes& at) { return survey(bound.kernel, at).statements; }, spec);

  std::vector<std::string> lines;
  for (const v1::Size& size : spec.sizes()) {
    lines.push_back(fmt::format("{}={} ({})", size.name(), size.value(), size.origin()));
  }
  for (const v1::Setting& setting : spec.settings()) {
    lines.push_back(setting.name() + "=" + setting.value());
  }
  return lines;
}

std::string errorOf(const std::string& text, const Flags& flags = {}) {
  try {
    settled(text, flags);
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

std::string scaling(const std::string& parameters, const std::string& body = "a[i][j] *= alpha;") {
  return fmt::format(
      "void kernel({}) {{\n  for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) {}\n}}\n",
      parameters, body);
}

const std::string kFixed = scaling("int n, int m, double alpha, double a[300][400]");
const std::string kCall =
    "double data[300][400];\n"
    "int main(void) { int rows = 10 * 3; kernel(rows, rows + 1, 1.5, data); }\n";
const std::string kChosen = " (chosen to exceed the caches and run about 0.1 s)";

TEST(Sizes, FollowTheOrderOfPrecedence) {
  EXPECT_THAT(settled(kFixed), ElementsAre("m=400 (the extents of its arrays)",
                                           "n=300 (the extents of its arrays)"));
  EXPECT_THAT(settled(kFixed + kCall),
              ElementsAre("m=31 (a constant at its only call)",
                          "n=30 (a constant at its only call)", "alpha=1.5"));
  const std::string commented = "// tune: size(n=20, m=21)\r\n" + kFixed + kCall;
  EXPECT_THAT(settled(commented, {{{"m", 7}}, {{"alpha", "2.50"}}}),
              ElementsAre("m=7 (--size)", "n=20 (the comment on line 1)", "alpha=2.5"));
}

TEST(Sizes, AValueThatVariesIsNoConstant) {
  for (const char* caller :
       {"kernel(5, 6, 1, 0); kernel(7, 6, 1, 0);", "int n = 5; n *= 2; kernel(n, 6, 1, 0);",
        "int n = 5; void ask(int *); ask(&n); kernel(n, 6, 1, 0);"}) {
    EXPECT_THAT(settled(kFixed + "void f(void) {" + caller + "}"),
                ElementsAre("m=6 (a constant at its only call)",
                            "n=300 (the extents of its arrays)", "alpha=1"))
        << caller;
  }
}

TEST(Sizes, MayBeGlobalsPointeesAndFields) {
  const std::string text = R"(
int depth = 12;
struct shape { int rows; };
void kernel(const struct shape *s, const int *cols, float *a) {
  for (int k = 0; k < depth; k++)
    for (int i = 0; i < s->rows; i++)
      for (int j = 0; j < *cols; j++) a[i * *cols + j] += k;
}
void f(float *a) { struct shape s = {.rows = 33}; int cols = 44; kernel(&s, &cols, a); })";
  EXPECT_THAT(settled(text),
              ElementsAre("cols=44 (a constant at its only call)", "depth=12 (its initial value)",
                          "rows=33 (the constant that the file gives it)"));
}

TEST(Sizes, DefaultsAreBoundByWorkAndByMemory) {
  EXPECT_THAT(settled(scaling("int n, int m, double alpha, double a[n][m]")),
              ElementsAre("m=4000" + kChosen, "n=4000" + kChosen));
  EXPECT_THAT(settled(scaling("int n, int m, double *a, double *b",
                              "for (int k = 0; k < n; k++) a[i * m + j] += b[k * m + j];")),
              ElementsAre("m=530" + kChosen, "n=530" + kChosen));
  EXPECT_THAT(settled(R"(
void kernel(int steps, int first, int n, int mode, double a[n][n]) {
  for (int t = 0; t < steps; t++)
    for (int i = first; i < n; i++)
      for (int j = 1; j < n; j++) if (mode == 1) a[i][j] += a[i][j - 1];
})"),
              ElementsAre("first=1 (a default)", "mode=1 (a default)", "n=2800" + kChosen,
                          "steps=19" + kChosen));
}

TEST(Sizes, BadInputIsLocatedAndExplained) {
  EXPECT_THAT(errorOf(kFixed, {{{"N", 5}}}),
              AllOf(HasSubstr("k.c:1:6: error: 'kernel' has no size named 'N'"),
                    HasSubstr("its sizes are: m, n")));
  EXPECT_THAT(errorOf("#define N 4\n" + kFixed, {{{"N", 5}}}), HasSubstr("use -D N=5"));
  EXPECT_THAT(errorOf(kFixed, {{{"alpha", 5}}}), HasSubstr("use --set alpha=VALUE"));
  EXPECT_THAT(errorOf(kFixed, {{{"n", int64_t{1} << 31}}}),
              HasSubstr("2147483648 does not fit 'n', whose type is int"));
  EXPECT_THAT(errorOf(kFixed, {{}, {{"beta", "1"}}}), HasSubstr("its inputs are: a, alpha, m, n"));
  EXPECT_THAT(errorOf(kFixed, {{}, {{"alpha", "1; exit(1)"}}}), HasSubstr("is not a number"));
  EXPECT_THAT(errorOf(kFixed, {{}, {{"a[300][0]", "1"}}}), HasSubstr("whose extent is 300"));
  EXPECT_THAT(errorOf("/* tune: size(n=big) */" + kFixed),
              HasSubstr("k.c:1:15: error: expected NAME=INTEGER"));
  EXPECT_THAT(errorOf("// tune: size(k=3)\n" + kFixed),
              HasSubstr("k.c:1:15: error: 'kernel' has no size"));
  EXPECT_THAT(errorOf(kFixed + "void fill(int n, float *a) {}", {.init = "fill"}),
              HasSubstr("k.c:4:25: error: 'kernel' has no parameter 'a' of a matching type"));
}

TEST(Sizes, SettingsTakeEnumeratorsAndFeedTheInitialiser) {
  const std::string text = "enum { SLOW, FAST };" +
                           scaling("int n, int m, int mode, double alpha, double **a") +
                           "void fill(int seed, double **a) {}";
  EXPECT_THAT(settled(text, {{{"n", 3}}, {{"m", "4"}, {"mode", "FAST"}, {"seed", "9"}}, "fill"}),
              ElementsAre("m=4 (--set)", "n=3 (--size)", "mode=1", "seed=9"));
}

}  // namespace
}  // namespace tunectl::harness
