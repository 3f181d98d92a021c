// Which stored result a file gets: from a server, a lock or another database.

#include <csignal>
#include <filesystem>
#include <regex>

#include "tests/service/scripted_worker.h"

namespace tunectl {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string replaced(const std::string& text, const std::string& from, const std::string& to) {
  std::string result = text;
  return result.replace(text.find(from), from.size(), to);
}

class Lookup : public ScriptedSite {
 protected:
  void tune(const std::string& machineClass, const Words& flags = {}, double seconds = 0.5) {
    ScriptedWorker worker({serverAddress()}, "node" + std::to_string(++nodes_), machineClass);
    Words command = {"submit", "matmul.c", "--detach", "--trials", "1", "--machine", machineClass};
    command.insert(command.end(), flags.begin(), flags.end());
    json(command);
    worker.perform(kPrepare, 1);
    worker.perform(kTrial, 0.1);
    worker.perform(kConfirm, seconds);
  }

  ProgramResult best(const Words& flags = {}, const std::string& file = "matmul.c") const {
    Words command = {"best", file, "--machine", "scripted"};
    command.insert(command.end(), flags.begin(), flags.end());
    return tunectl(command);
  }

 private:
  int nodes_ = 0;
};

TEST_F(Lookup, ACachedReadingNeverOutlivesTheMeaning) {
  scratch.write("matmul.c", "#include \"scale.h\"\n" + replaced(kMatmul, "+= a", "+= SCALE * a"));
  scratch.write("late/scale.h", "#define SCALE 2\n");
  const Words flags = {"-Iearly", "-Ilate"};
  tune("scripted", flags);
  const std::string tuned = best(flags).output;
  EXPECT_THAT(tuned, HasSubstr("tunectl begin"));
  for (const std::string header : {"late/scale.h", "early/scale.h", "scale.h"}) {
    EXPECT_EQ(best(flags).output, tuned);
    scratch.write(header, "#define SCALE 3\n");
    EXPECT_EQ(best(flags).status.code, 3) << header;
    scratch.write(header, "#define SCALE /* again */ 2\n");
  }
  for (const auto& reading :
       std::filesystem::directory_iterator(scratch.path("cache/tunectl/readings")))
    writeFileAtomically(reading, "damaged");
  EXPECT_EQ(best(flags).output, tuned);
}

TEST_F(Lookup, AResultServesTheBuildsThatMeanTheSame) {
  scratch.write("matmul.c", replaced(kMatmul, "c[i][j] += a",
                                     "c[i][j] +=\n#ifdef __OPTIMIZE_SIZE__\n2 *\n#endif\na"));
  const auto serves = [&](const std::string& command) {
    return best({"--cc", command}).status.succeeded();
  };
  tune("scripted");
  EXPECT_TRUE(serves("gcc -O2"));
  EXPECT_TRUE(serves("clang-19 -O3 -ffast-math -fno-fast-math"));
  for (const char* other : {"gcc -Os", "gcc -Ofast", "gcc -O2 -Wp,-Ddouble=float"})
    EXPECT_FALSE(serves(other)) << other;
  EXPECT_THAT(best({"--cc", "gcc -Os"}).errors, HasSubstr("submit matmul.c --cc 'gcc -Os'"));
}

using UsersBuild = Site;

TEST_F(UsersBuild, TrialsTakeTheBranchThatTheUsersCompilerTakes) {
  scratch.write("branch.c", R"(#include <math.h>
#include <stdlib.h>
// tune: size(n=256)
void matmul(int n, double c[n][n], double a[n][n], double b[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) {
#if !defined(__clang__) && !defined(__AVX__) && __GNUC__ >= 5
        c[i][j] += a[i][k] * b[k][j] * 0.1;
#else
        abort();
#endif
      }
}
)");
  const Json job =
      json({"submit", "branch.c", "--trials", "2", "--cc", "gcc -O2 -fsingle-precision-constant"});
  EXPECT_GT(job["speedup"], 1) << job;
}

TEST_F(Lookup, ALockRemembersWhoseMacrosAFileWasReadWith) {
  scratch.write("matmul.c", replaced(kMatmul, "c[i][j] += a",
                                     "c[i][j] +=\n#ifdef __OPTIMIZE_SIZE__\n2 *\n#endif\na"));
  scratch.write("flags.txt", "gcc\n-Os\n-fwrapv\n");
  tune("scripted", {"-p", "flags.txt"});
  json({"lock", "matmul.c", "-p", "flags.txt", "--machine", "scripted"});
  const std::string lock = readFile(scratch.path("tunectl.lock"));
  json({"lock", "--frozen"});
  json({"lock", "--machine", "scripted"});
  EXPECT_EQ(readFile(scratch.path("tunectl.lock")), lock);
  EXPECT_TRUE(best({"--frozen", "--cc", "clang-19 -Os -fno-strict-overflow"}).status.succeeded());
  EXPECT_EQ(best({"--frozen", "--cc", "gcc -O2 -fwrapv"}).status.code, 3);

  std::filesystem::remove(scratch.path("tunectl.lock"));
  json({"lock", "--machine", "scripted"});
  EXPECT_THAT(readFile(scratch.path("tunectl.lock")), HasSubstr("flag: \"-Os\""));
}

TEST_F(Lookup, ANearMatchIsServedOnlyWhenAskedForAndIsNamed) {
  tune("scripted", {"--size", "n=100"});
  tune("scripted", {"--size", "n=1000"});
  EXPECT_EQ(best({"--size", "n=400"}).status.code, 3);
  EXPECT_THAT(best({"--size", "n=400", "--nearest"}).errors,
              HasSubstr("job 2's: n=1000, on scripted"));
  EXPECT_THAT(best({"--size", "n=300", "--nearest"}).errors, HasSubstr("job 1's: n=100,"));
  EXPECT_EQ(best({"--size", "n=100", "--nearest"}).errors, "");
  EXPECT_EQ(best({"--nearest", "--fp", "relaxed"}).status.code, 3);
  EXPECT_EQ(json({"best", "matmul.c", "--nearest", "--machine", "other-sse2-32k"})["job_id"], 1);
  EXPECT_EQ(tunectl({"best", "matmul.c", "--nearest", "--machine", "other-neon-32k"}).status.code,
            3);
}

TEST_F(Lookup, AFrozenServerGivesTheOriginalAndOneWarning) {
  tune("scripted");
  server->signal(SIGSTOP);
  const ProgramResult result = best({"--or-original"});
  EXPECT_EQ(result.output, kMatmul);
  EXPECT_THAT(result.errors, testing::MatchesRegex(
                                 "tunectl: warning: using the original [^\n]*does not answer\n"));
  const Words launch = {"cc", "gcc", "-c", "matmul.c"};
  EXPECT_THAT(tunectl(launch).errors, HasSubstr("does not answer"));
  EXPECT_EQ(tunectl(launch).errors, "") << "the rest of the build does not wait for it";
}

TEST_F(Lookup, DispatchChoosesAFormAtRunTime) {
  tune("scripted", {"--size", "n=20"}, 0.99);
  tune("scripted", {"--size", "n=100"});
  tune("scripted", {"--size", "n=400"});
  const auto formsRun = [&](const std::string& compiler) {
    json({"best", "matmul.c", "--dispatch", "-o", "all.c"});
    scratch.write("main.c", R"(#include <stdio.h>
#include <stdlib.h>
#define TUNECTL_RAN(region) printf("%s ", __func__ + sizeof "tunectl_matmul_0")
#define TUNECTL_FELL_BACK(region, reason) printf("original ")
#include "all.c"
int main(void) {
  for (int n = 30; n < 300; n *= 3) {
    double (*c)[n] = calloc(n * n, 8), (*a)[n] = calloc(n * n, 8);
    for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) a[i][j] = i + j;
    matmul(n, c, a, a);
    for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) {
      for (int k = 0; k < n; k++) c[i][j] -= a[i][k] * a[k][j];
      if (c[i][j] != 0) return 1;
    }
  }
})");
    const ProgramResult result = finish(
        *startProgram({"sh", "-c", compiler + " -O2 -Wall -Wextra -Werror main.c && ./a.out"}));
    EXPECT_TRUE(result.status.succeeded()) << result.errors;
    return result.output;
  };
  for (const char* compiler : {"gcc", "clang-19"})
    EXPECT_EQ(formsRun(compiler), "original form2 form3 ");
  EXPECT_EQ(tunectl({"untune", "all.c"}).output, kMatmul);

