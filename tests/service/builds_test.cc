// examples/project, through each build system.

#include <csignal>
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

  /// The kernel calls a helper in a header that the build makes from `scale.in`, slowly.
  /// Another such header comes before it.
  void useGeneratedHelper() const {
    run(R"(sed -i 's/+= a.i..k./+= scaled(a[i][k])/; 1a #include "first.h"\n#include "scale.h"' src/product.c
echo 'static inline real scaled(real x) { return 1 * x; }' >scale.in; echo >first.in
printf '#!/bin/sh\nsleep 1; cp "$1" "$2"\n' >generate; chmod +x generate)");
  }

  /// The program's answer is proportional to the helper's factor.
  void expectFollowsTheHelper(const std::string& build, const std::string& program) const {
    const auto answer = [&] { return std::stod(run(program + " 2>/dev/null")); };
    const double unit = answer();
    ASSERT_NE(unit, 0);
    for (const int factor : {2, 3}) {
      run("sed -i 's/return ./return " + std::to_string(factor) + "/' scale.in; " + build);
      EXPECT_EQ(answer(), factor * unit) << build;
    }
  }

  /// `top` and `inner` are what the project's CMakeLists.txt and that of a folder in it end with.
  void followHelperWithCMake(const std::string& top, const std::string& inner) {
    useGeneratedHelper();
    scratch.write("my project/inner/CMakeLists.txt", inner);
    scratch.write("my project/CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.21)
project(sample C)
find_package(Tunectl REQUIRED)
add_compile_definitions(REAL=double)
add_compile_options(-O2)
include_directories(${CMAKE_BINARY_DIR})
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})
set(src ${CMAKE_SOURCE_DIR}/src)
foreach(name first scale)
  list(APPEND headers ${CMAKE_BINARY_DIR}/${name}.h)
  add_custom_command(OUTPUT ${name}.h DEPENDS ${name}.in VERBATIM
    COMMAND ${CMAKE_SOURCE_DIR}/generate ${CMAKE_SOURCE_DIR}/${name}.in ${name}.h)
endforeach()
)" + top);
    run("cmake -B ninja -G Ninja; cmake --build ninja");
    run(kTune + " -Ininja; tunectl lock");
    for (const std::string folder : {"ninja", "make"}) {
      const std::string build = "cmake --build " + folder + " -j4";
      run("cmake -B " + folder + "; sed -i 's/return ./return 1/' scale.in; " + build);
      EXPECT_TRUE(runsTuned(folder + "/sample"));
      expectBuildsNothing(build, folder + "/sample");
      expectFollowsTheHelper(build, folder + "/sample");

      run("cmake -B " + folder + " -DTUNECTL_FROZEN=ON; sed -i 's/return ./return 1/' scale.in; " +
          build);
      EXPECT_TRUE(runsTuned(folder + "/sample"));
      const ProgramResult stale = attempt("sed -i 's/return ./return 2/' scale.in; " + build);
      EXPECT_FALSE(stale.status.succeeded());
      EXPECT_THAT(stale.output, HasSubstr("tunectl.lock is stale"));
    }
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

TEST_F(Builds, CMakeFollowsAHeaderThatTheTargetGenerates) {
  followHelperWithCMake("add_executable(sample src/main.c ${headers})\nadd_subdirectory(inner)\n",
                        "tunectl_add_kernel(sample ${src}/product.c)\n");
}

TEST_F(Builds, CMakeFollowsAHeaderOfALibraryFromAnotherFolder) {
  followHelperWithCMake(R"(add_custom_target(headers DEPENDS ${headers})
add_library(scaling INTERFACE)
add_dependencies(scaling headers)
add_subdirectory(inner)
tunectl_add_kernel(sample src/product.c)
target_link_libraries(sample PRIVATE scaling)
)",
                        "add_executable(sample ${src}/main.c)\n");
}

// In these two, the first lookup comes before the headers are there.
TEST_F(Builds, MakeFollowsAGeneratedHeader) {
  useGeneratedHelper();
  run(R"(printf 'CPPFLAGS += -Iout\nout/product.tuned.o: out/first.h out/scale.h\n' >>Makefile
printf 'out/%%.h: %%.in | out\n\t./generate $< $@\n' >>Makefile; make -j; )" +
      kTune + " -Iout");
  expectFollowsTheHelper("make -j", "out/sample");
  run("sed -i 's/return ./return 1/' scale.in; make -j");
  EXPECT_TRUE(runsTuned("out/sample"));
}

TEST_F(Builds, MesonFollowsAGeneratedHeader) {
  useGeneratedHelper();
  run(R"(sed -i "s/^defines = ./&'-I.', /; s/^  tuned,/& headers,/" meson.build
cat >lines <<'END'
headers = []
foreach name : ['first', 'scale']
  headers += custom_target(name, input: name + '.in', output: name + '.h',
                           command: [find_program('generate'), '@INPUT@', '@OUTPUT@'])
endforeach
END
sed -i '1r lines' meson.build; meson setup out; ninja -C out; )" +
      kTune + " -Iout");
  expectFollowsTheHelper("ninja -C out", "out/sample");
  run("sed -i 's/return ./return 1/' scale.in; ninja -C out");
  EXPECT_TRUE(runsTuned("out/sample"));
}

