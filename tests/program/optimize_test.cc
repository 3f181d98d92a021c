// `tunectl optimize`, on examples/solver.

#include <csignal>

#include "tests/program/project.h"

namespace tunectl {
namespace {

using testing::AllOf;
using testing::HasSubstr;

const std::string kOptimize = "tunectl optimize --trials 2 --budget 1h ";

class Solver : public Project {
 protected:
  Solver() {
    std::filesystem::copy(TUNECTL_SOURCE_DIR "/examples/solver", path(""));
    // This leaves one hot function, whose gain no busy machine can hide.
    run("sed -i 's/8 . squarings/0/; /normalise/d' main.c; sed -i 's/1 + rand() % 100/(rand() % "
        "100) \\/ (50.0 * n)/' terrain.c");
  }

  static Json nestIn(const Json& report, const std::string& function) {
    for (const Json& nest : report["kernels"]) {
      if (nest["function"] == function) return nest;
    }
    ADD_FAILURE() << function << " is not in " << report.dump(1);
    return {};
  }

  bool isTuned(const std::string& program) const {
    return run("nm " + program).find("tunectl_multiply") != std::string::npos;
  }

  Json expectFaster(const std::string& build, const std::string& program) const {
    SCOPED_TRACE(build);
    const std::string results = program + " 256 2 | grep -v time";
    const std::string before = run("(" + build + ") >/dev/null 2>&1; " + results);
    const Json found =
        report(kOptimize + "--build '" + build + "' --run '" + program + " 256 2' --json");
    EXPECT_GT(found["speedup"], 1) << found.dump(1);
    EXPECT_LE(found["speedup_interval"][0], found["speedup"]);
    EXPECT_EQ(found["same_output"], true);
    EXPECT_EQ(found["left_out"], Json::array({"* in `time: * s`"}));
    EXPECT_EQ(found["flags_alone"]["flags"], "-O3 -march=native");
    const Json nest = nestIn(found, "multiply");
    EXPECT_EQ(nest["file"], "matrix.c");
    EXPECT_EQ(nest["line"], 4);
    EXPECT_EQ(nest["sizes"], Json({{"n", 256}}));
    EXPECT_GT(nest["speedup"], 1);
    EXPECT_TRUE(isTuned(program));
    EXPECT_EQ(run(results), before);
    EXPECT_EQ(run("rm " + program + "; " + found["build_command"].get<std::string>() +
                  " >/dev/null 2>&1; " + results),
              before);
    EXPECT_TRUE(isTuned(program));
    return nest;
  }
};

TEST_F(Solver, GetsFasterUnderMakeCMakeAndAShellLineWithOneJob) {
  const std::string sources = run("cat *.c *.h Makefile CMakeLists.txt");
  EXPECT_EQ(expectFaster("make -B -j2", "./solver")["jobs"][0]["reused"], false);
  run("rm tunectl.lock; cmake -B out");
  EXPECT_EQ(expectFaster("cmake --build out --clean-first", "out/solver")["jobs"][0]["reused"],
            true);
  EXPECT_EQ(run("cat *.c *.h Makefile CMakeLists.txt"), sources);
  run("rm tunectl.lock; echo 'int unrelated;' >>matrix.c");
  EXPECT_EQ(expectFaster("gcc -O2 *.c -o x && mv x line", "./line")["jobs"][0]["reused"], true);
}

TEST_F(Solver, KeepsNoFormThatChangesItsOutputAndTellsANamedServerNoneOfIt) {
  const auto server = startServer();
  const auto worker = startWorker("node");
  ASSERT_TRUE(awaitWorkers(1));
  const Json found = report(kOptimize +
                            "--json --build 'gcc -O3 -march=native *.c' --check result --run "
                            "'(./a.out 256 2; echo unsaid$(nm a.out | grep -c tunectl_multiply)) "
                            ">result'");
  refusal(kOptimize + "--build 'echo unsaid; false' --run true");
  EXPECT_EQ(found["program_id"], 1);
  EXPECT_EQ(run("tunectl backup -o ../copy >&2; grep -aoE 'unsaid|time: |output differs' ../copy | "
                "sort -u"),
            "output differs\n");
  EXPECT_EQ(found["speedup"], 1);
  EXPECT_EQ(found["flags_alone"], nullptr);
  EXPECT_THAT(nestIn(found, "multiply")["reason"], HasSubstr("in place of `unsaid0` in result"));
  EXPECT_FALSE(isTuned("a.out"));
  EXPECT_EQ(run("tail -1 result"), "unsaid0\n");
  EXPECT_EQ(report("tunectl build --json -- gcc -O3 -march=native *.c")["used"], Json::array());
}

TEST_F(Solver, IsTunedThoughTheServerWentAwayDuringABuild) {
  // With these flags, the third build is the one that captures, just before the first job.
  run("echo 'echo >>../builds; [ $(wc -l <../builds) != 3 ] || kill -9 $(grep -o \"[0-9]*\" "
      "$TUNECTL_HOME/tunectl.db.lock | head -1); gcc -O3 -march=native *.c' >build");
  const Json found = report(kOptimize + "--json --build 'sh -e build' --run './a.out 256 2'");
  EXPECT_EQ(run("ls $TUNECTL_HOME | grep -c server.log"), "2\n");
  EXPECT_EQ(nestIn(found, "multiply")["jobs"].size(), 1U) << found.dump(1);
}

TEST_F(Solver, IsLeftAsItWasByAnInterruptOrAnError) {
  const std::string tree = "ls -A; cksum *";
  const std::string before = run("make >/dev/null 2>&1; " + tree);
  // The third run is the probed one.
  const auto process =
      startScript("exec " + kOptimize +
                  "--build 'make -B' --run './solver 9 1; "
                  "if grep -q tunectl solver; then touch ../probed; sleep 99; fi'");
  ASSERT_TRUE(eventually([&] { return std::filesystem::exists(scratch.path("probed")); }));
  process->signal(SIGINT);
  EXPECT_EQ(finish(*process).status.code, 130);
  EXPECT_EQ(run(tree), before);

  const std::string quick = "tunectl optimize --build 'gcc -c terrain.c -o /dev/null' ";
  EXPECT_THAT(refusal(quick + "--run ./solver"), HasSubstr("status 2\n  | usage: "));
  EXPECT_THAT(refusal(quick + "--run 'echo stuck; sleep 99' --budget 2s"),
              HasSubstr("had not ended after"));
  EXPECT_THAT(refusal(quick + "--run 'echo 1' --budget 11s"), HasSubstr("give at least --budget"));
  EXPECT_THAT(refusal(quick + "--run 'date +%Y'"),
              AllOf(HasSubstr("nothing of"), HasSubstr("--check")));
  EXPECT_THAT(refusal(quick + "--run true --check Makefile"),
              HasSubstr("does not write that file"));
  EXPECT_THAT(refusal(quick + "--run 'echo Solver v1.2; echo took $$ ms'"), HasSubstr("--check"));
  EXPECT_THAT(refusal("TUNECTL_SYSFS=/nowhere " + quick + "--run 'echo 1' --objective energy"),
              AllOf(HasSubstr("this machine"), HasSubstr("energy")));
  EXPECT_EQ(run(tree), before);
}

/// A program whose result tells whether it was built with other flags.
class Refereed : public Project {
 protected:
  Refereed() {
    write("main.c", R"(#include <stdio.h>
#include <time.h>
double a[999];
int main(int n, char **words) {
  while (clock() < CLOCKS_PER_SEC / 20)
    for (int i = n; i < 999; i++) a[i] = a[i - 1] / 3 + 1;
#ifdef __OPTIMIZE__
  puts("8");
#else
  puts("7");
#endif
})");
  }
};

TEST_F(Refereed, AWrongOutputIsRememberedWhenTheBudgetEnds) {
  // Once the other build has run, the original outlasts the budget.
  const std::string printed =
      run("tunectl optimize --budget 20s --build 'gcc main.c' --check result --run "
          "'./a.out >result; if grep -q 8 result; then touch seen; elif [ -e seen ]; then "
          "echo half >result; sleep 99; fi'");
  EXPECT_THAT(printed, HasSubstr("has `8` in place of `7` in result"));
  EXPECT_EQ(run("cat result"), "7\n");
}

TEST_F(Refereed, IsReportedOnWhereNoReportCanBeStored) {
  write("bare.c", "int puts(const char *); int main(void) { puts(\"7\"); }");
  const ProgramResult result =
      attempt("TUNECTL_HOME=/dev/null/home " + kOptimize +
              "--json --build 'gcc -O3 -march=native bare.c' --run ./a.out");
  ASSERT_TRUE(result.status.succeeded()) << result.errors;
  EXPECT_THAT(result.errors, HasSubstr("the report is not on the dashboard: cannot keep results"));
  EXPECT_EQ(Json::parse(result.output)["program_id"], nullptr);
}

TEST_F(Refereed, AnySignalLeavesTheOriginalAndItsResults) {
  for (const int number : {SIGINT, SIGQUIT, SIGPIPE}) {
    run("rm -f probed result");
    const auto process = startScript(
        "exec " + kOptimize +
        "--build 'gcc main.c' --check result --run './a.out >result; "
        "if grep -q tunectl a.out; then echo half >result; touch probed; sleep 99; fi'");
    ASSERT_TRUE(eventually([&] { return std::filesystem::exists(path("probed")); }));
    process->signal(number);
    EXPECT_EQ(finish(*process).status.code, 130) << number;
    EXPECT_EQ(run("grep -c tunectl a.out || true; cat result"), "0\n7\n") << number;
  }
}

TEST_F(Refereed, EachCheckedFileMustHoldAResult) {
  EXPECT_THAT(refusal(kOptimize + "--build 'gcc main.c' --check steady --check sum "
                                  "--run 'echo 7 >steady; echo checksum $$ >sum'"),
              AllOf(HasSubstr("nothing of sum"), HasSubstr("`checksum *`")));
}

TEST_F(Refereed, ProductsArePutBackWhereverTheBuildWritesThem) {
  write("build.sh", R"(rm -rf ../out ../moved; mkdir -p ../out tree
gcc -c main.c; gcc main.o -o main
cp main ../out; install main ../out/installed; cat main >../out/poured; ln main ../out/linked
ld -r main.o -o ../out/whole.o; ar rc ../out/all.a main.o
cp main twin; mv twin ../out; cp main tree; mv tree ../moved
)");
  const Json profile = report("tunectl profile --json --build 'sh -e build.sh' --run ../out/main");
  EXPECT_EQ(profile["nests"][0]["function"], "main");
  EXPECT_EQ(run("grep -L tunectl ../out/* ../moved/* | wc -l"), "8\n");
}

}  // namespace
}  // namespace tunectl
