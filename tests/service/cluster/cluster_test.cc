// A server, workers and clients as separate programs.

#include <csignal>
#include <set>

#include "tests/service/site.h"

namespace tunectl {
namespace {

using testing::HasSubstr;

class Cluster : public Site {
 protected:
  std::set<std::string> fieldOfTrials(const std::string& field) const {
    std::set<std::string> values;
    const Json job = json({"export", "1"});
    for (const Json& trial : job["trials"]) values.insert(trial[field].get<std::string>());
    return values;
  }
};

TEST_F(Cluster, TwoWorkersShareAJobAndItsResultSurvivesARestart) {
  auto server = startServer("127.0.0.1:0");
  const auto first = startWorker("first");
  const auto second = startWorker("second");
  ASSERT_TRUE(awaitWorkers(2));

  const auto client = start("tunectl", {"submit", "matmul.c", "--budget", "1h", "-o", "out.c"});
  ASSERT_TRUE(awaitLeader(1));
  EXPECT_TRUE(eventually([&] { return fieldOfTrials("worker").size() == 2; }));
  client->signal(SIGINT);
  ASSERT_EQ(finish(*client).status.code, 130);
  const std::string tuned = tunectl({"best", "matmul.c"}).output;
  EXPECT_NE(tuned, kMatmul);
  EXPECT_EQ(tuned, readFile(scratch.path("out.c")));

  server->signal(SIGTERM);
  EXPECT_TRUE(finish(*server).status.succeeded());
  const ProgramResult down = tunectl({"best", "matmul.c"});
  EXPECT_EQ(down.status.code, 1);
  EXPECT_THAT(down.errors, HasSubstr("cannot reach the server at " + serverAddress()));
  EXPECT_EQ(tunectl({"best", "matmul.c", "--or-original"}).output, kMatmul);

  server = startServer(serverAddress());
  EXPECT_EQ(tunectl({"best", "matmul.c"}).output, tuned);
  EXPECT_TRUE(awaitWorkers(2));
  first->signal(SIGTERM);
  EXPECT_TRUE(finish(*first).status.succeeded());
  EXPECT_TRUE(awaitWorkers(1));
}

TEST_F(Cluster, AJobAndItsClientOutlastAKilledServer) {
  auto server = startServer();
  const auto first = startWorker("same");
  const auto second = startWorker("same");
  const auto client =
      start("tunectl", {"submit", "matmul.c", "--budget", "1h", "--trials", "12", "--json"});
  ASSERT_TRUE(awaitLeader(1));
  server.reset();
  server = startServer();

  const ProgramResult result = finish(*client);
  ASSERT_TRUE(result.status.succeeded()) << result.errors;
  EXPECT_EQ(Json::parse(result.output)["trials"], 12);
  EXPECT_EQ(fieldOfTrials("recipe").size(), 12U);
  EXPECT_FALSE(fieldOfTrials("outcome").contains("out_of_memory"))
      << "a dropped task is no failure";
}

TEST_F(Cluster, AWorkerRefusesSizesPastItsMemory) {
  const auto server = startServer();
  const auto worker = start("tune-worker", {"--server", serverAddress(), "--memory", "100"});
  const ProgramResult result = tunectl({"submit", "matmul.c", "--size", "n=4000"});
  EXPECT_EQ(result.status.code, 2);
  EXPECT_THAT(result.errors,
              testing::ContainsRegex("needs at least 1.54 GB .* the worker has 105 MB"));
  EXPECT_EQ(json({"show", "1"})["state"], "failed");
}

TEST_F(Cluster, ASecondServerTakesNeitherTheDatabaseNorTheSocket) {
  const auto server = startServer();
  const auto sameDatabase = start("tune-server", {"--listen", "unix:other", "--db", "shared.db"});
  const auto sameSocket = start("tune-server", {"--listen", serverAddress(), "--db", "other.db"});
  for (Process* second : {sameDatabase.get(), sameSocket.get()}) {
    const ProgramResult result = finish(*second);
    EXPECT_EQ(result.status.code, 1);
    EXPECT_THAT(result.errors,
                HasSubstr("another server, process " + std::to_string(server->pid())));
  }
  EXPECT_EQ(json({"jobs"})["jobs"], Json::array());
}

}  // namespace
}  // namespace tunectl
