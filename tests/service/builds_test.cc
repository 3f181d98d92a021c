// examples/project, through each build system.

#include <filesystem>

#include "base/host.h"
#include "tests/service/site.h"

namespace tunectl {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::Not;

const std::string kTune = "tunectl submit src/product.c -DREAL=double --trials 2";

int countIn(const std::string& text, const std::string& word) {
  int count = 0;
  for (size_t at = 0; (at = text.find(word, at)) != std::string::npos; ++at) ++count;
  return count;
}

class Builds : public Site {
 protected:
  Builds() {
    fs::copy(TUNECTL_SOURCE_DIR "/examples/project", scratch.path("my project"),
             fs::copy_options::recursive);
    fs::create_directory_symlink(TUNECTL_BIN_DIR, scratch.path("bin"));
    environment["CFLAGS"] = "-DTUNECTL_TRACE -Wall -Wextra -Werror";
    environment["CMAKE_PREFIX_PATH"] = TUNECTL_BIN_DIR "/..";
    environment["PATH"] =
        TUNECTL_BIN_DIR ":" + environmentVariable("PATH") + ':' + scratch.path("bin");
  }

  ProgramResult attempt(const std::string& script) const {
    return finish(*startProgram({"sh", "-ec", "cd 'my project'; exec 2>&1; " + script}));
  }

  /// Returns all that it printed.
  std::string run(const std::string& script) const {
    const ProgramResult result = attempt(script);
    EXPECT_TRUE(result.status.succeeded()) << script << '\n' << result.output;
    return result.output;
  }

  /// Checks the program's answer too.
  bool runsTuned(const std::string& program) {
    const std::string sum = run(program + " 2>/dev/null");
    if (firstSum_.empty()) firstSum_ = sum;
    EXPECT_EQ(sum, firstSum_);
    return countIn(run(program), "tunectl: tuned") == 1;
  }

  void expectBuildsNothing(const std::string& build, const std::string& program) const {
    const auto before = fs::last_write_time(scratch.path("my project/" + program));
    run(build);
    EXPECT_EQ(fs::last_write_time(scratch.path("my project/" + program)), before) << build;
  }

  void expectPicksUpAResult(const std::string& build, const std::string& tune,
                            const std::string& program) {
    EXPECT_EQ(countIn(run(build), "warning: using the original"), 1);
    EXPECT_FALSE(runsTuned(program));
    expectBuildsNothing(build, program);
    run(tune);
    EXPECT_THAT(run(build), Not(HasSubstr("warning")));
    EXPECT_TRUE(runsTuned(program));
    expectBuildsNothing(build, program);
  }

  void goThroughWithCMake(const std::string& generator) {
    run("cmake -B out -DTUNECTL_BUDGET=6s -G '" + generator + "'");
    expectPicksUpAResult("cmake --build out", "cmake --build out --target tune", "out/sample");
    const std::string tuned = run("cat out/tunectl/*/product.c");
    run("cmake --build out --target tune-lock");
    EXPECT_THAT(run("cat tunectl.lock"), HasSubstr("flag: \"-DREAL=double\""));

    ASSERT_TRUE(eventually([&] { return processes().empty(); }));
    fs::remove_all(scratch.path("home"));
    run("cmake -B frozen -DTUNECTL_FROZEN=ON -DTUNECTL_MACHINE=another-class -G '" + generator +
        "'; cmake --build frozen");
    EXPECT_EQ(run("cat frozen/tunectl/*/product.c"), tuned);
    EXPECT_TRUE(runsTuned("frozen/sample"));
    EXPECT_FALSE(fs::exists(scratch.path("home")));
    expectBuildsNothing("cmake --build frozen", "frozen/sample");

    run("sed -i 's/typedef REAL/typedef __typeof__((REAL)0)/' src/product.h");
    const ProgramResult stale = attempt("cmake --build frozen");
    EXPECT_FALSE(stale.status.succeeded());
    EXPECT_THAT(stale.output, HasSubstr("tunectl.lock is stale"));
    EXPECT_EQ(countIn(run("cmake --build out"), "warning"), 1);
    EXPECT_FALSE(runsTuned("out/sample"));
  }

