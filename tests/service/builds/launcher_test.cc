// `tunectl cc` in front of a compiler.

#include <csignal>
#include <filesystem>

#include "tests/service/builds/project.h"

namespace tunectl {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::Not;

using Launcher = Project;

TEST_F(Launcher, FollowsAHelperAlsoInAFileThatHoldsTuning) {
  useGeneratedHelper();
  const std::string headers = "cp first.in src/first.h; cp scale.in src/scale.h; ";
  run(headers);
  storeResult();
  run("tunectl best src/product.c -DREAL=double -o src/held.c");
  for (const std::string file : {"src/product.c", "src/held.c"}) {
    const std::string build =
        headers + "tunectl cc gcc $CFLAGS -O2 -DREAL=double src/main.c " + file;
    run("sed -i 's/return ./return 1/' scale.in; " + build);
    EXPECT_TRUE(runsTuned("./a.out"));
    expectFollowsTheHelper(build, "./a.out");
  }
}

TEST_F(Launcher, NamesFilesAsTheUsersMapsDo) {
  run(R"(echo 'static inline const char *header(void) { return __FILE__; }' >src/where.h
printf '#include "where.h"\nconst char *where(int n) { return n ? header() : __FILE__; }\n' >>src/product.c
echo -fdebug-prefix-map=src=quoted >maps.rsp)");
  storeResult();
  run("tunectl lock");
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

TEST_F(Launcher, LeavesNothingBehind) {
  const std::string temporary = environment["TMPDIR"] = scratch.path("tmp");
  fs::create_directory(temporary);
  run("tunectl cc gcc -DREAL=double -c src/product.c");
  EXPECT_FALSE(fs::exists(scratch.path("home"))) << "nothing was ever tuned";
  storeResult();
  run("tunectl lock");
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

TEST_F(Launcher, LeavesNoTraceButTheSpeed) {
  run("echo 'const char *where = __FILE__;' >> src/product.c; mkdir other; echo '#error the wrong "
      "header' > other/product.h");
  const std::string build =
      "tunectl cc gcc $CFLAGS -O2 -Iother -DREAL=double -MMD -c src/product.c -o p.o; "
      "tunectl cc gcc -DREAL=double src/main.c p.o -o sample";
  EXPECT_EQ(run(build), "");
  EXPECT_FALSE(runsTuned("./sample"));
  storeResult();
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

TEST_F(Launcher, BuildsTheSameProgram) {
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
)");
  storeResult();
  const std::string build =
      "gcc -O2 -DREAL=double -DTUNECTL_TRACE -Iother src/main.c src/product.c ";
  const std::string messages = run(build + "-Wall -MD");
  EXPECT_THAT(messages, HasSubstr("unused"));
  EXPECT_FALSE(runsTuned("./a.out"));
  EXPECT_EQ(run("tunectl cc " + build + "-Wall -MD"), messages);
  EXPECT_TRUE(runsTuned("./a.out"));
  EXPECT_THAT(run("cat a-product.d"),
              testing::AllOf(HasSubstr(" src/../w.h"), Not(HasSubstr("tunectl-"))));

  run("rm a-product.d; tunectl cc " + build + "@depends.rsp");
  EXPECT_TRUE(runsTuned("./a.out"));
  EXPECT_THAT(run("cat a-product.d"),
              testing::AllOf(HasSubstr(" src/../w.h"), Not(HasSubstr("tunectl-"))));
  EXPECT_THAT(run("echo 'int piped;' | tunectl cc " + build + "-xc -; nm a.out"),
              HasSubstr("piped"));
  EXPECT_THAT(attempt("tunectl cc " + build + "-Wall -Werror").output, Not(HasSubstr("tunectl")));
}

}  // namespace
}  // namespace tunectl
