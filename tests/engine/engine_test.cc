// Drives the real tune-engine, as a client does.

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/child.h"
#include "base/process.h"
#include "proto/engine.pb.h"
#include "tests/support/scratch.h"

namespace tunectl {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

const std::string kTranspose = R"(void transpose(int n, double a[n][n], double b[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      a[i][j] = b[j][i];
}
)";
const std::string kScale = R"(void scale(int m, float c[m][m]) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < m; j++)
      c[j][i] *= 2;
}
)";
const std::string kSwap = "permute(S0: j, i)";

class EngineTest : public testing::Test {
 protected:
  v1::EngineReply call(const v1::EngineRequest& request) {
    v1::EngineReply reply;
    engine_.call(request, reply, 300);
    return reply;
  }

  v1::EngineReply inspect(const std::string& text, v1::InspectRequest details = {}) {
    v1::EngineRequest request;
    *request.mutable_inspect() = std::move(details);
    request.mutable_inspect()->set_path(scratch.write("a.c", text));
    return call(request);
  }

  v1::InspectedKernel inspectOne(const std::string& text, const std::string& function) {
    v1::InspectRequest request;
    request.add_functions(function);
    const v1::EngineReply reply = inspect(text, request);
    if (reply.has_failure()) throw std::runtime_error(reply.failure().message());
    return reply.inspected().kernels(0);
  }

  void open(const v1::KernelSpec& spec) {
    v1::EngineRequest request;
    *request.mutable_open()->mutable_spec() = spec;
    request.mutable_open()->mutable_machine()->add_cache_bytes(32 << 10);
    EXPECT_EQ(call(request).failure().message(), "");
  }

  v1::EngineReply lower(const std::string& recipe) {
    v1::EngineRequest request;
    request.mutable_lower()->set_recipe(recipe);
    return call(request);
  }

  v1::EngineReply splice(const std::string& function, const v1::TunedCode& code) {
    v1::EngineRequest request;
    v1::SpliceRequest::Function& tuned = *request.mutable_splice()->add_functions();
    tuned.set_name(function);
    tuned.set_recipe(kSwap);
    *tuned.mutable_code() = code;
    return call(request);
  }

  v1::TunedCode codeFor(const std::string& text, const std::string& function) {
    open(inspectOne(text, function).spec());
    return lower(kSwap).lowered().code();
  }

  std::string tune(const std::string& text, const std::string& function) {
    return splice(function, codeFor(text, function)).file_text();
  }

  v1::EngineReply untune(const std::string& text, const std::vector<std::string>& functions = {}) {
    v1::EngineRequest request;
    request.mutable_untune()->set_path(scratch.write("a.c", text));
    request.mutable_untune()->mutable_functions()->Add(functions.begin(), functions.end());
    return call(request);
  }

  static std::string refusal(const v1::EngineReply& reply) {
    EXPECT_TRUE(reply.failure().bad_input()) << reply.failure().message();
    return reply.failure().message();
  }

  static std::string placeOf(const std::string& piece, const std::string& text) {
    const std::string before = text.substr(0, text.rfind(piece));
    return fmt::format("a.c:{}:", std::ranges::count(before, '\n') + 1);
  }

  Scratch scratch;

 private:
  Child engine_{{.arguments = {TUNECTL_BIN_DIR "/tune-engine"}}};
};

TEST_F(EngineTest, TunesFunctionsOneByOneAndRestoresThem) {
  const std::string text = "\xEF\xBB\xBF/* caf\xE9 */\r\n" + kTranspose + kScale;
  const std::string one = tune(text, "transpose");
  const std::string both = tune(one, "scale");
  EXPECT_THAT(one, HasSubstr("recipe: " + kSwap));
  EXPECT_NE(both, one);
  EXPECT_EQ(tune(both, "transpose"), both);
  EXPECT_EQ(inspectOne(both, "scale").meaning(), inspectOne(text, "scale").meaning());
  EXPECT_EQ(untune(both, {"scale"}).file_text(), one);
  EXPECT_EQ(untune(both).file_text(), text);
  EXPECT_THAT(refusal(untune(one, {"scale"})), HasSubstr("no tuning of 'scale'"));
}

TEST_F(EngineTest, ErrorsInATunedFileNameItsLinesOnDisk) {
  const std::string tuned = tune(kTranspose, "transpose");
  const std::string broken = tuned + "int broken = ;\n";
  EXPECT_THAT(refusal(inspect(broken)), HasSubstr(placeOf("broken", broken)));
  const std::string missing = tuned + "#include \"missing.h\"\n";
  EXPECT_THAT(refusal(inspect(missing)), HasSubstr(placeOf("missing.h", missing)));

  const std::string sweep = tuned + R"(void sweep(int n, double a[n][n]) {
  for (int i = 1; i < n; i++) for (int j = 0; j < n - 1; j++) a[i][j] = a[i - 1][j + 1];
})";
  open(inspectOne(sweep, "sweep").spec());
  EXPECT_THAT(refusal(lower(kSwap)), HasSubstr(placeOf("a[i - 1][j + 1]", sweep)));
}

