// Calls that are recorded inside real programs, and replayed by the real runner.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <sstream>

#include "client/preload/captures.h"
#include "proto/engine_child.h"
#include "proto/runner_child.h"
#include "tests/support/scratch.h"

namespace tunectl::jit {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;
using testing::Not;
using Words = std::vector<std::string>;

class Capture : public testing::Test {
 protected:
  /// Runs the program, whose output must be as ever, and gives the record of a call of `kernel`.
  std::string record(const std::string& text, const std::string& command,
                     const std::map<std::string, int64_t>& sizes, double runSeconds = 0) {
    compiler.clear();
    std::istringstream words(command);
    for (std::string word; words >> word;) compiler.push_back(word);
    v1::InspectRequest inspection;
    inspection.set_path(scratch.write("program.c", text));
    inspection.add_functions(function);
    inspection.set_floating_point(floatingPoint);
    inspection.mutable_lines()->Assign(lines.begin(), lines.end());
    for (const auto& [name, value] : sizes) {
      v1::Size& size = *inspection.add_sizes();
      size.set_name(name);
      size.set_value(value);
    }
    const v1::InspectedKernel kernel = engine.inspect(inspection).kernels(0);
    spec = kernel.spec();
    leftLines.assign(kernel.left_lines().begin(), kernel.left_lines().end());

    v1::InstrumentRequest request;
    request.set_path(inspection.path());
    (*request.mutable_captures())[1] = spec;
    const v1::InstrumentReply hooked = engine.instrument(request);
    if (hooked.uncaptured().contains(1)) {
      whyNone = hooked.uncaptured().at(1);
      return "";
    }

    client::Captures captures;
    const std::string program = build(hooked.text());
    std::map<std::string, std::string> environment = captures.environmentFor(runSeconds);
    environment["SOME_KEY"] = "a secret of the environment";
    const ProgramResult ran = runProgram({.arguments = {program}, .environment = environment});
    EXPECT_TRUE(ran.status.succeeded()) << ran.errors;
    EXPECT_EQ(ran.output, runProgram({.arguments = {program}}).output);
    whyNone = captures.whyNoRecord(1);
    return std::string(captures.recordOf(1));
  }

  /// Why the runner does not use the record; empty if it does.
  std::string replay(std::string_view record) {
    EXPECT_EQ(whyNone, "");
    engine.open(spec, {}, 0);
    v1::PrepareRequest request = preparationOf(spec, engine.lowerCounting());
    request.mutable_compiler()->mutable_words()->Add(compiler.begin(), compiler.end());
    request.mutable_compiler()->set_required(true);
    runner.emplace(RunnerConfinement{.needsScratch = true});
    runner->addCaptured(record);
    return runner->prepare(request, 120).why_seeded();
  }

  /// Of the rewritten loops in their own order, with the last `from` in that file replaced.
  v1::RunReply trial(const std::string& from, const std::string& to, bool confirms = false) {
    std::string text = engine.lower("").file_text();
    v1::RunRequest request;
    request.mutable_candidate()->set_file_text(text.replace(text.rfind(from), from.size(), to));
    request.set_confirm(confirms);
    return runner->run(request, 120);
  }

  std::string function = "kernel";
  std::vector<int> lines;
  std::vector<int> leftLines;
  v1::FloatingPoint floatingPoint = v1::FLOATING_POINT_STRICT;
  std::string whyNone;

 protected:
  std::string build(const std::string& text) const {
    Words command = compiler;
    command.insert(command.end(),
                   {"-w", scratch.write("built.c", text), "-lm", "-o", scratch.path("program")});
    const ProgramResult built = runProgram({.arguments = command});
    EXPECT_TRUE(built.status.succeeded()) << built.errors;
    return scratch.path("program");
  }

  Scratch scratch;
  Words compiler;
  v1::KernelSpec spec;
  EngineChild engine;
  std::optional<RunnerChild> runner;
};

/// Its results depend on every property of its memory, so a replay that gives them has kept all.
const char* const kTangle = R"(#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
struct link { struct link *next; double weight; };
struct grid { int rows; double **cells; struct link *list; };
double gain, table[3000], *front, *back;
double kernel(int n, struct grid *g, const double *middle, double *one, double *other,
              double *optional, const int *order, int mode) {
  static double total;
  double sum = optional ? 0 : (uintptr_t)middle % 4096, *swapped = front;
  for (struct link *l = g->list; l; l = l->next) sum += l->weight;
  if (mode != 1234) return 0;
  for (int i = 0; i < g->rows; i++)
    for (int j = 0; j < n; j++) g->cells[i][j] += gain * middle[j - 2] + table[2000 + j];
  *one = exp(sum / 4096) + front[order[1]];
  front = back, back = swapped;
  total += *other;
  /* end */ return total;
}
int main(void) {
  struct link last = {0, 0.25}, first = {&last, 0.5};
  struct grid g = {30, malloc(30 * sizeof(double *)), &first};
  double *block = malloc(1 << 20), both = 0;
  static const int order[] = {0, 2};
  for (int i = 0; i < 1 << 17; i++) block[i] = table[i % 3000] = 77.125 + i;
  for (int i = 0; i < g.rows; i++) g.cells[i] = calloc(100, sizeof(double));
  gain = 1.5, front = table, back = block;
  kernel(7, &g, block + 9, &both, &both, 0, order, 1234);
  printf("%a\n", kernel(100, &g, block + 70001, &both, &both, 0, order, 1234) + g.cells[29][99]);
})";

