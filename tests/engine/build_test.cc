// Commands as builds write them, read with the real compilers.

#include "engine/build.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <random>
#include <sstream>

#include "base/host.h"
#include "engine/dialect.h"
#include "engine/inspect.h"
#include "engine/meaning.h"
#include "engine/parsed_source.h"
#include "tests/support/scratch.h"

namespace tunectl::engine {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;
using Words = std::vector<std::string>;

class BuildTest : public testing::Test {
 protected:
  BuildTest() { set("XDG_CACHE_HOME", scratch.path("cache")); }
  ~BuildTest() override {
    for (const auto& [name, value] : saved_)
      value.empty() ? unsetenv(name.c_str()) : setenv(name.c_str(), value.c_str(), 1);
  }

  void set(const std::string& name, const std::string& value) {
    saved_.try_emplace(name, environmentVariable(name.c_str()));
    setenv(name.c_str(), value.c_str(), 1);
  }

  v1::InspectRequest requestFor(const std::string& command) const {
    v1::InspectRequest request;
    request.set_path(scratch.path("k.c"));
    std::istringstream words(command);
    for (std::string word; words >> word;) request.add_command(word);
    return request;
  }

  Words flagsOf(const std::string& command) const { return buildFor(requestFor(command)).flags; }

  /// Of a nest that is `taken` where the condition holds, and `other` elsewhere.
  v1::InspectedKernel inspect(const std::string& condition, const std::string& command,
                              const std::string& before = "") {
    scratch.write("k.c", fmt::format(R"({}
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
void k(int n, double taken[n][n], double other[n][n]) {{
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {{
#if {}
      taken[j][i] *= DBL_EPSILON;
#else
      other[j][i] *= 0.1;
#endif
    }}
}}
)",
                                     before, condition));
    return inspectKernels(requestFor(command), source).kernels(0);
  }

  bool holds(const std::string& condition, const std::string& command,
             const std::string& before = "") {
    EXPECT_THAT(inspect(condition, command, before).notes(), IsEmpty());
    return source->kernel("k").regions.at(0).arrays.at(0).name == "taken";
  }

  Build buildFrom(const std::string& database) const {
    v1::InspectRequest request = requestFor("");
    request.set_compile_commands(scratch.write("compile_commands.json", database));
    return buildFor(request);
  }

  Scratch scratch;
  std::shared_ptr<ParsedSource> source;

 private:
  std::map<std::string, std::string> saved_;
};

TEST_F(BuildTest, TakesWhatIsPassedOnToThePreprocessor) {
  EXPECT_THAT(
      flagsOf(
          "gcc -Wp,-DA=1,-UB,-MD,k.d -DB -Xpreprocessor -I/x -Xpreprocessor -D -Xpreprocessor C"),
      ElementsAre("-I/x", "-DB", "-DA=1", "-UB", "-DC"));
}

TEST_F(BuildTest, ALaterFlagOverridesAnEarlierOne) {
  for (const auto& [command, flags] : std::map<std::string, Words>{
           {"gcc -fwrapv -fno-wrapv", {}},
           {"gcc -fno-wrapv -fno-strict-overflow", {"-fwrapv"}},
           {"gcc -ffast-math -fno-fast-math", {}},
           {"gcc -Ofast", {"-ffast-math"}},
           {"gcc -Ofast -O2", {}},
           {"gcc -ffast-math -fno-finite-math-only",
            {"-funsafe-math-optimizations", "-fno-math-errno"}},
           {"gcc -funsigned-char -std=c99 -fno-unsigned-char -std=gnu11",
            {"-fsigned-char", "-std=gnu11"}},
           {"gcc -fopenmp -m32 -frounding-math -fno-openmp -m64 -fno-rounding-math", {}},
           {"gcc -ffreestanding -fno-builtin-pow", {"-fno-builtin", "-fno-builtin-pow"}},
           {"gcc -fexcess-precision=standard -mfpmath=387",
            {"-fexcess-precision=standard", "-mfpmath=387"}},
           {"gcc -fsingle-precision-constant", {"-fsingle-precision-constant"}},
           {"clang-19 -fsingle-precision-constant", {}},
           {"gcc -o -fwrapv", {}}}) {
    EXPECT_EQ(flagsOf(command), flags) << command;
    EXPECT_EQ(dialectOf(flags, /*isClang=*/false), flags) << command;
  }
}

