// `tunectl build`, around builds that know nothing of it.

#include "tests/program/project.h"

namespace tunectl {
namespace {

using testing::HasSubstr;
using testing::Not;

class AnyBuild : public Project {
 protected:
  AnyBuild() {
    std::filesystem::copy(TUNECTL_SOURCE_DIR "/examples/project/src", path("src"));
    run("sed -i 's/512/160/' src/*.c");
    environment["F"] = "-O2 -DREAL=double -DTUNECTL_TRACE";
    run("tunectl submit src/product.c -DREAL=double --cc 'gcc -O2' --trials 2 --budget 1h;"
        "tunectl lock src/product.c --cc \"gcc $F\"");
    sum_ = run("gcc $F src/*.c -o plain; ./plain");
  }

  /// Of `./a.out`, whose answer is checked too.
  bool runsTuned() const {
    const ProgramResult result = attempt("./a.out; rm a.out");
    EXPECT_EQ(result.output, sum_) << result.errors;
    return result.errors.find("tunectl: tuned") != std::string::npos;
  }

  void expectTuned(const std::string& build) const {
    SCOPED_TRACE(build);
    write("build.sh", build);
    const ProgramResult result = attempt("tunectl build --frozen -- sh -e build.sh 2>&1");
    EXPECT_TRUE(result.status.succeeded()) << result.output;
    EXPECT_THAT(result.output,
                HasSubstr("used 1 form from tunectl.lock:\n  src/product.c  product"));
    EXPECT_TRUE(runsTuned());
  }

 private:
  std::string sum_;
};

TEST_F(AnyBuild, TakesItsFormsHoweverTheCompilerIsCalled) {
  write("Makefile",
        "a.out: src/main.o src/product.o\n\t/usr/bin/gcc -flto -O2 $^\n"
        "%.o: %.c\n\tcd src && /usr/bin/gcc -flto $F -MMD -c $(notdir $<)\n");
  expectTuned("make -j2");
  EXPECT_THAT(run("cat src/product.d"),
              testing::AllOf(HasSubstr(" product.h"), Not(HasSubstr("/"))));
  expectTuned("clang-19 $F src/*.c");
  expectTuned(
      "echo \"$F @inner.rsp\" >outer.rsp; echo '\"src/product.c\"' >inner.rsp;"
      "gcc @outer.rsp src/main.c");
  expectTuned("gcc $F -c src/product.c; ar rc p.a product.o; gcc $F src/main.c p.a");
  expectTuned("gcc $F -shared -fPIC src/product.c -o libp.so; gcc $F src/main.c ./libp.so");
  // As mpicc does, it has flags that the build never sees.
  write("mpicc", "#!/bin/sh\nexec gcc $F \"$@\"\n");
  expectTuned("chmod +x mpicc; ccache ./mpicc -c src/product.c; ./mpicc src/main.c product.o");
  write("CMakeLists.txt", "project(p C)\nadd_executable(a.out src/main.c src/product.c)\n");
  expectTuned("CFLAGS=$F cmake -B out -G Ninja -Wno-dev; cmake --build out; mv out/a.out .");
  write("meson.build", "project('p', 'c')\nexecutable('a.out', 'src/main.c', 'src/product.c')\n");
  expectTuned("CFLAGS=$F meson setup --buildtype=plain other; ninja -C other; mv other/a.out .");

  const std::string cached = "ccache gcc $F -c src/product.c; gcc $F src/main.c product.o";
  expectTuned(cached);
  run(cached);
  EXPECT_FALSE(runsTuned()) << "the cache has the tuned object for the original";
  expectTuned(cached);
}

TEST_F(AnyBuild, TakesTheFormsThatAreAskedForAndRelaxedOnesOnlyThen) {
  const std::string build = " -- gcc -fopenmp $F src/*.c";
  const std::string kernel = " src/product.c --cc \"gcc -fopenmp $F\"";
  const std::string relaxed = kernel + " --fp relaxed --size n=96";
  for (const std::string& flags : {relaxed, kernel + " --threads 2 --size n=200"})
    run("tunectl submit --trials 2 --budget 1h" + flags + "; tunectl lock" + flags);
  const auto sizeTaken = [&](const std::string& flags) {
    return report("tunectl build --json" + flags + build)["used"].at(0)["sizes"]["n"];
  };
  EXPECT_EQ(sizeTaken(""), 160);
  EXPECT_EQ(sizeTaken(" --fp relaxed"), 96);
  EXPECT_EQ(sizeTaken(" --threads 2"), 200);

  run("rm tunectl.lock; tunectl lock" + relaxed);
  EXPECT_THAT(refusal("tunectl build" + build, 0), HasSubstr("needs `tunectl build --fp relaxed`"));
  EXPECT_FALSE(runsTuned());
  refusal("tunectl build --frozen" + build, 3);
}

TEST_F(AnyBuild, IsNeverStaleAndSaysWhatItUsed) {
  const std::string build = " -- sh -c 'gcc $F src/*.c && gcc -O2 -DREAL=float -c src/product.c'";
  const Json used = report("tunectl build --frozen --json" + build);
  EXPECT_EQ(used["compiled_files"], 3);
  EXPECT_EQ(used["used"].size(), 1);
  EXPECT_EQ(used["used"][0]["sizes"]["n"], 160);
  EXPECT_EQ(used["unused"], Json::array());
  EXPECT_TRUE(runsTuned());
  EXPECT_THAT(refusal("tunectl build --frozen -- gcc -O2 -DREAL=float -c src/product.c", 3),
              HasSubstr("product in src/product.c has its original loops"));

  run("sed -i 's/+= a/+= 1 * a/' src/product.c");
  EXPECT_THAT(refusal("tunectl build --frozen" + build, 3), HasSubstr("is stale"));
  EXPECT_FALSE(std::filesystem::exists(path("a.out")));
  EXPECT_THAT(refusal("tunectl build" + build, 0), HasSubstr("tuned for other code or flags"));
  EXPECT_FALSE(runsTuned());

  EXPECT_THAT(refusal("tunectl build -- sh -c 'exit 7'", 7), Not(HasSubstr("tunectl")));
  EXPECT_THAT(refusal("tunectl build -- true", 0), HasSubstr("compiled no file of C or C++"));
  EXPECT_THAT(refusal("rm tunectl.lock; tunectl build --frozen" + build, 3),
              HasSubstr("there is no tunectl.lock"));
}

}  // namespace
}  // namespace tunectl
