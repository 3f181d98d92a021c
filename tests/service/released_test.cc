// What each release stored, in tests/released, opens whole.

#include <filesystem>

#include "tests/service/site.h"

namespace tunectl {
namespace {

namespace fs = std::filesystem;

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
};

TEST_P(Released, TheDatabaseOpensWhole) {
  fs::remove(scratch.path("tunectl.lock"));
  const std::unique_ptr<Process> server = startServer();
  for (const std::string job : {"1", "2", "3", "4", "5"})
    expectAnswer({"export", job}, "export-" + job + ".json");
  expectAnswer({"tokens"}, "tokens.json");
  EXPECT_EQ(tunectl({"best", "2"}).output, answer("best-2.txt"));

  const std::string machine = json({"show", "2"})["machine"]["class"];
  EXPECT_EQ(tunectl({"best", "kernel.c", "--size", "n=256", "--machine", machine}).output,
            answer("best-2.txt"));
  EXPECT_EQ(tunectl({"best", "kernel.c", "--size", "n=128", "--machine", machine}).status.code, 3)
      << "it was withdrawn";
  const Json analysis = json({"analyze", "kernel.c", "--size", "n=256", "--machine", machine});
  EXPECT_GT(analysis["roofline"]["roof"]["double"]["steps_per_second"], 0);
}

TEST_P(Released, TheLockGivesTheSameBytes) {
  EXPECT_EQ(tunectl({"best", "kernel.c", "--frozen", "--size", "n=256"}).output,
            answer("frozen.txt"));
  EXPECT_EQ(tunectl({"best", "kernel.c", "--frozen", "--dispatch"}).output, answer("dispatch.txt"));
}

INSTANTIATE_TEST_SUITE_P(Each, Released, testing::ValuesIn(releases()));

}  // namespace
}  // namespace tunectl
