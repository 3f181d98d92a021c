// A Fortran program, examples/basin, through each command that builds it.

#include "tests/program/project.h"

namespace tunectl {
namespace {

using testing::HasSubstr;

class Basin : public Project {
 protected:
  Basin() { std::filesystem::copy(TUNECTL_SOURCE_DIR "/examples/basin", path("")); }

  bool isTuned(const std::string& program) const {
    return run(program + " 300 1 2>&1").find("tunectl: tuned") != std::string::npos;
  }
};

TEST_F(Basin, GetsFasterOnItsOwnArraysAndBuildsFromTheLockWithTheSameModules) {
  const std::string before = run("make >/dev/null; cp water.mod first.mod; ./basin 700 10");
  const Json found = report(
      "tunectl optimize --trials 2 --budget 1h --json --build 'make -B' --run './basin 700 10'");
  ASSERT_GT(found["speedup"], 1) << found.dump(1);
  EXPECT_EQ(found["kernels"][0]["function"], "advance");
  EXPECT_EQ(found["kernels"][0]["jobs"][0]["captured"], true) << found.dump(1);

  for (const std::string build :
       {"tunectl build -- make -B FFLAGS='-O2 -Wall -Werror -DTUNECTL_TRACE -mcmodel=medium'",
        "tunectl cc gfortran -O2 -DTUNECTL_TRACE water.f90 main.f90 -o basin"}) {
    run("rm water.mod; " + build + "; cmp water.mod first.mod");
    EXPECT_TRUE(isTuned("./basin")) << build;
    EXPECT_EQ(run("./basin 700 10"), before) << build;
  }
  run("tunectl lock --vendor kept; cd kept; gfortran -O2 -DTUNECTL_TRACE water.f90 water.tunectl.c "
      "../main.f90");
  EXPECT_TRUE(isTuned("kept/a.out"));

  run("sed -i 's/depth = 10/depth = 11/' water.f90");
  EXPECT_THAT(refusal("tunectl build --frozen -- gfortran -O2 -c water.f90", 3),
              HasSubstr("tunectl.lock is stale"));
}

TEST_F(Basin, HasAProcedureTunedByCMakeUnderEitherGenerator) {
  write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.21)
project(basin Fortran)
find_package(Tunectl REQUIRED)
add_compile_options(-O2 -DTUNECTL_TRACE)
add_executable(basin main.f90)
tunectl_add_kernel(basin water.f90 FUNCTION Advance SIZES n=700 steps=4 BUDGET 8s)
)");
  const std::string configure = "cmake -DCMAKE_PREFIX_PATH=" TUNECTL_BIN_DIR "/.. ";
  const std::string before = run(configure + "-B out >&2; cmake --build out >&2; out/basin 300 3");
  run("cmake --build out --target tune; cmake --build out; " + configure +
      "-B other -G Ninja; ninja -C other");
  for (const std::string program : {"out/basin", "other/basin"}) {
    EXPECT_TRUE(isTuned(program)) << program;
    EXPECT_EQ(run(program + " 300 3"), before);
  }
  EXPECT_THAT(run("tunectl compare water.f90 --function advance --size n=700 --size steps=4 --cc "
                  "'gfortran -O2' --rounds 1"),
              HasSubstr("same bits"));
}

TEST_F(Basin, IsNotTunedWithoutACompilerToCheckItAgainst) {
  EXPECT_THAT(
      refusal("tunectl submit water.f90 --function advance --size n=70 --size steps=2 --cc ''"),
      HasSubstr("Fortran is checked against your own compiler"));
}

TEST_F(Basin, WritesItsLoopsBesideTheTunedFileAndOverNoSource) {
  const std::string apply =
      "tunectl apply water.f90 --function advance --recipe 'permute(S2: j, i)' -o ";
  run(apply + "tuned.f90; " + apply +
      "tuned.f90; gfortran -O2 -DTUNECTL_TRACE tuned.f90 tuned.tunectl.c main.f90");
  EXPECT_TRUE(isTuned("./a.out"));
  run("tunectl untune tuned.f90 | cmp - water.f90");
  EXPECT_THAT(refusal(apply + "main.f90"), HasSubstr("would write over main.f90"));
}

}  // namespace
}  // namespace tunectl