TEST_F(BuildTest, FastMathIsReadAsGccReportsIt) {
  const Words options = {"-Ofast",
                         "-O2",
                         "-ffast-math",
                         "-fno-fast-math",
                         "-fno-math-errno",
                         "-funsafe-math-optimizations",
                         "-fno-unsafe-math-optimizations",
                         "-freciprocal-math",
                         "-fno-reciprocal-math",
                         "-ffinite-math-only",
                         "-fno-finite-math-only",
                         "-fsigned-zeros",
                         "-fmath-errno"};
  const auto libertiesUnder = [&](const Words& flags) {
    Words macros = buildFor(requestFor(fmt::format("gcc {}", fmt::join(flags, " ")))).predefined;
    std::erase_if(macros, [](const std::string& macro) {
      return macro.find("MATH") == std::string::npos && !macro.starts_with("__NO_SIGNED_ZEROS");
    });
    std::ranges::sort(macros);
    return macros;
  };
  std::mt19937 bits(1);
  for (int round = 0; round < 40; ++round) {
    Words flags;
    for (int k = 0; k < 3; ++k) flags.push_back(options[bits() % options.size()]);
    EXPECT_EQ(libertiesUnder(dialectOf(flags, /*isClang=*/false)), libertiesUnder(flags))
        << fmt::to_string(fmt::join(flags, " "));
  }
}

TEST_F(BuildTest, TheUsersCodeSeesTheirCompilersMacros) {
  EXPECT_TRUE(holds("__GNUC__ >= 5 && !defined(__clang__)", "gcc"));
  EXPECT_TRUE(holds("defined(__clang__)", "clang-19"));
  EXPECT_TRUE(holds("__GNUC_PREREQ(5, 0)", "ccache gcc"));
  EXPECT_TRUE(holds("defined(__OPTIMIZE__)", ""));
  EXPECT_FALSE(holds("defined(__OPTIMIZE__)", "gcc -O2 -O0"));
  EXPECT_TRUE(holds("defined(__FAST_MATH__)", "gcc -Ofast"));
  EXPECT_TRUE(source->kernel("k").isFastMath);
  EXPECT_TRUE(holds("defined(_OPENMP)", "gcc -fopenmp", "#include <omp.h>"));
  EXPECT_FALSE(source->kernel("k").isFastMath);
  EXPECT_FALSE(holds("defined(_OPENMP)", "gcc"));
  EXPECT_FALSE(holds("defined(__OPTIMIZE__)", "gcc -O2 -U__OPTIMIZE__"));
  EXPECT_FALSE(holds("defined(__OPTIMIZE__)", "gcc -O2", "#undef __OPTIMIZE__"));
  scratch.write("own.h", "#include <math.h>\n#ifndef __clang__\n#define IS_GCC 1\n#endif\n");
  EXPECT_TRUE(holds("IS_GCC", "gcc", "#include \"own.h\""));
#ifdef __x86_64__
  EXPECT_TRUE(holds("defined(__AVX2__) && defined(__FMA__)", "gcc -march=haswell",
                    "#include <immintrin.h>"));
  EXPECT_FALSE(holds("defined(__AVX2__)", "gcc -O2"));
#endif
}

TEST_F(BuildTest, BuildsThatTakeOneBranchShareAMeaning) {
  const std::string condition = "defined(__clang__) || __GNUC__ >= 5";
  const v1::InspectedKernel kernel = inspect(condition, "");
  for (const char* command : {"gcc -O2", "gcc -g -fPIC", "clang-19 -O3 -march=native"})
    EXPECT_EQ(inspect(condition, command).meaning(), kernel.meaning()) << command;
  v1::KernelSpec released = kernel.spec();
  released.mutable_source()->clear_predefined();
  EXPECT_EQ(meaningOfCall(ParsedSource(released.source(), {}), released), kernel.meaning());

  EXPECT_NE(inspect("__clang__", "gcc").meaning(), inspect("__clang__", "clang-19").meaning());
}

TEST_F(BuildTest, SinglePrecisionConstantsAreFloats) {
  const std::string check = "_Static_assert(sizeof 0.1 == sizeof(float), \"\");";
  EXPECT_TRUE(holds("1", "gcc -fsingle-precision-constant", check));
  EXPECT_THROW(inspect("1", "gcc", check), InputError);
}

TEST_F(BuildTest, WhatOnlyGccCanReadGivesWayToClangsBranch) {
  const std::string nested =
      "#ifndef __clang__\nint f(void) { int g(void) { return 1; } return g(); }\n#endif";
  EXPECT_THAT(inspect("1", "gcc", nested).notes(), ElementsAre(HasSubstr("k.c:2:")));
}

TEST_F(BuildTest, WithNoCompilerClangsMacrosServe) {
  set("PATH", scratch.path());
  EXPECT_TRUE(holds("defined(__clang__) && defined(__OPTIMIZE__)", ""));
}

