// The private server's life. Every test also checks, as it ends, that nothing is left running.

#include <csignal>
#include <set>

#include "tests/service/site.h"

namespace tunectl {
namespace {

class PrivateServer : public Site {
 protected:
  /// The child of that name whose parent is the site's one process of the other name.
  pid_t childOf(const std::string& parent, const std::string& name) const {
    const std::multimap<std::string, pid_t> all = processes();
    for (const auto& [childName, pid] : all) {
      if (childName == name && parentOf(pid) == all.find(parent)->second) return pid;
    }
    throw std::logic_error(parent + " has no " + name);
  }

  /// More than could have been under way, so the search itself must have gone on.
  bool makesProgress(int id) const {
    const int before = json({"show", std::to_string(id)})["trials"];
    return awaitJob(id, [&](const Json& job) { return job["trials"] >= before + 3; });
  }
};

TEST_F(PrivateServer, ServesEightSubmitsAtOnce) {
  std::vector<std::unique_ptr<Process>> clients;
  for (int i = 0; i < 8; ++i) {
    clients.push_back(start("tunectl", {"submit", "matmul.c", "--trials", "1", kHurried, "--json",
                                        "--size", "n=" + std::to_string(60 + i % 4)}));
  }
  std::set<int> ids;
  for (const std::unique_ptr<Process>& client : clients) {
    const ProgramResult result = finish(*client);
    ASSERT_TRUE(result.status.succeeded()) << result.errors;
    EXPECT_EQ(Json::parse(result.output)["trials"], 1);
    ids.insert(Json::parse(result.output)["job_id"].get<int>());
  }
  EXPECT_EQ(ids.size(), 8U);
}

TEST_F(PrivateServer, CancelsAKilledClientsJobAndLeavesNothing) {
  const auto client = start("tunectl", {"submit", "matmul.c", "--budget", "1h"});
  ASSERT_TRUE(awaitLeader(1));
  EXPECT_EQ(processes().count("tune-worker"), 1U);
  client->kill();
  EXPECT_TRUE(eventually([&] { return processes().empty(); }));
  EXPECT_EQ(json({"show", "1"})["state"], "cancelled");
  EXPECT_EQ(tunectl({"best", "1"}).status.code, 3) << "its leader was never confirmed";
}

TEST_F(PrivateServer, ADetachedJobOutlivesItsClientAndAKilledServer) {
  EXPECT_EQ(tunectl({"submit", "matmul.c", "--budget", "1h", "--detach"}).output, "1\n");
  ASSERT_TRUE(awaitLeader(1));
  kill(processes().find("tune-server")->second, SIGKILL);
  EXPECT_TRUE(eventually([&] { return processes().empty(); }));
  EXPECT_TRUE(makesProgress(1));
  EXPECT_EQ(json({"cancel", "1"})["state"], "cancelled");
  EXPECT_EQ(tunectl({"watch", "1"}).status.code, 1);
}

TEST_F(PrivateServer, AJobGoesOnWhicheverChildDies) {
  json({"submit", "matmul.c", "--budget", "1h", "--detach"});
  ASSERT_TRUE(awaitLeader(1));
  for (const auto& [parent, child] : {std::pair("tune-worker", "tune-runner"),
                                      {"tune-worker", "tune-engine"},
                                      {"tune-server", "tune-engine"},
                                      {"tune-server", "tune-worker"}}) {
    kill(childOf(parent, child), SIGABRT);
    ASSERT_TRUE(makesProgress(1)) << child << " of " << parent;
  }
  const Json job = json({"export", "1"});
  Words crashes;
  for (const Json& trial : job["trials"]) {
    if (trial["outcome"] != "crash") continue;
    EXPECT_TRUE(trial["seconds"].is_null());
    crashes.push_back(trial["detail"]);
  }
  // An engine that is found dead while lowering ahead costs no trial.
  const auto ofRunner = testing::StartsWith("tune-runner was killed by SIGABRT");
  const auto ofEngine = testing::StartsWith("tune-engine was killed by SIGABRT");
  EXPECT_THAT(crashes, testing::AnyOf(testing::ElementsAre(ofRunner),
                                      testing::ElementsAre(ofRunner, ofEngine)));
  json({"cancel", "1"});
}

TEST_F(PrivateServer, SaysWhyItCannotStart) {
  scratch.write("home/tunectl.db", std::string(1000, 'x'));
  const ProgramResult result = tunectl({"jobs"});
  EXPECT_EQ(result.status.code, 1);
  EXPECT_THAT(result.errors, testing::HasSubstr("tunectl.db: file is not a database"));
}

}  // namespace
}  // namespace tunectl