TEST_F(EngineTest, StoredCodeGoesIntoAFileWithTheSameMeaning) {
  const v1::TunedCode code = codeFor(kTranspose, "transpose");
  const std::string moved = "#define UNRELATED 1\n" + kScale + kTranspose;
  const std::string expected = tune(moved, "transpose");
  EXPECT_EQ(splice("transpose", code).file_text(), expected);
}

TEST_F(EngineTest, FormsKeepTheirStoredTextAndRunByProcessorAndSize) {
#ifdef __x86_64__
  constexpr const char *kOwnSet = "sse2", *kForeignSet = "neon";
#else
  constexpr const char *kOwnSet = "neon", *kForeignSet = "avx2";
#endif
  open(inspectOne(kScale, "scale").spec());
  v1::EngineRequest request;
  const auto addForm = [&](int size, const std::string& recipe) {
    v1::SpliceRequest::Function& form = *request.mutable_splice()->add_functions();
    form.set_name("scale");
    form.set_recipe(recipe);
    form.mutable_machine()->set_machine_class(fmt::format("class-{}", size));
    form.mutable_machine()->set_isa(size > 64 ? kForeignSet : kOwnSet);
    form.add_sizes()->set_name("m");
    form.mutable_sizes(0)->set_value(size);
    *form.mutable_code() = lower(recipe).lowered().code();
    form.mutable_code()->mutable_helpers()->append(fmt::format("/* stored {} */\n", size));
    return form.mutable_code();
  };
  addForm(4, "parallel(S0.i)");
  addForm(16, "parallel(S0.j)");
  addForm(64, kSwap)->clear_functions();
  addForm(65, kSwap);
  const std::string text = call(request).file_text();
  EXPECT_THAT(text, AllOf(HasSubstr("stored 4"), HasSubstr("stored 16")));
  EXPECT_THAT(text, Not(HasSubstr("stored 64"))) << "it lists no functions, so it is made again";

  const std::string program = scratch.write("main.c", R"(#include <stdio.h>
#define TUNECTL_RAN(region) puts(__func__)
)" + text + R"(int main(void) {
  static float c[65 * 65];
  scale(4, (void *)c), scale(16, (void *)c), scale(65, (void *)c);
}
)");
  for (const char* compiler : {"gcc -fopenmp", "clang-19"}) {
    const std::string command =
        fmt::format("{0} -O1 -Wall -Wextra -Wunused-macros -Werror {1} -o {1}.out && {1}.out",
                    compiler, program);
    const ProgramResult result = runProgram({.arguments = {"sh", "-c", command}});
    EXPECT_EQ(result.output,
              "tunectl_scale_0_form1\ntunectl_scale_0_form2\ntunectl_scale_0_form3\n")
        << result.errors;
  }
}

TEST_F(EngineTest, StoredCodeIsRefusedWhereItsNamesOrLoopsAreOthers) {
  v1::TunedCode code = codeFor(kTranspose, "transpose");
  code.mutable_helpers()->append("static int edge;\n");
  inspectOne("#define edge 1\n" + kTranspose + kScale, "transpose");
  EXPECT_THAT(refusal(splice("transpose", code)),
              HasSubstr("a.c:2:6: error: the stored code of 'transpose' uses the name 'edge'"));
  EXPECT_THAT(refusal(splice("scale", code)), HasSubstr("made for other loops"));
}

TEST_F(EngineTest, ASizeGoesToTheFunctionsThatHaveIt) {
  v1::InspectRequest request;
  request.set_every_function(true);
  for (const char* name : {"n", "m"}) {
    v1::Size& size = *request.add_sizes();
    size.set_name(name);
    size.set_value(name[0]);
  }
  const std::string text = kTranspose + "int plain(void) { return 1; }\n" + kScale;
  std::vector<std::string> calls;
  const v1::EngineReply reply = inspect(text, request);
  for (const v1::InspectedKernel& kernel : reply.inspected().kernels()) {
    for (const v1::Size& size : kernel.spec().sizes()) {
      calls.push_back(fmt::format("{} {}={}", kernel.spec().function(), size.name(), size.value()));
    }
  }
  EXPECT_THAT(calls, ElementsAre("transpose n=110", "scale m=109"));
  request.mutable_sizes(1)->set_name("rows");
  EXPECT_THAT(refusal(inspect(text, request)), HasSubstr("'rows'"));
}