TEST_F(Builds, TheLauncherFollowsAHelperAlsoInAFileThatHoldsTuning) {
  useGeneratedHelper();
  const std::string headers = "cp first.in src/first.h; cp scale.in src/scale.h; ";
  run(headers + kTune + "; tunectl best src/product.c -DREAL=double -o src/held.c");
  for (const std::string file : {"src/product.c", "src/held.c"}) {
    const std::string build =
        headers + "tunectl cc gcc $CFLAGS -O2 -DREAL=double src/main.c " + file;
    run("sed -i 's/return ./return 1/' scale.in; " + build);
    EXPECT_TRUE(runsTuned("./a.out"));
    expectFollowsTheHelper(build, "./a.out");
  }
}

TEST_F(Builds, TheLauncherNamesFilesAsTheUsersMapsDo) {
  run(R"(echo 'static inline const char *header(void) { return __FILE__; }' >src/where.h
printf '#include "where.h"\nconst char *where(int n) { return n ? header() : __FILE__; }\n' >>src/product.c
echo -fdebug-prefix-map=src=quoted >maps.rsp; )" +
      kTune + "; tunectl lock");
  const auto namesFrom = [&](const std::string& command) {
    return run("rm -f p.*; " + command +
               " -O1 -g -DREAL=double -c -o p.o; readelf -wil p.o | cat - p.* | " +
               "grep -aoE '[[:alnum:]/_. "
               "-]*(product[.]c|where[.]h|/root|src|mapped|quoted)[[:alnum:]/_.]*' | "
               "sed 's/^ *//' | sort -u");
  };
  for (const std::string compiler : {"gcc ", "clang-19 "}) {
    for (const std::string flags :
         {R"(-ffile-prefix-map="$PWD"=mapped "$PWD/src/product.c")",
          R"(-fdebug-prefix-map="$PWD"=mapped "$PWD/src/product.c")",
          R"(-fmacro-prefix-map="$PWD"=mapped "$PWD/src/product.c")",
          "-ffile-prefix-map=src/product.c=mapped.c src/product.c", "@maps.rsp src/product.c",
          "--coverage src/product.c",
          R"(--coverage -ffile-prefix-map="$PWD"=mapped "$PWD/src/product.c")"}) {
      const std::string expected = namesFrom(compiler + flags);
      EXPECT_EQ(namesFrom("tunectl cc " + compiler + flags + " -DTUNECTL_TRACE"), expected)
          << compiler << flags;
      EXPECT_THAT(run("cat p.o"), HasSubstr("tunectl: "));
    }
  }

  run("tunectl cc gcc $CFLAGS -O2 -DREAL=double --coverage src/main.c src/product.c -o sample");
  EXPECT_TRUE(runsTuned("./sample"));
  const std::string last =
      run("gcov -j -t sample-product.gcda | grep -oE 'line_number\": ?[0-9]+' | tr -dc '0-9\\n' | "
          "sort -n | tail -1");
  EXPECT_LE(std::stoi(last), std::stoi(run("wc -l <src/product.c")));
}

TEST_F(Builds, TheLauncherLeavesNothingBehind) {
  const std::string temporary = environment["TMPDIR"] = scratch.path("tmp");
  fs::create_directory(temporary);
  run("tunectl cc gcc -DREAL=double -c src/product.c");
  EXPECT_FALSE(fs::exists(scratch.path("home"))) << "nothing was ever tuned";
  run(kTune + "; tunectl lock");
  ASSERT_TRUE(eventually([&] { return processes().empty(); }));
  EXPECT_FALSE(attempt("tunectl cc gcc -DREAL=double src/product.c").status.succeeded());
  EXPECT_TRUE(fs::is_empty(temporary));

  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGKILL}) {
    fs::remove(scratch.path("started"));
    const auto launched = start("tunectl", {"cc", "sh", "-c", "echo >started; exec sleep 600",
                                            "-DREAL=double", "my project/src/product.c"});
    ASSERT_TRUE(eventually([&] { return fs::exists(scratch.path("started")); }));
    EXPECT_FALSE(fs::is_empty(temporary));
    kill(launched->pid(), number);
    EXPECT_EQ(finish(*launched).status.signal, number);
    EXPECT_TRUE(fs::is_empty(temporary) ||
                (number == SIGKILL && eventually([&] { return fs::is_empty(temporary); })));
  }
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
      run("tunectl cc gcc -O2 -DREAL=double -DTUNECTL_NEST_BEGIN=@ -c src/product.c");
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
  const std::string build =
      "gcc -O2 -DREAL=double -DTUNECTL_TRACE -Iother src/main.c src/product.c ";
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

  // As a checkout has them, with no marks in their modes.
  run("chmod -R -t,u+w ../vendored; echo '/* new */' >>src/product.h; tunectl lock --vendor "
      "../vendored");
  EXPECT_THAT(run("cat ../vendored/src/product.h"), HasSubstr("/* new */"));
  const std::string before = run("cat ../vendored/src/*");
  EXPECT_THAT(
      attempt("sed -i s/REAL/float/ src/product.h; tunectl lock --frozen --vendor ../vendored")
          .output,
      HasSubstr("is stale"));
  EXPECT_EQ(run("cat ../vendored/src/*"), before);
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
