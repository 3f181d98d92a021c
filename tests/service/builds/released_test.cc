// What each release stored, in tests/released, opens whole.

#include <filesystem>
#include <regex>

#include "tests/service/site.h"

namespace tunectl {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

const char* const kDriver = R"(#include <stdlib.h>
void product(int n, double c[n][n], double a[n][n], double b[n][n]);
int main(void) {
  const int n = 131;
  double (*c)[n] = calloc(n * n, 8), (*a)[n] = calloc(n * n, 8), (*b)[n] = calloc(n * n, 8);
  for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) a[i][j] = i + j, b[i][j] = i - 2 * j;
  product(n, c, a, b);
  for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) {
    for (int k = 0; k < n; k++) c[i][j] -= a[i][k] * b[k][j];
    if (c[i][j] != 0) return 1;
  }
})";

/// Without the comments that say how the code was asked for.
std::string codeIn(const std::string& text) {
  return std::regex_replace(text, std::regex(R"(/\* (command|recipe): [^\n]*)"), "");
}

std::vector<std::string> releases() {
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(TUNECTL_SOURCE_DIR "/tests/released")) {
    if (entry.is_directory()) names.push_back(entry.path().filename());
  }
  return names;
}

class Released : public Site, public testing::WithParamInterface<std::string> {
 protected:
  Released() {
    fs::copy(TUNECTL_SOURCE_DIR "/tests/released/" + GetParam(), scratch.path(),
             fs::copy_options::recursive);
  }

  std::string answer(const std::string& name) const {
    return readFile(scratch.path("answers/" + name));
  }

  /// A later release may add fields, and nothing else.
  void expectAnswer(const Words& command, const std::string& name) const {
    for (const Json& change : Json::diff(Json::parse(answer(name)), json(command)))
      EXPECT_EQ(change["op"], "add") << name << ": " << change;
  }

  std::string instructionSet() const {
    return Json::parse(answer("export-2.json"))["machine"]["isa"];
  }

  /// Today's C for the recipe that job 2 found, and for its machine.
  std::string remade() const {
    const std::string recipe = Json::parse(answer("export-2.json"))["best"]["recipe"];
    return codeIn(json(
        {"apply", "kernel.c", "--recipe", recipe + "; target(" + instructionSet() + ")"})["code"]);
  }

  void expectRunsTuned(const std::string& build) const {
    scratch.write("main.c", kDriver);
    const ProgramResult result =
        finish(*startProgram({"sh", "-c", build + " -O2 -DTUNECTL_TRACE main.c && ./a.out"}));
    EXPECT_TRUE(result.status.succeeded()) << build << result.errors;
    const bool hasSet =
        json({"candidates", "kernel.c", "--top", "1"})["machine_class"].get<std::string>().find(
            instructionSet()) != std::string::npos;
    EXPECT_THAT(result.errors, testing::StartsWith(hasSet ? "tunectl: tuned\n" : "tunectl: "))
        << build;
  }

  void edit(const std::string& name, const std::string& from, const std::string& to) const {
    const std::string text = readFile(scratch.path(name));
    const std::string edited = std::regex_replace(text, std::regex(from), to);
    ASSERT_NE(edited, text);
    scratch.write(name, edited);
  }

  std::string source() const { return readFile(scratch.path("kernel.c")); }

  const Words frozen = {"best", "kernel.c", "--frozen", "--size", "n=256"};
};

TEST_P(Released, TheDatabaseOpensWhole) {
  fs::remove(scratch.path("tunectl.lock"));
  const std::unique_ptr<Process> server = startServer();
  for (const std::string job : {"1", "2", "3", "4", "5"})
    expectAnswer({"export", job}, "export-" + job + ".json");
  expectAnswer({"tokens"}, "tokens.json");
  const std::string tuned = tunectl({"best", "2"}).output;
  EXPECT_EQ(codeIn(tuned), remade());
  expectRunsTuned("gcc " + scratch.write("tuned.c", tuned));

  const std::string machine = json({"show", "2"})["machine"]["class"];
  EXPECT_EQ(tunectl({"best", "kernel.c", "--size", "n=256", "--machine", machine}).output, tuned);
  EXPECT_EQ(tunectl({"best", "kernel.c", "--size", "n=128", "--machine", machine}).status.code, 3)
      << "it was withdrawn";
  scratch.write("results.json", tunectl({"export", "2", "--results"}).output);
  const Json analysis = json({"analyze", "kernel.c", "--size", "n=256", "--machine", machine});
  EXPECT_GT(analysis["roofline"]["roof"]["double"]["steps_per_second"], 0);

  environment["TUNECTL_SERVER"] = "";
  json({"import", "results.json"});
  EXPECT_EQ(codeIn(tunectl({"best", "1"}).output), remade());
}