 private:
  std::string firstSum_;
};

TEST_F(Builds, CMakeWithNinja) { goThroughWithCMake("Ninja"); }

TEST_F(Builds, CMakeWithMake) { goThroughWithCMake("Unix Makefiles"); }

TEST_F(Builds, Make) { expectPicksUpAResult("make -j", "make tune BUDGET=6s", "out/sample"); }

TEST_F(Builds, Meson) {
  scratch.write("config/tunectl/config.toml", "budget = \"6s\"\r\n");
  run("meson setup out");
  expectPicksUpAResult("ninja -C out", "ninja -C out tune", "out/sample");
  EXPECT_EQ(json({"show", "1"})["budget_seconds"], 6);
}

TEST_F(Builds, TheLauncherLeavesNoTraceButTheSpeed) {
  run("echo 'const char *where = __FILE__;' >> src/product.c; mkdir other; echo '#error the wrong "
      "header' > other/product.h");
  const std::string build =
      "tunectl cc gcc $CFLAGS -O2 -Iother -DREAL=double -MMD -c src/product.c -o p.o; "
      "tunectl cc gcc -DREAL=double src/main.c p.o -o sample";
  EXPECT_EQ(run(build), "");
  EXPECT_FALSE(runsTuned("./sample"));
  run(kTune);
  EXPECT_EQ(run(build), "");
  EXPECT_TRUE(runsTuned("./sample"));
  EXPECT_THAT(run("cat p.d"),
              testing::AllOf(HasSubstr(" src/product.c"), HasSubstr(" src/product.h"),
                             Not(HasSubstr("tunectl-"))));
  EXPECT_THAT(run("cat p.o"), HasSubstr(std::string("src/product.c") + '\0'));
  EXPECT_THAT(run("cat p.o"), Not(HasSubstr("/root/")));
  EXPECT_EQ(run("tunectl cc gcc -DREAL=double -E src/product.c"),
            run("gcc -DREAL=double -E src/product.c"));

  EXPECT_EQ(countIn(run("tunectl cc gcc -DREAL=float -c src/product.c"), "using the original"), 1);
  const std::string strict =
      run("tunectl cc gcc -DREAL=double -DTUNECTL_NEST_BEGIN=@ -c src/product.c");
  EXPECT_EQ(countIn(strict, "using the original"), 1) << "only the tuned form fails to compile";
  EXPECT_EQ(attempt("tunectl cc sh -c 'exit 7'").status.code, 7);
}

TEST_F(Builds, TheLauncherBuildsTheSameProgram) {
  run(R"(mkdir other; echo '#define V 1' >src/v.h; echo '#define V 2' >other/v.h
echo '#define W 3' >w.h; echo -MD >depends.rsp
cat >>src/product.c <<'END'
#ifndef __clang__
#include "v.h"
#include "../w.h"
#include <stdio.h>
__attribute__((constructor)) static void say(void) { int unused; printf("%d %d %d ", V, W, __LINE__); }
#endif
END
)" + kTune);
  const std::string build = "gcc -DREAL=double -DTUNECTL_TRACE -Iother src/main.c src/product.c ";
  const std::string messages = run(build + "-Wall -MD");
  const std::string depends = run("cat a-product.d");
  EXPECT_THAT(messages, HasSubstr("unused"));
  EXPECT_FALSE(runsTuned("./a.out"));
  EXPECT_EQ(run("tunectl cc " + build + "-Wall -MD"), messages);
  EXPECT_TRUE(runsTuned("./a.out"));
  EXPECT_THAT(run("cat a-product.d"),
              testing::AllOf(HasSubstr(" src/../w.h"), Not(HasSubstr("tunectl-"))));

  EXPECT_THAT(run("tunectl cc " + build + "@depends.rsp"), HasSubstr("using the original"));
  EXPECT_EQ(run("cat a-product.d"), depends);
  EXPECT_THAT(run("echo 'int piped;' | tunectl cc " + build + "-xc -; nm a.out"),
              HasSubstr("piped"));
  EXPECT_THAT(attempt("tunectl cc " + build + "-Wall -Werror").output, Not(HasSubstr("tunectl")));
}

TEST_F(Builds, CMakeHeedsWhatIsSetAfterTheCall) {
  run(R"(sed -i '/target_compile_definitions/d' CMakeLists.txt
echo '#include "configured.h"' >>src/product.c; echo >configured.h; echo '#define REAL WIDE' >first.h
cat >>CMakeLists.txt <<'END'
set(CMAKE_INCLUDE_CURRENT_DIR ON)
string(APPEND CMAKE_C_FLAGS " -DWIDE=double")
target_precompile_headers(sample PRIVATE <stdio.h> first.h)
set_source_files_properties(src/product.c PROPERTIES COMPILE_DEFINITIONS OWN)
add_custom_target(tune)
END
printf '#ifndef OWN\n#error\n#endif\n' >>src/product.c
cmake -B out -G Ninja -DTUNECTL_TARGET=autotune -DTUNECTL_BUDGET=6s)");
  expectPicksUpAResult("cmake --build out", "cmake --build out --target autotune", "out/sample");
}

TEST_F(Builds, VendoredSourcesBuildWithoutTunectl) {
  run(kTune + "; tunectl lock; tunectl lock --frozen --vendor ../vendored");
  run("gcc $CFLAGS -O2 -DREAL=double src/main.c ../vendored/src/product.c -o sample");
  EXPECT_TRUE(runsTuned("./sample"));
  EXPECT_THAT(attempt("tunectl lock --vendor .").output, HasSubstr("would write over src/product"));
}

TEST_F(Builds, ManyLookupsAtOnceAllSucceedWhileAJobRuns) {
  run(kTune);
  json({"submit", "matmul.c", "--detach", "--budget", "1h"});
  scratch.write("my project/many.mk",
                "all: $(shell seq -f %g.out 32)\n%.out:\n\t@tunectl best src/product.c "
                "-DREAL=double -DJOB=$* -o $@\n");
  EXPECT_EQ(run("make -s -j32 -f many.mk; grep -l 'tunectl begin' *.out | wc -l"), "32\n");
  EXPECT_EQ(json({"cancel", "2"})["state"], "cancelled");
}

}  // namespace
}  // namespace tunectl