#ifdef __x86_64__
  tune("with-avx2");
  for (const char* compiler : {"gcc", "clang-19"}) {
    EXPECT_EQ(formsRun(compiler),
              __builtin_cpu_supports("avx2") ? "original form4 form4 " : "original form2 form3 ");
  }
#endif
}

TEST_F(Lookup, ALockPinsAResultUntilItIsRefreshed) {
  EXPECT_EQ(tunectl({"lock"}).status.code, 3);
  tune("scripted");
  const std::string tuned = best().output;
  EXPECT_THAT(best({"--frozen"}).errors, HasSubstr("there is no tunectl.lock"));
  json({"lock", "matmul.c", "--machine", "scripted"});
  json({"forget", "1"});
  EXPECT_EQ(json({"lock"})["entries"].size(), 1U) << "a current entry stays";

  const std::string lock = readFile(scratch.path("tunectl.lock"));
  scratch.write("tunectl.lock",
                "\xEF\xBB\xBF" + std::regex_replace(lock, std::regex("\n"), "\r\n"));
  scratch.write("moved/kernel.c", kMatmul + "/* caf\xe9 */\n");
  const auto pastHead = [](const std::string& text) {
    return text.substr(text.find("end: origin"));
  };
  EXPECT_EQ(pastHead(tunectl({"best", "moved/kernel.c", "--frozen"}).output),
            pastHead(tuned) + "/* caf\xe9 */\n");

  EXPECT_THAT(tunectl({"cc", "gcc", "-O2", "-S", "-o", "-", "moved/kernel.c"}).output,
              HasSubstr("tunectl_matmul"));

  scratch.write("matmul.c", replaced(kMatmul, "+=", "-="));
  EXPECT_EQ(best({"--frozen"}).status.code, 3);
  EXPECT_THAT(tunectl({"lock"}).errors, HasSubstr("matmul in matmul.c has changed"));
  tune("scripted");
  EXPECT_THAT(best().errors, HasSubstr("`tunectl lock` would update it"));
  EXPECT_EQ(json({"lock"})["entries"].size(), 1U);
  EXPECT_EQ(json({"best", "matmul.c", "--frozen"})["job_id"], 2);
}

