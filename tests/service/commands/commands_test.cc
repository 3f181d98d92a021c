// What each command prints and writes, with no server named.

#include <csignal>
#include <regex>
#include <set>

#include "tests/service/site.h"

namespace tunectl {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

using Commands = Site;

const std::string kTwoFunctions =
    kMatmul + std::regex_replace(std::regex_replace(kMatmul, std::regex("matmul"), "subtract"),
                                 std::regex("\\+="), "-=");

TEST_F(Commands, SubmitReportsAndEveryRouteGivesTheSameFile) {
  const Json job = json({"submit", "matmul.c", "--trials", "3", "--budget", "1h", "-o", "out.c"});
  EXPECT_EQ(job["state"], "done");
  EXPECT_EQ(job["trials"], 3);
  EXPECT_EQ(job["sizes"], Json({{"n", 256}}));
  ASSERT_EQ(job["tuned"], true) << job;
  EXPECT_DOUBLE_EQ(job["speedup"],
                   job["baseline"]["seconds"].get<double>() / job["best"]["seconds"].get<double>());
  EXPECT_LE(job["speedup_interval"].at(0), job["speedup"]);
  EXPECT_GE(job["speedup_interval"].at(1), job["speedup"]);
  for (const char* metric : {"joules", "stall_cycles"}) {
    EXPECT_NE(job["unavailable"].contains(metric), job["best"].contains(metric)) << metric;
  }
  EXPECT_NE(job.contains("estimate"), job["best"].contains("stall_cycles"));

  const std::string tuned = readFile(scratch.path("out.c"));
  EXPECT_THAT(tuned, HasSubstr("tunectl submit matmul.c"));
  EXPECT_EQ(tunectl({"best", "matmul.c"}).output, tuned);
  EXPECT_EQ(tunectl({"best", "1"}).output, tuned);
  EXPECT_EQ(json({"best", "matmul.c"})["best"], job["best"]);
  EXPECT_EQ(json({"watch", "1"})["speedup"], job["speedup"]);
  EXPECT_EQ(tunectl({"untune", "out.c"}).output, kMatmul);
  EXPECT_EQ(json({"jobs"})["jobs"].at(0)["job_id"], 1);

  std::set<std::string> recipes;
  const Json exported = json({"export", "1"});
  for (const Json& trial : exported["trials"]) recipes.insert(trial["recipe"].get<std::string>());
  EXPECT_EQ(recipes.size(), 3U);
  const std::string served = job["best"]["recipe"];  // With steps that match the compiler.
  EXPECT_TRUE(std::ranges::any_of(recipes, [&](const std::string& tried) {
    return served.find(tried) != std::string::npos;
  })) << served;

  const std::string summary = tunectl({"show", "1"}).output;
  for (const char* part : {"machine", "n=256", "before", "after", "recipe", "checks",
                           "tunectl best 1 -o matmul.tuned.c"}) {
    EXPECT_THAT(summary, HasSubstr(part));
  }
}

TEST_F(Commands, BestFollowsMeaningAndSizes) {
  const std::string original = "// caf\xe9\r\n" + kMatmul;
  const ProgramResult fallback = tunectl({"best", "matmul.c", "--or-original"});
  EXPECT_EQ(fallback.status.code, 0);
  EXPECT_EQ(fallback.output, kMatmul);
  EXPECT_THAT(fallback.errors, HasSubstr("warning: using the original matmul.c: no result"));

  const ProgramResult submitted =
      tunectl({"submit", "matmul.c", "--size", "n=200", "--trials", "1"});
  EXPECT_THAT(submitted.errors, ContainsRegex("job 1: 1 trial, best"));
  EXPECT_THAT(submitted.errors, Not(ContainsRegex("[\r\033]")));

  const std::string moved = scratch.write("some dir/it's \xe9.c", original);
  EXPECT_EQ(json({"best", moved})["job_id"], 1);
  const ProgramResult miss = tunectl({"best", "matmul.c", "--size", "n=201", "-o", "out.c"});
  EXPECT_EQ(miss.status.code, 3);
  EXPECT_THAT(miss.errors, HasSubstr("job 1: n=200"));
  EXPECT_FALSE(std::filesystem::exists(scratch.path("out.c")));
  EXPECT_EQ(tunectl({"best", "matmul.c", "--threads", "2"}).status.code, 3);
  EXPECT_EQ(tunectl({"best", "matmul.c", "--machine", "other"}).status.code, 3);

  scratch.write("matmul.c", std::regex_replace(kMatmul, std::regex("\\+="), "-="));
  EXPECT_EQ(tunectl({"best", "matmul.c"}).status.code, 3);
}

TEST_F(Commands, SeveralFunctionsAreTunedAndRestored) {
  scratch.write("two.c", kTwoFunctions);
  const std::string file = scratch.path("out.c");
  const Json report = json({"submit", "two.c", "--function", "matmul", "--function", "subtract",
                            "--trials", "1", "-o", "out.c"});
  ASSERT_EQ(report["jobs"].size(), 2U);
  EXPECT_EQ(report["job_id"], report["jobs"][0]["job_id"]);
  EXPECT_EQ(report["jobs"][1]["function"], "subtract");
  EXPECT_EQ(report["budget_seconds"], 30) << "they share the default";
  const std::string tuned = readFile(file);
  EXPECT_THAT(tuned, ContainsRegex("--function matmul.*--function subtract"));
  EXPECT_EQ(tunectl({"best", "two.c"}).output, tuned);

  json({"untune", "out.c", "--in-place"});
  EXPECT_EQ(readFile(file), kTwoFunctions);
}

TEST_F(Commands, ApplyReplaysACandidate) {
  const Json listed = json({"candidates", "matmul.c", "--sample", "3", "--emit", "out"});
  ASSERT_EQ(listed["candidates"].size(), 3U);
  for (const Json& candidate : listed["candidates"]) {
    EXPECT_EQ(tunectl({"apply", "matmul.c", "--recipe", candidate["recipe"]}).output,
              readFile(scratch.path(candidate["file"])));
  }
  EXPECT_THAT(tunectl({"candidates", "matmul.c", "--top", "1"}).output, HasSubstr("not measured"));
  EXPECT_FALSE(std::filesystem::exists(scratch.path("home"))) << "these need no server";
}

TEST_F(Commands, ApplyPrintsAStageWithOrWithoutARecipe) {
  EXPECT_THAT(tunectl({"apply", "matmul.c", "--print", "ir"}).output, HasSubstr("symbol n: index"));
  EXPECT_THAT(tunectl({"apply", "matmul.c", "--print", "schedule"}).output,
              HasSubstr("\nfor i\n  for j\n"));
  const Json loops = json({"apply", "matmul.c", "--recipe", "vector(S0.j, 4)", "--print", "loops"});
  EXPECT_THAT(loops["text"].get<std::string>(), HasSubstr(": double<4> = "));
  EXPECT_EQ(tunectl({"--complete", "apply", "--print", ""}).output, "ir\nschedule\nloops\n");
}

TEST_F(Commands, BadInputExitsTwoWithItsCause) {
  scratch.write("broken.c", "void f(int n) {\n  for (int i = 0; i < n i++) {}\n}\n");
  scratch.write("two.c", kTwoFunctions);
  scratch.write("list.c",
                "struct node { struct node *next; int value; };\n"
                "void f(struct node *p) {\n  for (; p; p = p->next) p->value++;\n}\n");
  scratch.write("seidel.c", readFile(TUNECTL_SOURCE_DIR "/examples/seidel.c"));
  const std::vector<std::pair<Words, std::string>> cases = {
      {{"submit", "broken.c"}, "broken.c:2:[0-9]+: error: "},
      {{"submit", "list.c"}, "list.c:[0-9]+:[0-9]+: "},
      {{"apply", "seidel.c", "--recipe", "permute(S0: t, j, i)"}, "S0.*a\\["},
      {{"submit", "missing.c"}, "missing.c.*No such file"},
      {{"submit", "two.c"}, "matmul.*subtract"},
      {{"submit", "matmul.c", "--size", "m=3"}, "matmul.c:[0-9]+.*'m'"},
      {{"submit", "matmul.c", "--size", "n=big"}, "not a 64-bit whole number"},
      {{"submit", "matmul.c", "--size", "n=1", "--size", "n=2"}, "two values"},
      {{"submit", "matmul.c", "--size", "n=2000000"}, "needs? .*[GT]i?B.* [0-9.]+ [MGT]i?B"},
      {{"submit", "matmul.c", "--budget", "soon"}, "--budget soon"},
      {{"submit", "matmul.c", "--budget", "1000h"}, "at most 168h"},
      {{"submit", "matmul.c", "--trials", "0"}, "--trials"},
      {{"submit", "matmul.c", "--cc", "gcc; touch x"}, "expected a compiler and its flags"},
      {{"submit", "matmul.c", "--machine", "other"}, "the only class"},
      {{"submit", "matmul.c", "-o", "no/folder.c"}, "cannot write no/folder.c"},
      {{"submit", "matmul.c", "--detach", "-o", "out.c"}, "excludes"},
      {{"submit", "matmul.c", "--in-place"}, "only for `untune`.*with -o"},
      {{"best", "matmul.c", "--in-place", "--or-original"}, "only for `untune`"},
      {{"apply", "matmul.c", "--recipe", "", "--in-place"}, "only for `untune`"},
      {{"apply", "matmul.c"}, "--recipe is required"},
      {{"apply", "matmul.c", "--print", "asm"}, "asm.*ir,schedule,loops"},
      {{"apply", "matmul.c", "--print", "ir", "-o", "out.c"}, "excludes"},
      {{"apply", "seidel.c", "--recipe", "reverse(S0.t)", "--print", "schedule"}, "S0.*a\\["},
      {{"jobs", "--server", "nowhere"}, "unix:PATH or HOST:PORT"},
      {{"show", "99"}, "there is no job 99"},
      {{"frobnicate"}, "frobnicate"},
  };
  for (auto [arguments, cause] : cases) {
    arguments.emplace_back("--json");
    const ProgramResult result = tunectl(arguments);
    EXPECT_EQ(result.status.code, 2) << cause;
    EXPECT_THAT(result.errors, ContainsRegex(cause));
    EXPECT_THAT(Json::parse(result.output)["error"].get<std::string>(), ContainsRegex(cause));
  }
}

TEST_F(Commands, ATerminalShowsLiveProgress) {
  const std::string command =
      "TERM=xterm " TUNECTL_BIN_DIR "/tunectl submit matmul.c --trials 3 --budget 1h";
  const auto terminal =
      startProgram({"script", "--quiet", "--return", "--command", command, "/dev/null"});
  const ProgramResult result = finish(*terminal);
  EXPECT_TRUE(result.status.succeeded()) << result.output;
  EXPECT_THAT(result.output,
              ContainsRegex("\r\033\\[Kmatmul \\[=+ +\\] [12] trials?, best [^\r\n]* left\r"));
}

TEST_F(Commands, AnInterruptConfirmsTheLeader) {
  const auto client =
      start("tunectl", {"submit", "matmul.c", "--budget", "1h", "--json", "-o", "out.c"});
  ASSERT_TRUE(awaitLeader(1));
  client->signal(SIGINT);
  const ProgramResult result = finish(*client);
  EXPECT_EQ(result.status.code, 130);
  const Json job = Json::parse(result.output);
  EXPECT_EQ(job["ended_by"], "interrupted");
  EXPECT_EQ(job["best"]["confirmed"], true);
  EXPECT_EQ(tunectl({"best", "matmul.c"}).output, readFile(scratch.path("out.c")));
}

TEST_F(Commands, AKernelEditedDuringItsTuningGivesNoFile) {
  const auto client = start("tunectl", {"submit", "matmul.c", "--budget", "1h", "-o", "out.c"});
  ASSERT_TRUE(awaitLeader(1));
  const std::string edited = std::regex_replace(kMatmul, std::regex("\\+="), "-=");
  scratch.write("matmul.c", edited);
  client->signal(SIGINT);
  EXPECT_THAT(finish(*client).errors, HasSubstr("matmul changed while it was being tuned"));
  EXPECT_FALSE(std::filesystem::exists(scratch.path("out.c")));
  EXPECT_EQ(tunectl({"best", "1"}).status.code, 0);
}

}  // namespace
}  // namespace tunectl
