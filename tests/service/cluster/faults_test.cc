// Real servers and workers that are killed, frozen, cut off or out of disk.

#include <SQLiteCpp/SQLiteCpp.h>
#include <unistd.h>

#include <csignal>
#include <random>
#include <regex>
#include <set>

#include "base/host.h"
#include "tests/service/site.h"

namespace tunectl {
namespace {

using testing::HasSubstr;

void sleepFor(double seconds) { std::this_thread::sleep_until(secondsFromNow(seconds)); }

class Faults : public Site {
 protected:
  void submit(int trials) {
    json({"submit", "matmul.c", "--size", "n=" + std::to_string(48 + ++jobs), "--detach",
          "--budget", "1h", "--trials", std::to_string(trials)});
  }

  /// Stops it, and keeps what it said.
  void dismiss(std::unique_ptr<Process>& worker) {
    worker->kill();
    workersSaid += finish(*worker).errors;
    worker.reset();
  }

  /// Each trial that a worker was told is stored must be there, once, as that worker's.
  void expectNothingLostOrDoubled() const {
    std::map<std::pair<int, int>, std::string> acknowledged;
    const std::regex line(R"(job (\d+): trial (\d+) is stored, from worker (\S+):)");
    for (std::sregex_iterator at(workersSaid.begin(), workersSaid.end(), line), end; at != end;
         ++at) {
      EXPECT_TRUE(
          acknowledged.try_emplace({std::stoi((*at)[1]), std::stoi((*at)[2])}, (*at)[3]).second)
          << at->str();
    }
    EXPECT_FALSE(acknowledged.empty());
    std::cout << acknowledged.size() << " trials of " << jobs << " jobs were acknowledged\n";
    for (int id = 1; id <= jobs; ++id) {
      const Json trials = json({"export", std::to_string(id)})["trials"];
      std::set<std::string> recipes;
      for (const Json& trial : trials) {
        recipes.insert(trial["recipe"].get<std::string>());
        const auto found = acknowledged.find({id, trial["number"]});
        if (found == acknowledged.end()) continue;
        if (!trial.value("detail", "").starts_with("on confirming"))
          EXPECT_EQ(trial["worker"], found->second);
        acknowledged.erase(found);
      }
      EXPECT_EQ(recipes.size(), trials.size());
      EXPECT_EQ(json({"show", std::to_string(id)})["trials"], trials.size());
    }
    EXPECT_THAT(acknowledged, testing::IsEmpty());
    EXPECT_EQ(SQLite::Database(scratch.path("shared.db"))
                  .execAndGet("PRAGMA integrity_check")
                  .getString(),
              "ok");
  }

  bool run(const Words& command) const { return finish(*startProgram(command)).status.succeeded(); }

