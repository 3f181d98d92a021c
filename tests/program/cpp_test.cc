// A C++ program, examples/plate, through each command that builds it.

#include "tests/program/project.h"

namespace tunectl {
namespace {

using testing::HasSubstr;

class Plate : public Project {
 protected:
  Plate() { std::filesystem::copy(TUNECTL_SOURCE_DIR "/examples/plate", path("")); }

  bool isTuned(const std::string& program) const {
    return run(program + " 99 1 2>&1").find("tunectl: tuned") != std::string::npos;
  }
};

TEST_F(Plate, GetsFasterOnItsOwnObjectsAndBuildsFromTheLockWithEitherCompiler) {
  const std::string before = run("(cmake -B out && cmake --build out) >/dev/null; out/plate 500 8");
  const Json found = report(
      "tunectl optimize --trials 2 --budget 1h --json --build 'cmake --build out --clean-first' "
      "--run 'out/plate 500 8'");
  ASSERT_GT(found["speedup"], 1) << found.dump(1);
  EXPECT_EQ(found["kernels"][0]["jobs"][0]["captured"], true) << found.dump(1);
  EXPECT_EQ(run("out/plate 500 8"), before);

  for (const std::string launcher : {"build -- g++", "cc clang++-19 -stdlib=libstdc++"}) {
    run("tunectl " + launcher + " -O2 -Wall -Werror -DNDEBUG -DTUNECTL_TRACE main.cpp -o traced");
    EXPECT_TRUE(isTuned("./traced")) << launcher;
    EXPECT_EQ(run("./traced 500 8"), before) << launcher;
  }

  run("sed -i 's/kOmega = 1.5/kOmega = 1.25/' plate.h");
  EXPECT_THAT(refusal("tunectl build --frozen -- g++ -O2 -DNDEBUG main.cpp", 3),
              HasSubstr("tunectl.lock is stale"));
}

TEST_F(Plate, HasAMethodTunedByCMakeOnWhatAnInitialiserGives) {
  write("plate.cpp", R"(#include "grid.h"
struct Rod {
  std::vector<double> cells;
  int n, width;
  void prepare(int rows) { n = width = rows; cells.assign(n * width, 1.0 / 3); }
  void relax(int sweeps);
};
void Rod::relax(int sweeps) {
  for (int s = 0; s < sweeps; s++)
    for (int j = 1; j < width; j++)
      for (int i = 1; i < n; i++) cells[i * width + j] += cells[(i - 1) * width + j] / 8;
}
int main() { Rod rod; rod.prepare(99); rod.relax(9); }
)");
  write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.21)
project(plate CXX)
find_package(Tunectl REQUIRED)
add_compile_options(-O2 -DTUNECTL_TRACE)
add_executable(plate)
tunectl_add_kernel(plate plate.cpp FUNCTION Rod::relax SIZES sweeps=4 n=400 width=400
                   INIT Rod::prepare SET rows=400 BUDGET 8s)
)");
  run("cmake -B out -DCMAKE_PREFIX_PATH=" TUNECTL_BIN_DIR
      "/..; cmake --build out --target tune; cmake --build out");
  EXPECT_TRUE(isTuned("out/plate"));
}

}  // namespace
}  // namespace tunectl