TEST_F(Capture, KeepsAllThatACallCanTellAboutItsMemory) {
  for (const char* command : {"gcc -O2", "gcc -O1 -no-pie -std=gnu99"}) {
    const std::string bytes = record(kTangle, command, {{"n", 100}, {"rows", 30}});
    EXPECT_THAT(bytes, Not(HasSubstr("a secret of the environment")));
    EXPECT_LT(bytes.size(), 1 << 19) << "most of the block is not touched";
    ASSERT_EQ(replay(bytes), "") << command;
    EXPECT_EQ(trial("/* end */", "").outcome(), v1::OUTCOME_OK);
    // Only the call at the wanted sizes has this, and its value must stay out of the message.
    const v1::RunReply wrong = trial("/* end */", "if (middle[0] == 70078.125) g->cells[3][5]++;");
    EXPECT_EQ(wrong.outcome(), v1::OUTCOME_WRONG_RESULT);
    EXPECT_EQ(wrong.detail(), "the candidate differs from the original in g.cells[5]");
  }
}

const char* const kSteps = R"(#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
static int step;
#ifdef TEN_MINUTES_A_STEP
int clock_gettime(clockid_t clock, struct timespec *time) {
  return syscall(SYS_clock_gettime, clock, time), time->tv_sec += 600 * step, 0;
}
#endif
void kernel(int n, double *a, int step) {
  for (int i = 0; i < n; i++) a[i] = a[i] * 0.5 + step + 1;
  /* end */
}
int main(void) {
  static double a[400];
  for (; step < 2; step++) kernel(400, a, step);
  printf("%a\n", a[0]);
})";

TEST_F(Capture, TakesACallFromTheMiddleOfTheRunIfThereIsOne) {
  const auto holdsFirstResults = [&](double runSeconds) {
    const std::array ones = {1.0, 1.0, 1.0};
    return record(kSteps, "gcc -rdynamic -DTEN_MINUTES_A_STEP", {{"n", 400}}, runSeconds)
               .find(reinterpret_cast<const char*>(ones.data()), 0, sizeof ones) !=
           std::string::npos;
  };
  EXPECT_TRUE(holdsFirstResults(1000));
  EXPECT_FALSE(holdsFirstResults(2000));
  EXPECT_EQ(whyNone, "");
}

TEST_F(Capture, IsAlsoCheckedOnSeededDataSinceEvenDataHideFaults) {
  ASSERT_EQ(replay(record(kSteps, "gcc -O1", {{"n", 400}})), "");
  EXPECT_THAT(trial("/* end */", "", true).checks(),
              AllOf(Contains(HasSubstr("on the program's own data")),
                    Contains(HasSubstr("same bits on seeded data of the call's sizes"))));
  const char* mixUp = "if (n > 300) a[300] = a[299];";
  EXPECT_EQ(trial("/* end */", mixUp).outcome(), v1::OUTCOME_OK);
  EXPECT_EQ(trial("/* end */", mixUp, true).outcome(), v1::OUTCOME_WRONG_RESULT);
}

TEST_F(Capture, RelaxedResultsAreComparedAsNumbers) {
  floatingPoint = v1::FLOATING_POINT_RELAXED;
  ASSERT_EQ(replay(record(kTangle, "gcc -O1", {{"n", 100}, {"rows", 30}})), "");
  EXPECT_EQ(trial("/* end */", "g->cells[29][99] *= 1 + 1e-13;").outcome(), v1::OUTCOME_OK);
  EXPECT_EQ(trial("/* end */", "g->cells[29][99] *= 1 + 1e-6;").outcome(), v1::OUTCOME_INACCURATE);
}

TEST_F(Capture, WorksInForksThreadsAndTeams) {
  const char* text = R"(#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
void kernel(int n, double *a) {
#pragma omp for
  for (int i = 0; i < n; i++) a[i] += i;
#pragma omp single
  {
    double *temporary = malloc(n * sizeof *temporary);
#pragma omp parallel for num_threads(2)
    for (int i = 0; i < n; i++) temporary[i] = a[i] + 1;
    a[0] += temporary[n - 1];
    free(temporary);
  }
  /* end */
}
int main(void) {
  double *shared = mmap(0, 8000, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (fork() == 0) {
#pragma omp parallel num_threads(3)
    {
      void *volatile own = malloc(100);
#pragma omp barrier
      kernel(1000, shared);
    }
    exit(0);
  }
  wait(0);
  printf("%a %a\n", shared[0], shared[999]);
})";
  for (const char* command : {"gcc -O1 -fopenmp", "clang-19 -O1 -fopenmp"})
    EXPECT_EQ(replay(record(text, command, {{"n", 1000}})), "") << command;
}

