// What commands may write over, and what becomes of a tuned file afterwards.

#include <filesystem>
#include <regex>

#include "tests/service/scripted_worker.h"

namespace tunectl {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::Not;

const std::string kSwap = "permute(S0: i, k, j)";
const std::string kMine = "int mine;\n";

std::string edited(const std::string& text, const std::string& from, const std::string& to) {
  return std::regex_replace(text, std::regex(from), to);
}

class Outputs : public ScriptedSite {
 protected:
  std::string read(const std::string& name) const { return readFile(scratch.path(name)); }

  bool isWritable(const std::string& name) const {
    return (fs::status(scratch.path(name)).permissions() & fs::perms::owner_write) !=
           fs::perms::none;
  }

  void expectKept(const Words& command, const std::string& name) const {
    const std::string before = read(name);
    const ProgramResult result = tunectl(command);
    EXPECT_EQ(result.status.code, 2) << testing::PrintToString(command);
    EXPECT_THAT(result.errors, HasSubstr("would write over")) << testing::PrintToString(command);
    EXPECT_EQ(read(name), before);
  }
};

TEST_F(Outputs, NoCommandOverwritesASource) {
  scratch.write("matmul.c", "static const int table[] = {\n#include \"rows.txt\"\n};\n" + kMatmul);
  scratch.write("rows.txt", "1, 2\n");
  scratch.write("other.c", kMine);
  scratch.write("solver.f90", "end\n");
  fs::create_symlink("other.c", scratch.path("link.out"));
  fs::create_hard_link(scratch.path("matmul.c"), scratch.path("hard.out"));
  ScriptedWorker worker({serverAddress()}, "node");
  tuneTo(worker, 0.5);

  const std::vector<Words> commands = {
      {"best", "1", "-o"},
      {"best", "matmul.c", "--or-original", "-o"},
      {"best", "matmul.c", "--or-original", "-o", "out.c", "--depfile"},
      {"submit", "matmul.c", "-o"},
      {"apply", "matmul.c", "--recipe", kSwap, "-o"},
      {"xfor", "matmul.c", "-o"},
      {"untune", "matmul.c", "-o"},
      {"report", "1", "-o"},
      {"export", "1", "-o"},
      {"analyze", "matmul.c", "--plot"}};
  for (const char* source :
       {"./matmul.c", "hard.out", "rows.txt", "other.c", "link.out", "solver.f90"}) {
    for (Words command : commands) {
      command.emplace_back(source);
      expectKept(command, source);
    }
  }
  expectKept({"backup", "-o", "link.out"}, "other.c");
  expectKept({"lock", "matmul.c", "--lock", "other.c"}, "other.c");
  scratch.write("forms/matmul-001.c", kMine);
  expectKept({"candidates", "matmul.c", "--top", "1", "--emit", "forms"}, "forms/matmul-001.c");
  json({"lock", "matmul.c", "--machine", "scripted"});
  expectKept({"export", "--results", "-o", "tunectl.lock"}, "tunectl.lock");
  scratch.write("theirs/matmul.c", kMine);
  expectKept({"lock", "--frozen", "--vendor", "theirs"}, "theirs/matmul.c");
}

TEST_F(Outputs, AProductIsReadOnlyAndGivesWayToTheNext) {
  scratch.write("out.c", "");
  const std::vector<Words> commands = {{"apply", "matmul.c", "--recipe", kSwap},
                                       {"best", "matmul.c", "--or-original"},
                                       {"xfor", "matmul.c"},
                                       {"apply", "matmul.c", "--recipe", kSwap, "--format", "xfor"},
                                       {"apply", "matmul.c", "--recipe", kSwap}};
  for (Words command : commands) {
    scratch.write("matmul.c", read("matmul.c") + "/* more */\n");
    const std::string text = tunectl(command).output;
    command.insert(command.end(), {"-o", "out.c"});
    json(command);
    EXPECT_EQ(read("out.c"), text);
    EXPECT_FALSE(isWritable("out.c"));
  }
  json({"untune", "out.c", "--in-place"});
  EXPECT_EQ(read("out.c"), read("matmul.c"));
  EXPECT_TRUE(isWritable("out.c"));
}

TEST_F(Outputs, ACopyOfTheOriginalThatHasLostItsModeGivesWayInABuildRule) {
  scratch.write("out/matmul.c", kMatmul);
  scratch.write("out/matmul.tuned.c", kMatmul + "/* as it was */\n");
  expectKept({"apply", "matmul.c", "--recipe", kSwap, "-o", "out/matmul.c"}, "out/matmul.c");
  for (const char* edit : {"", "int more;\n"}) {
    scratch.write("matmul.c", kMatmul + edit);
    for (const char* output : {"out/matmul.c", "out/matmul.tuned.c"}) {
      json({"best", "matmul.c", "--or-original", "-o", output});
      EXPECT_EQ(read(output), kMatmul + edit);
    }
  }
}

TEST_F(Outputs, AnEditOfATunedFileStopsTheBuildAndIsKept) {
  json({"apply", "matmul.c", "--recipe", kSwap, "-o", "out.c"});
  scratch.write("out.c", read("out.c") + kMine);
  const Words rule = {"best", "matmul.c", "--or-original", "-o", "out.c"};
  expectKept(rule, "out.c");
  EXPECT_THAT(tunectl(rule).errors, HasSubstr("edited since tunectl wrote it"));
}

TEST_F(Outputs, OtherFunctionsKeepTheirTuningOnlyAsTheyWere) {
  scratch.write("two.c", kMatmul + edited(kMatmul, "matmul", "again"));
  const std::string one =
      json({"apply", "two.c", "--function", "matmul", "--recipe", kSwap})["code"];
  const Words second = {"apply", "one.c", "--function", "again", "--recipe", kSwap};
  scratch.write("one.c", one);
  EXPECT_THAT(tunectl(second).output, HasSubstr("begin: matmul guard"));

  scratch.write("one.c", edited(one, R"(c\[i\]\[j\] \+= a)", "c[i][j] -= a"));
  const ProgramResult result = tunectl(second);
  EXPECT_THAT(result.output, HasSubstr("begin: again guard"));
  EXPECT_THAT(result.output, Not(HasSubstr("begin: matmul")));
  EXPECT_THAT(result.errors, HasSubstr("matmul has changed since it was tuned"));
  EXPECT_THAT(tunectl({"best", "one.c", "--or-original"}).output, Not(HasSubstr("tunectl")));
}

}  // namespace
}  // namespace tunectl