TEST_F(Lookup, ALockKeepsTheEntryOfAMovedFileAndNamesWhatItLacks) {
  tune("scripted", {"--size", "n=100"});
  tune("scripted", {"--size", "n=200"});
  json({"lock", "matmul.c", "--dispatch"});
  EXPECT_THAT(readFile(scratch.path("tunectl.lock")), HasSubstr("defines: \"tunectl_matmul_0\""));
  EXPECT_THAT(best({"--frozen"}).errors, HasSubstr("has matmul only for n=100, and for n=200"));
  EXPECT_THAT(best({"--lock", "typo.lock"}).errors, HasSubstr("there is no such lock"));

  std::filesystem::rename(scratch.path("matmul.c"), scratch.path("moved.c"));
  EXPECT_EQ(json({"lock"})["entries"].size(), 2U);
  const Json entries = json({"lock", "moved.c", "--dispatch"})["entries"];
  ASSERT_EQ(entries.size(), 2U);
  EXPECT_EQ(entries[0]["file"], "moved.c");

  scratch.write("moved.c", "void matmul(void) {}\n");
  EXPECT_THAT(tunectl({"lock"}).errors, HasSubstr("tunectl.lock is stale"));
  EXPECT_FALSE(tunectl({"cc", "--frozen", "gcc", "-c", "moved.c"}).status.succeeded());
}

TEST_F(Lookup, AnEntryThatAMergeHasMixedIsNeverUsed) {
  const auto lockedFor = [&](const std::string& text) {
    scratch.write("matmul.c", text);
    tune("scripted");
    json({"lock", "matmul.c", "--machine", "scripted"});
    return readFile(scratch.path("tunectl.lock"));
  };
  const std::string theirs = lockedFor(replaced(kMatmul, "+=", "-="));
  const std::string ours = lockedFor(kMatmul);
  const std::string tuned = best().output;
  const auto helpersOf = [](const std::string& lock) {
    const size_t start = lock.find("  helpers: ");
    return lock.substr(start, lock.find("  edition: ") - start);
  };
  const std::string mixed = replaced(ours, helpersOf(ours), helpersOf(theirs));
  for (const std::string& text : {mixed, mixed.substr(0, mixed.find("  seal: ")) + "}\n"}) {
    scratch.write("tunectl.lock", text);
    for (const Words& command :
         std::vector<Words>{{"best", "matmul.c"},
                            {"lock", "--frozen"},
                            {"lock", "matmul.c", "--machine", "other", "--frozen", "--vendor", "v"},
                            {"cc", "--frozen", "gcc", "-c", "matmul.c"}}) {
      const ProgramResult refused = tunectl(command);
      EXPECT_EQ(refused.status.code, 2) << command[0];
      EXPECT_THAT(refused.errors, HasSubstr("tunectl.lock:4:1: error: the entry for matmul"));
    }
    EXPECT_EQ(best({"--or-original"}).output, kMatmul);
    json({"lock"});
    EXPECT_EQ(readFile(scratch.path("tunectl.lock")), ours);
  }

  scratch.write("tunectl.lock", std::regex_replace(ours, std::regex("\n +"), " "));
  EXPECT_EQ(best({"--frozen"}).output, tuned) << "its layout is free";
}