TEST_P(Released, TheLockServesItsRecipesWithTodaysC) {
  edit("tunectl.lock", "helpers: \"#endif\"", "helpers: \"#error this C is not to be used\"");
  EXPECT_EQ(codeIn(tunectl(frozen).output), remade());
  EXPECT_EQ(json(frozen)["best"]["seconds"],
            Json::parse(answer("export-2.json"))["best"]["seconds"]);

  json({"best", "kernel.c", "--frozen", "--dispatch", "-o", "all.c"});
  expectRunsTuned("gcc all.c");
  json({"lock", "--frozen", "--vendor", "vendored"});
  expectRunsTuned("gcc vendored/kernel.c");
  expectRunsTuned(TUNECTL_BIN_DIR "/tunectl cc --frozen --dispatch gcc kernel.c");
}

TEST_P(Released, TheLockIsBroughtUpToDateWithNoResultStored) {
  const Json before = json({"lock", "--frozen"});
  const std::string tuned = tunectl(frozen).output;
  EXPECT_EQ(json({"lock"}), before);
  EXPECT_THAT(readFile(scratch.path("tunectl.lock")), HasSubstr("  seal: "));
  EXPECT_EQ(tunectl(frozen).output, tuned);
}

TEST_P(Released, ARecipeThatNoLongerAppliesGivesTheOriginalAndWhy) {
  edit("tunectl.lock", "recipe: \"[^\n]*", "recipe: \"schedule(S0: i, j, -k)\"");
  const ProgramResult result = tunectl(frozen);
  EXPECT_EQ(result.output, source());
  EXPECT_THAT(result.errors, testing::ContainsRegex("no longer applies.*the recipe breaks"));
  EXPECT_EQ(json(frozen)["tuned"], false);
  EXPECT_THAT(tunectl({"cc", "--frozen", "--dispatch", "gcc", "-c", "kernel.c"}).errors,
              HasSubstr("no longer applies"));
  json({"lock", "--vendor", "vendored"});
  EXPECT_EQ(readFile(scratch.path("vendored/kernel.c")), source());
  EXPECT_THAT(readFile(scratch.path("tunectl.lock")), HasSubstr("schedule(S0: i, j, -k)"));
}

TEST_P(Released, AFunctionThatIsNowRefusedGivesTheOriginalAndWhy) {
  const std::string refused = "void log(void);\nvoid product(int n) { while (n--) log(); }\n";
  for (const std::string& text : {refused, refused + kMatmul}) {
    scratch.write("kernel.c", text);
    const ProgramResult result = tunectl({"best", "kernel.c", "--frozen"});
    EXPECT_EQ(result.output, text);
    EXPECT_THAT(result.errors, testing::ContainsRegex("product is left as it is.*kernel.c:2"));
  }
}

TEST_P(Released, ItsTunedFilesAreReplacedButNotASourceThatHoldsTuning) {
  const std::string original = source();
  scratch.write("out/kernel.c", answer("best-2.txt"));
  scratch.write("all.c", answer("dispatch.txt"));
  for (const char* output : {"out/kernel.c", "all.c"}) {
    json({"best", "kernel.c", "--frozen", "--size", "n=256", "-o", output});
    EXPECT_EQ(codeIn(readFile(scratch.path(output))), remade());
  }

  fs::remove(scratch.path("tunectl.lock"));
  scratch.write("kernel.c", answer("best-2.txt"));
  EXPECT_EQ(tunectl({"apply", "matmul.c", "--recipe", "", "-o", "kernel.c"}).status.code, 2);
  EXPECT_EQ(tunectl({"best", "kernel.c", "--or-original"}).output, original);
  json({"untune", "kernel.c", "--in-place"});
  EXPECT_EQ(source(), original);
}

INSTANTIATE_TEST_SUITE_P(Each, Released, testing::ValuesIn(releases()));

}  // namespace
}  // namespace tunectl