  int jobs = 0;
  std::string workersSaid;
};

/// TUNECTL_FAULTS sets their number. From 100 up, some freezes outlast a lease.
TEST_F(Faults, RandomKillsAndFreezesLoseNothing) {
  const std::string asked = environmentVariable("TUNECTL_FAULTS");
  const int faults = asked.empty() ? 12 : std::stoi(asked);
  std::mt19937 random(faults);
  const auto upTo = [&](double seconds) {
    return std::uniform_real_distribution(0.0, seconds)(random);
  };
  auto server = startServer("127.0.0.1:0");
  std::array workers = {startWorker("a"), startWorker("b")};
  const auto unfinished = [&] {
    const Json list = json({"jobs", "--limit", "1000"})["jobs"];
    return std::count_if(list.begin(), list.end(), [](const Json& job) {
      return job["state"] == "queued" || job["state"] == "running";
    });
  };
  for (int fault = 0; fault < faults; ++fault) {
    if (unfinished() < 2) submit(12);
    sleepFor(upTo(3));
    const size_t target = random() % 3;
    if (random() % 2 == 0) {
      const Process& frozen = target == 2 ? *server : *workers[target];
      frozen.signal(SIGSTOP);
      sleepFor(faults >= 100 && random() % 20 == 0 ? 18 : upTo(1));
      frozen.signal(SIGCONT);
    } else if (target == 2) {
      server.reset();
      server = startServer(serverAddress());
    } else {
      dismiss(workers[target]);
      workers[target] = startWorker(target == 0 ? "a" : "b");
    }
  }
  ASSERT_TRUE(eventually([&] { return unfinished() == 0; }));
  for (int id = 1; id <= jobs; ++id) {
    const Json job = json({"show", std::to_string(id)});
    if (job["state"] == "done") EXPECT_EQ(job["trials"], 12);
    if (job["state"] != "done")
      EXPECT_THAT(job["error"].get<std::string>(), HasSubstr("was retired"));
  }
  for (auto& worker : workers) dismiss(worker);
  expectNothingLostOrDoubled();
}

TEST_F(Faults, AFrozenWorkersTaskGoesToAnother) {
  const auto server = startServer();
  auto frozen = startWorker("a");
  submit(6);
  ASSERT_TRUE(awaitLeader(1));
  frozen->signal(SIGSTOP);
  auto other = startWorker("b");
  EXPECT_EQ(json({"watch", "1"})["trials"], 6);
  EXPECT_TRUE(awaitWorkers(1));
  frozen->signal(SIGCONT);
  EXPECT_TRUE(awaitWorkers(2));
  for (auto* worker : {&frozen, &other}) dismiss(*worker);
  expectNothingLostOrDoubled();
}

TEST_F(Faults, AWorkerOutlastsACutLink) {
  // Each namespace lasts as long as the process that made it.
  if (!run({"unshare", "--net", "true"}))
    GTEST_SKIP() << "this user cannot make network namespaces";
  const auto host = [&] {
    auto holder = startProgram(
        {"unshare", "--net", "sh", "-c", "ip link set lo up && echo && exec sleep infinity"});
    std::array<char, 1> ready{};
    readSome(holder->output(), ready);
    return holder;
  };
  const auto on = [&](const Process& holder) {
    launcher = {"nsenter", "--net", "--target", std::to_string(holder.pid())};
  };
  const auto shell = [&](const std::string& script) {
    return finish(*startProgram({"sh", "-ec", script})).errors;
  };
  const auto centre = host();
  const auto node = host();
  on(*centre);
  ASSERT_EQ(shell("ip link add wire type veth peer name wire netns " + std::to_string(node->pid()) +
                  "; ip address add 192.0.2.1/24 dev wire; ip link set wire up"),
            "");
  const auto server = startServer("192.0.2.1:7070");
  on(*node);
  ASSERT_EQ(shell("ip address add 192.0.2.2/24 dev wire; ip link set wire up"), "");
  auto worker = startWorker("far");
  on(*centre);

  submit(12);
  ASSERT_TRUE(awaitLeader(1));
  ASSERT_EQ(shell("ip link set wire down"), "");
  EXPECT_TRUE(awaitWorkers(0));
  EXPECT_EQ(json({"show", "1"})["state"], "running");
  ASSERT_EQ(shell("ip link set wire up"), "");
  EXPECT_EQ(json({"watch", "1"})["trials"], 12);
  dismiss(worker);
  expectNothingLostOrDoubled();
}

TEST_F(Faults, SigtermLetsATrialFinish) {
  const auto server = startServer();
  auto worker = startWorker("a");
  submit(1000);
  ASSERT_TRUE(awaitLeader(1));
  worker->signal(SIGTERM);
  EXPECT_TRUE(finish(*worker).status.succeeded());
  EXPECT_THAT(server->takeErrors(), testing::Not(HasSubstr("left with a task")));
}

TEST_F(Faults, AFullDiskIsNamedAndLosesNothing) {
  std::filesystem::create_directory(scratch.path("disk"));
  const Words mounting = {
      "unshare", "--map-root-user",
      "--mount", "sh",
      "-c",      "mount -t tmpfs -o size=2m tmpfs disk && echo && exec sleep infinity"};
  const auto holder = startProgram(mounting);
  std::array<char, 1> ready{};
  if (readSome(holder->output(), ready) == 0) GTEST_SKIP() << "this user cannot mount a small disk";
  launcher = {"nsenter",
              "--user",
              "--mount",
              "--preserve-credentials",
              "--target",
              std::to_string(holder->pid()),
              "--wdns=" + scratch.path("disk")};
  scratch.write("k.c", kMatmul);
  const Words submitting = {"submit", "../k.c", "--detach"};
  auto server = startServer();
  json(submitting);
  EXPECT_FALSE(run({"sh", "-c", "cat /dev/zero > ballast"}));
  const ProgramResult refused = tunectl(submitting);
  EXPECT_EQ(refused.status.code, 1);
  EXPECT_THAT(refused.errors, HasSubstr("disk is full"));
  EXPECT_EQ(finish(*server).status.code, 1);

  ASSERT_TRUE(run({"rm", "ballast"}));
  server = startServer();
  EXPECT_EQ(json({"jobs"})["jobs"].size(), 1U);
}

}  // namespace
}  // namespace tunectl