TEST_F(Lookup, EightLockCommandsAtOnceKeepEightEntries) {
  tune("scripted");
  std::vector<std::unique_ptr<Process>> commands;
  for (int k = 0; k < 8; ++k) {
    const std::string file = scratch.write("k" + std::to_string(k) + ".c", kMatmul);
    commands.push_back(start("tunectl", {"lock", file, "--machine", "scripted"}));
  }
  for (const auto& command : commands) EXPECT_TRUE(finish(*command).status.succeeded());
  EXPECT_EQ(json({"lock", "--frozen"})["entries"].size(), 8U);
}

TEST_F(Lookup, AJobsFileIsRefusedOnceAHelperInAHeaderHasChanged) {
  const std::string helper = "static inline double scaled(double x) { return 2 * x; }\n";
  const std::string source =
      "#include \"helper.h\"\n" + replaced(kMatmul, "a[i][k]", "scaled(a[i][k])");
  scratch.write("helper.h", helper);
  scratch.write("matmul.c", source);
  tune("scripted");
  scratch.write("helper.h", helper + "int unrelated(void);\n");
  EXPECT_EQ(tunectl({"best", "1"}).errors, "");
  scratch.write("matmul.c", source + "int later;\n");
  EXPECT_THAT(tunectl({"best", "1"}).errors, HasSubstr("without your later edits"));
  scratch.write("helper.h", replaced(helper, "2", "3"));
  const ProgramResult stale = tunectl({"best", "1"});
  EXPECT_EQ(stale.status.code, 3);
  EXPECT_THAT(stale.errors, testing::ContainsRegex("before the edit of .*helper.h"));
}

TEST_F(Lookup, ADamagedOrNewerLockIsNamedAndKept) {
  for (const auto& [text, cause] : std::map<std::string, std::string>{
           {"format: 1\n<<<<<<< HEAD\n", "tunectl.lock:2:1: error: a merge has left a conflict"},
           {"format: 2\nentry {\n  helpers: \"\"\n  trials: x\n}\n", "tunectl.lock:4:11: error: "},
           {"#define ONLY_MACROS 1\n", "this is not a lock"},
           {"format: 3\nnovelty: 1\n", "a newer release wrote it"}}) {
    scratch.write("tunectl.lock", text);
    const ProgramResult refused = tunectl({"lock"});
    EXPECT_EQ(refused.status.code, 2);
    EXPECT_THAT(refused.errors, HasSubstr(cause));
    EXPECT_EQ(best({"--or-original"}).output, kMatmul);
    EXPECT_EQ(tunectl({"cc", "--frozen", "gcc", "-c", "matmul.c"}).status.code, 2);
    EXPECT_EQ(readFile(scratch.path("tunectl.lock")), text);
  }
}

TEST_F(Lookup, ImportGeneratesTheCodeAgainAndRefusesAnIllegalRecipe) {
  tune("scripted");
  const std::string tuned = best().output;
  const std::string recipe = json({"show", "1"})["best"]["recipe"];
  const std::string exported = tunectl({"export", "--results"}).output;
  scratch.write("results.json", exported);
  Json forged = Json::parse(exported);
  forged["results"][0]["job"]["result"]["recipe"] = "schedule(S0: i, j, -k)";
  scratch.write("forged.json", forged.dump());

  environment["TUNECTL_SERVER"] = "";
  const ProgramResult refused = tunectl({"import", "forged.json"});
  EXPECT_EQ(refused.status.code, 2);
  EXPECT_THAT(refused.errors, HasSubstr("the recipe breaks"));
  EXPECT_EQ(best().status.code, 3);
  EXPECT_EQ(json({"import", "results.json"})["results"][0]["job_id"], 1);
  EXPECT_EQ(best().output, tuned);
  EXPECT_TRUE(json({"import", "results.json"})["results"][0]["job_id"].is_null());
  EXPECT_EQ(tunectl({"import", "matmul.c"}).status.code, 2);
}