TEST_F(EngineTest, TheInitialiserIsPartOfTheMeaning) {
  std::set<std::string> meanings = {inspectOne(kScale, "scale").meaning()};
  for (const int value : {1, 2}) {
    v1::InspectRequest request;
    const std::string init =
        fmt::format("void fill(int m, float c[m][m]) {{ c[0][0] = {}; }}", value);
    request.set_init(scratch.write("in:it.c", init) + ":fill");
    const v1::InspectReply reply = inspect(kScale, request).inspected();
    ASSERT_EQ(reply.kernels_size(), 1);
    EXPECT_EQ(reply.kernels(0).spec().init_source().main().text(), init);
    EXPECT_TRUE(meanings.insert(reply.kernels(0).meaning()).second);
  }
}

TEST_F(EngineTest, ReadsFlagsFromCompileCommands) {
  scratch.write("include/real.h", "typedef float real;\n");
  scratch.write("build/more.rsp", "-isystem ../vendor");
  v1::InspectRequest request;
  request.set_compile_commands(scratch.path("build"));
  const std::string text = "#include <real.h>\n" + kScale;
  EXPECT_THAT(refusal(inspect(text, request)), HasSubstr("CMAKE_EXPORT_COMPILE_COMMANDS"));
  scratch.write("build/compile_commands.json", "[]");
  EXPECT_THAT(refusal(inspect(text, request)), HasSubstr("no command compiles"));

  scratch.write("build/compile_commands.json",
                R"([{"directory": ")" + scratch.path("build") + R"(", "file": "../a.c", "command":
    "gcc @more.rsp -I ../include '-DNAME=\"a b\"' -std=c11 -O2 -fgcc-only -MF a.d -o a.o -c ../a.c"}])");
  request.add_flags("-DMINE");
  const v1::InspectReply reply = inspect(text, request).inspected();
  ASSERT_EQ(reply.kernels_size(), 1);
  EXPECT_THAT(reply.kernels(0).spec().source().flags(),
              ElementsAre("-I" + scratch.path("include"), "-I" + scratch.path("vendor"),
                          "-DNAME=\"a b\"", "-std=c11", "-DMINE"));
}

TEST_F(EngineTest, OnlyRelaxedModeReordersASum) {
  v1::KernelSpec spec =
      inspectOne(
          "void sum(int n, double *x, double *s) { for (int i = 0; i < n; i++) *s += x[i]; }",
          "sum")
          .spec();
  const std::string recipe = "reassociate(S0); vector(S0.i, 8)";
  open(spec);
  EXPECT_THAT(refusal(lower(recipe)), HasSubstr("needs --fp relaxed"));
  spec.set_floating_point(v1::FLOATING_POINT_RELAXED);
  open(spec);
  EXPECT_EQ(lower(recipe).lowered().recipe(), recipe);
}

TEST_F(EngineTest, ProposesEachRecipeOnce) {
  open(inspectOne(kTranspose, "transpose").spec());
  std::set<std::string> recipes;
  v1::EngineRequest request;
  v1::ProposeRequest& propose = *request.mutable_propose();
  for (int trial = 0; trial < 4; ++trial) {
    const v1::CandidatesReply reply = call(request).candidates();
    ASSERT_EQ(reply.candidates_size(), 1);
    const std::string& recipe = reply.candidates(0).recipe();
    EXPECT_TRUE(recipes.insert(recipe).second) << recipe;
    EXPECT_THAT(lower(recipe).lowered().file_text(), Not(IsEmpty()));
    propose.Clear();
    v1::Observation& observation = *propose.add_observations();
    observation.mutable_candidate()->set_recipe(recipe);
    if (trial != 1) observation.set_score(1.0 + trial);
  }
}

TEST_F(EngineTest, BadInputIsRefusedAndTheEngineGoesOn) {
  for (const std::string& path : {scratch.path("absent.c"), scratch.path()}) {
    v1::EngineRequest request;
    request.mutable_inspect()->set_path(path);
    EXPECT_THAT(refusal(call(request)), HasSubstr(path + ": error: cannot read it"));
  }
  const auto repeated = [](const std::string& piece) {
    std::string text;
    for (int k = 0; k < 50'000; ++k) text += piece;
    return text;
  };
  for (const std::string& deep : {"x = " + repeated("(") + "x" + repeated(")"),
                                  "x = " + repeated("- ") + "x", "x = x" + repeated(" + x")}) {
    EXPECT_THAT(refusal(inspect("void f(int x) {\n" + deep + ";\n}")), HasSubstr("a.c:"));
  }
  for (const char* link : {"if (x) x = 1; else ", "if (x) { x = 1; } else ", "for (;;) "}) {
    EXPECT_THAT(refusal(inspect("void f(int x) {\n" + repeated(link) + ";\n}")),
                HasSubstr("statements nest deeper here than the limit of 2000"));
  }
  const std::string flat =
      "void f(int x) {\n" + repeated("if (x) { x = 1; } else x = 2;\n") + "}\n";
  EXPECT_THAT(inspectOne(flat + kScale, "scale").outline(), HasSubstr("S0"));
}

}  // namespace
}  // namespace tunectl
