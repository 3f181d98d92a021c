// `tunectl profile`, with a program's own build.

#include "tests/program/project.h"

namespace tunectl {
namespace {

using testing::HasSubstr;

// Each nest runs until the clock has moved on, so that it is sampled however fast the machine is.
constexpr const char* kScatteredMain = R"(#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <inet.h>
#include <inner/smooth.h>
#define FOR_A_WHILE for (clock_t end = clock() + CLOCKS_PER_SEC / 8; clock() < end;)
struct grid { int rows; double *cells; };
void scale_float(int n, float *a), scale_double(int n, double *a);
void shrink(int n, double a[n][n]), sweep(struct grid *g, int *mode);
double a[200 * 200];
float b[200 * 200];
static void step(int n) { smooth(n, a); }
int main(int argc, char **argv) {
  if (fork() == 0) {
    FOR_A_WHILE scale_float(30000, b);
    _exit(0);
  }
  while (wait(NULL) > 0) continue;
  int mode = 2, m = atoi(argv[1]);
  struct grid g = {150, a};
  FOR_A_WHILE scale_double(20000, a);
  FOR_A_WHILE shrink(200, (void *)a);
  FOR_A_WHILE sweep(&g, &mode);
  FOR_A_WHILE step(190);
  FOR_A_WHILE {
    for (int i = 1; i < m; i++) a[i] = a[i - 1] / 3 + 1;
  }
  puts("done");
}
)";

constexpr const char* kScatteredLoops = R"(struct grid { int rows; double *cells; };
void shrink(int n, double a[n][n]) {
  int m = n;
  while (m > 42) {
    for (int i = 0; i < m; i++)
      for (int j = 0; j < m; j++) a[i][j] = a[i][j] / 3 + 1;
    m = m * 4 / 5;
  }
}
void sweep(struct grid *g, int *mode) {
  int way = *mode;
  if (way == 2) {
#pragma omp parallel for default(none) shared(g)
    for (int i = 0; i < g->rows; i++)
      for (int j = 0; j < g->rows; j++) g->cells[i * g->rows + j] = g->cells[i * g->rows + j] / 3 + 1;
  }
}
)";

TEST_F(Project, AProfileFindsEachNestWithItsRealSizes) {
  write("src/main.c", kScatteredMain);
  write("src/loops.c", kScatteredLoops);
  write("src/scale.in", R"(#define JOIN(a, b) a##b
#define NAME(type) JOIN(scale_, type)
void NAME(T)(int n, T *a) {
  for (int i = 1; i < n; i++) a[i] = a[i - 1] / 3 + 1;
}
)");
  write("include/inner/smooth.h", R"(#pragma once
static inline void smooth(int n, double *a) {
  for (int i = 1; i < n * n; i++) a[i] = a[i - 1] / 3 + 1;
}
)");
  write("src/build.sh", R"(cp scale.in scale.c
gcc -O2 -DT=float -c scale.c -o float.o
gcc -O2 -DT=double -shared -fPIC scale.c -o ../libdouble.so
cd ..; gcc -O2 -Wall -Werror -fopenmp -MMD -I include -I /usr/include/arpa src/main.c src/loops.c src/float.o ./libdouble.so
)");
  const Json profile = report(
      "OMP_NUM_THREADS=2 tunectl profile --build 'cd src && sh -e build.sh' --run './a.out 9000' "
      "--json");
  std::map<std::string, Json> nests;
  double total = 0;
  for (const Json& nest : profile["nests"]) {
    total += nest["share"].get<double>();
    if (nest["tunable"] == true) nests.emplace(nest["function"], nest);
  }
  EXPECT_LE(total, 1.0001);
  const Json sizes = {{"scale_float", {{"n", 30000}}}, {"scale_double", {{"n", 20000}}},
                      {"shrink", {{"n", 200}}},        {"sweep", {{"rows", 150}}},
                      {"smooth", {{"n", 190}}},        {"main", {{"m", 9000}}}};
  for (const auto& [function, expected] : sizes.items()) {
    ASSERT_TRUE(nests.contains(function)) << function << profile.dump(1);
    EXPECT_EQ(nests[function]["sizes"], expected) << function;
  }
  EXPECT_EQ(nests["smooth"]["file"], "include/inner/smooth.h");
  EXPECT_EQ(nests["smooth"]["line"], 3);
  EXPECT_THAT(nests["smooth"]["command"],
              HasSubstr("src/main.c --function step --size n=190 -I include"));
  EXPECT_THAT(nests["sweep"]["command"], HasSubstr("--size mode=2 --size rows=150"));
  EXPECT_THAT(nests["scale_float"]["command"], HasSubstr("-D T=float"));
  run(nests["smooth"]["command"].get<std::string>() + " --trials 1 --budget 1h");

  // The tree has the program as its build makes it.
  EXPECT_EQ(run("cat a.out libdouble.so src/float.o *.d | grep -ac tunectl || true"), "0\n");
}

TEST_F(Project, AProfileOfWhatFailsSaysWhy) {
  write("main.c",
        "int puts(const char *);\nint main(void) { return puts(\"no input\") ? 5 : 0; }\n");
  EXPECT_THAT(refusal("tunectl profile --build 'gcc main.c gone.c' --run ./a.out"),
              testing::AllOf(HasSubstr("exited with status 1"), HasSubstr("gone.c: No such file")));
  EXPECT_THAT(refusal("tunectl profile --build 'make main' --run ./main"),
              HasSubstr("compiled no file of C, C++ or Fortran the second time"));
  EXPECT_THAT(refusal("tunectl profile --build 'make -B main' --run ./main"),
              HasSubstr("exited with status 5\n  | no input"));
}

}  // namespace
}  // namespace tunectl