std::string programAround(const std::string& inside) {
  return fmt::format(R"(#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
pthread_cond_t never = PTHREAD_COND_INITIALIZER;
pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
void kernel(int n, double *a) {{
  for (int i = 0; i < n; i++) a[i] += 1;
  {}
}}
int main(void) {{
  kernel(10, calloc(600, 1 << 20));
}})",
                     inside);
}

TEST_F(Capture, SaysWhyThereIsNone) {
  const auto whyNoneFor = [&](const std::string& text, int64_t n = 10) {
    EXPECT_EQ(record(text, "gcc -O1 -pthread", {{"n", n}}), "");
    return whyNone;
  };
  EXPECT_THAT(whyNoneFor(programAround(""), 11), HasSubstr("no call at these sizes"));
  EXPECT_THAT(whyNoneFor(programAround(R"(printf("once\n");)")), HasSubstr("input or output"));
  EXPECT_THAT(whyNoneFor(programAround("exit(0);")), HasSubstr("exits"));
  EXPECT_THAT(
      whyNoneFor(programAround("pthread_mutex_lock(&mutex);"
                               "pthread_cond_timedwait(&never, &mutex, &(struct timespec){1});")),
      HasSubstr("waits for another thread"));
  EXPECT_THAT(whyNoneFor(programAround("for (long i = 0; i < 600 << 17; i += 512) *a += a[i];")),
              testing::AnyOf(HasSubstr("more than 512 MiB"), HasSubstr("all the memory")));
  function = "main";
  EXPECT_EQ(
      record("double a[99]; int main(void) { for (int i = 0; i < 99; i++) a[i] = i; }", "gcc", {}),
      "");
  EXPECT_THAT(whyNone, HasSubstr("in main"));
}

TEST_F(Capture, TakesTheLoopsOfMainWithoutItsInputAndOutput) {
  const std::string text = R"(#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
int main(int argc, char **argv) {
  enum { kEdge = 1 };
  static const double taps[] = {0.25, 0.5}; static double history[1100][1000];
  int n = 39 + argc, last = n - kEdge, i, j, seed = 0;
  double power = 2, change = 1, row[n], (*grid)[n] = malloc(n * sizeof *grid), noise;
  FILE *file = fopen(argv[0], "rb");
  for (i = 0; i < n * n; i++) grid[i / n][i % n] = fgetc(file) / 256.0;
  for (int step = 0; step < 3 && change > 0; step++) {
    clock_t start = clock();
    for (i = kEdge; i < last; i++) history[i][step] = row[i] = taps[0] * grid[i - 1][i] + taps[1];
    if (clock() < start) break;
    printf("step %d\n", step);
    change = 0;
    for (i = kEdge; i < last; i++)
      for (j = 0; j < n; j++) change += pow(grid[i][j] -= row[i] / 8, power);
    noise = rand_r((unsigned *)&seed) % 2;
    for (i = 0; i < n; i++) grid[0][i] += noise;
  }
  printf("%a\n", change);
})";
  function = "main";
  lines = {19, 14, 21};
  EXPECT_EQ(replay(record(text, "gcc -O2", {})), "");
  EXPECT_TRUE(spec.is_lifted());
  EXPECT_THAT(leftLines, testing::ElementsAre(21)) << "it needs what a call gives";
  EXPECT_EQ(trial("row", "row", /*confirms=*/true).outcome(), v1::OUTCOME_OK);
  EXPECT_EQ(trial("/ (double)8", "/ (double)9").outcome(), v1::OUTCOME_WRONG_RESULT);
}

TEST_F(Capture, KeepsFunctionsThatOnlyAPragmaOrAnAttributeNames) {
  const std::string text = R"(#include <stdio.h>
#define COUNTED __attribute__((cleanup(count)))
int calls;
static void count(int *by) { calls += *by; }
static int team(void) { return 1; }
void kernel(int n, double *a) {
  int one COUNTED = 1;
#pragma omp parallel for num_threads(team())
  for (int i = 0; i < n; i++) a[i] += i;
}
int main(void) { static double a[10]; kernel(10, a); printf("%a\n", a[9]); })";
  record(text, "gcc -O1 -fopenmp", {{"n", 10}});
  EXPECT_NO_THROW(replay(""));
}

TEST_F(Capture, GivesWayToSeededDataUnlessItsReplayAgrees) {
  const std::string bytes = record(programAround("a[0] = getpid();"), "gcc -O1", {{"n", 10}});
  EXPECT_THAT(replay(bytes), HasSubstr("other results in a replay"));
  EXPECT_THAT(replay(bytes.substr(0, bytes.size() - 1)), HasSubstr("cut short"));
}

}  // namespace
}  // namespace tunectl::jit