TEST_F(Lookup, TrialsLeaveAsCsvAndT4) {
  ScriptedWorker worker({serverAddress()}, "=cmd,\"a\"");
  submit(3);
  worker.perform(kPrepare, 1);
  v1::RunReply ran;
  ran.set_outcome(v1::OUTCOME_OK);
  ran.set_compile_seconds(0.125);
  ran.mutable_measurement()->set_seconds(0.5);
  ran.mutable_measurement()->add_samples(0.5);
  worker.report(worker.take(kTrial), ran);
  worker.perform(kTrial, 0, v1::OUTCOME_COMPILE_ERROR);

  const std::string csv = tunectl({"export", "1", "--format", "csv"}).output;
  EXPECT_THAT(csv, HasSubstr("\r\n1,\"ok\",0.5,,,1.0,0.125,"));
  EXPECT_THAT(csv, HasSubstr("\r\n2,\"compile_error\",,,,,,"));
  EXPECT_THAT(csv, HasSubstr(R"(,"'=cmd,""a""",)"));
  const Json results = Json::parse(tunectl({"export", "1", "--format", "t4"}).output)["results"];
  EXPECT_EQ(results[0]["times"],
            Json({{"runtimes", {0.5}}, {"compilation_time", 0.125}, {"compilation", 0.125}}));
  EXPECT_EQ(results[0]["measurements"][0], Json({{"name", "time"}, {"value", 0.5}, {"unit", "s"}}));
  EXPECT_EQ(results[1]["invalidity"], "compile");
  EXPECT_EQ(results[1]["correctness"], 0);
}

using Manners = Site;

TEST_F(Manners, AFlagBeatsTheEnvironmentWhichBeatsTheConfiguration) {
  scratch.write("config/tunectl/config.toml", "# Ours.\nserver = \"unix:configured\"\nsever = 1\n");
  EXPECT_TRUE(tunectl({"jobs"}).status.succeeded()) << "an empty variable means the private server";
  launcher = {"env", "--unset=TUNECTL_SERVER"};
  EXPECT_THAT(tunectl({"jobs"}).errors,
              testing::AllOf(HasSubstr("unix:configured"), HasSubstr("'sever' is none of")));
  EXPECT_THAT(tunectl({"jobs", "--server", "unix:flagged"}).errors, HasSubstr("unix:flagged"));
}

TEST_F(Manners, ColourIsForTerminalsThatWantIt) {
  const auto onATerminal = [&] {
    return finish(*startProgram(
                      {"script", "-qc", TUNECTL_BIN_DIR "/tunectl best absent.c", "/dev/null"}))
        .output;
  };
  environment = {{"TERM", "xterm"}, {"NO_COLOR", ""}};
  EXPECT_THAT(onATerminal(), HasSubstr("\033[1;31merror:"));
  EXPECT_THAT(tunectl({"best", "absent.c"}).errors, Not(HasSubstr("\033")));
  environment["NO_COLOR"] = "1";
  EXPECT_THAT(onATerminal(), testing::AllOf(HasSubstr("error:"), Not(HasSubstr("\033"))));
}

TEST_F(Manners, TheShellCompletesCommandsAndFlags) {
  const auto completed = [&](const std::string& words, int place) {
    return finish(*startProgram({"bash", "-c",
                                 "PATH=" TUNECTL_BIN_DIR "; . " TUNECTL_SOURCE_DIR
                                 "/client/share/completion.bash; COMP_WORDS=(tunectl " +
                                     words + "); COMP_CWORD=" + std::to_string(place) +
                                     "; _tunectl; echo \"${COMPREPLY[@]}\""}))
        .output;
  };
  EXPECT_EQ(completed("su", 1), "submit\n");
  EXPECT_EQ(completed("tokens ''", 2), "add revoke\n");
  EXPECT_EQ(completed("best k.c --or", 3), "--or-original\n");
  EXPECT_EQ(completed("best -o ''", 3), "\n");
  EXPECT_THAT(tunectl({"--manual"}).output, HasSubstr("\\-\\-or\\-original"));
}

}  // namespace
}  // namespace tunectl