TEST_F(BuildTest, ACompilerIsAskedOnceUntilItChanges) {
  const auto install = [&](const std::string& macro) {
    const std::string path = scratch.write(
        "cc",
        fmt::format("#!/bin/sh\necho >>'{}'\necho '#define {}'\n", scratch.path("asked"), macro));
    std::filesystem::permissions(path, std::filesystem::perms::owner_all);
    return path;
  };
  const std::string compiler = install("A 1");
  for (const char* file : {"a.c", "b.c"})
    EXPECT_THAT(buildFor(requestFor(compiler + " -O2 -c " + file)).predefined, ElementsAre("A 1"));
  EXPECT_EQ(readFile(scratch.path("asked")), "\n");
  EXPECT_THAT(buildFor(requestFor(install("B 22") + " -O2")).predefined, ElementsAre("B 22"));
}

TEST_F(BuildTest, HeadersFromTheEnvironmentTravelWithTheSource) {
  scratch.write("path/a.h", "#define A 1\n");
  scratch.write("system/a.h", "#error hidden\n");
  scratch.write("system/b.h", "#define B 2\n");
  set("CPATH", scratch.path("idle") + ':' + scratch.path("path"));
  set("C_INCLUDE_PATH", scratch.path("system"));
  const v1::InspectedKernel kernel = inspect("A + B == 3", "", "#include <a.h>\n#include <b.h>");
  EXPECT_THAT(kernel.spec().source().flags(),
              ElementsAre("-I" + scratch.path("path"), "-I" + scratch.path("system")));
  set("CPATH", "");
  set("C_INCLUDE_PATH", "");
  EXPECT_EQ(meaningOfCall(ParsedSource(kernel.spec().source(), {}), kernel.spec()),
            kernel.meaning());
}

TEST_F(BuildTest, SoDoThoseOfInstalledLibrariesButNotTheCLibrarys) {
  const v1::InspectedKernel kernel =
      inspect("1", "", "#include <gmp.h>\n#include <isl/version.h>\n#include <pthread.h>");
  Words sent;
  for (const v1::SourceFile& header : kernel.spec().source().headers())
    sent.push_back(std::filesystem::path(header.path()).filename());
  EXPECT_THAT(sent, testing::UnorderedElementsAre("gmp.h", "version.h"));
  EXPECT_EQ(kernel.meaning(), inspect("1", "").meaning());
}

TEST_F(BuildTest, ANarrowTargetIsRefused) {
  EXPECT_THAT([&] { inspect("1", "gcc -m32"); }, ThrowsMessage<InputError>(HasSubstr("-m32")));
}

TEST_F(BuildTest, ReadsADatabaseAsToolsWriteIt) {
  const Build build = buildFrom(
      "\xEF\xBB\xBF[\r\n\t{\"directory\":\".\", \"file\":\"k.c\", \"note\": {\"a\": [1]},\r\n"
      R"("command": "tunectl cc --frozen ccache gcc -O2 '-DA=\"\\n\"' -DB=\\\"b\\\" \"-DC=caf)"
      "\xE9 1\\\"\"},\r\n]\r\n");
  EXPECT_THAT(build.compiler, ElementsAre("gcc", "-O2"));
  EXPECT_THAT(build.flags, ElementsAre(R"(-DA="\n")", R"(-DB="b")", "-DC=caf\xE9 1"));
  EXPECT_THAT(build.predefined, Contains("__OPTIMIZE__ 1"));
}

TEST_F(BuildTest, AnErrorInADatabaseNamesItsLine) {
  const std::string start = "[\n{\"directory\": \"/\", \"file\": \"a.c\", \"command\": \"cc\"},\n";
  const std::string entry = R"({"directory": ".", "file": "k.c", )";
  for (const auto& [rest, message] : std::map<std::string, std::string>{
           {R"({"directory": "." "file": "k.c"}])", "expected a string"},
           {entry + R"("command": "cc"})", "not JSON"},
           {entry + R"("command": "cc \q"}])", "not JSON"},
           {R"({"file": "k.c", "command": "cc"}])", R"(no "directory")"},
           {R"({"directory": ".", "command": "cc"}])", R"(no "file")"},
           {entry + R"("output": "k.o"}])", R"(neither "command" nor "arguments")"},
           {entry + R"("arguments": "cc"}])", "expected a list of strings"},
           {entry + R"("arguments": []}])", "command is empty"},
           {entry + R"("command": ["cc"]}])", "expected a string"},
           {entry + R"("command": "cc '-DA"}])", "does not end"},
           {R"("cc k.c"])", "expected an object"}}) {
    EXPECT_THAT([&] { buildFrom(start + rest); },
                ThrowsMessage<InputError>(
                    testing::AllOf(HasSubstr("compile_commands.json:3:"), HasSubstr(message))))
        << rest;
  }
  for (const char* text : {"", "{}"}) {
    EXPECT_THAT([&] { buildFrom(text); }, ThrowsMessage<InputError>(HasSubstr("json:1:")));
  }
}

}  // namespace
}  // namespace tunectl::engine
