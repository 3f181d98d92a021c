// examples/project, through each build system.

#include <filesystem>

#include "tests/service/builds/project.h"

namespace tunectl {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::Not;

class Builds : public Project {
 protected:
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
    storeResult("-Ininja");
    run("tunectl lock");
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
printf 'out/%%.h: %%.in | out\n\t./generate $< $@\n' >>Makefile; make -j)");
  storeResult("-Iout");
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
sed -i '1r lines' meson.build; meson setup out; ninja -C out)");
  storeResult("-Iout");
  expectFollowsTheHelper("ninja -C out", "out/sample");
  run("sed -i 's/return ./return 1/' scale.in; ninja -C out");
  EXPECT_TRUE(runsTuned("out/sample"));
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
  storeResult();
  run("tunectl lock; tunectl lock --frozen --vendor ../vendored");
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
  storeResult();
  json({"submit", "matmul.c", "--detach", "--budget", "1h"});
  scratch.write("my project/many.mk",
                "all: $(shell seq -f %g.out 32)\n%.out:\n\t@tunectl best src/product.c "
                "-DREAL=double -DJOB=$* -o $@\n");
  EXPECT_EQ(run("make -s -j32 -f many.mk; grep -l 'tunectl begin' *.out | wc -l"), "32\n");
  EXPECT_EQ(json({"cancel", "2"})["state"], "cancelled");
}

}  // namespace
}  // namespace tunectl
