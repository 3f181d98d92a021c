// What is done to jobs that have ended, and to the database.

#include "tests/service/scripted_worker.h"

namespace tunectl {
namespace {

using testing::HasSubstr;

class Operation : public ScriptedSite {
 protected:
  ProgramResult best() const {
    return tunectl({"best", "matmul.c", "--machine", "scripted", "--json"});
  }

  /// Two trials, of which the second wins.
  void tuneTwice() {
    submit(2);
    worker.perform(kPrepare, 1);
    worker.perform(kTrial, 0.8);
    worker.perform(kTrial, 0.4);
    worker.perform(kConfirm, 0.4);
  }

  ScriptedWorker worker{{serverAddress()}, "a"};
};

TEST_F(Operation, ResumeGoesOnFromTheStoredTrials) {
  tuneTwice();
  const Json first = json({"show", "1"});
  EXPECT_EQ(first["confirmed_by"], Json({{"worker", "a"}, {"version", version()}}));
  json({"resume", "1", "--trials", "1", "--budget", "1h", "--detach"});
  EXPECT_THAT(tunectl({"resume", "1"}).errors, HasSubstr("is still running"));
  EXPECT_EQ(Json::parse(best().output)["speedup"], 2.5) << "it is served meanwhile";

  worker.perform(kPrepare, 1);
  const v1::Task third = worker.perform(kTrial, 0.1);
  EXPECT_EQ(third.trial(), 3);
  worker.holdFinal({{first["best"]["recipe"], 0.4}, {third.recipe(), 0.1}});
  worker.perform(kConfirm, 0.1);
  const Json job = json({"watch", "1"});
  EXPECT_EQ(job["trials"], 3);
  EXPECT_EQ(Json::parse(best().output)["best"]["recipe"], third.recipe());
}

TEST_F(Operation, ACancelledJobCanBeResumed) {
  submit(1, "absent");
  json({"cancel", "1"});
  EXPECT_EQ(json({"resume", "1", "--detach"})["state"], "queued");
}

TEST_F(Operation, ForgettingTheBestBringsBackTheNext) {
  tuneTo(worker, 0.5);
  submit(2);
  worker.perform(kPrepare, 1);
  const v1::Task stored = worker.perform(kTrial, 0.5);
  const v1::Task better = worker.perform(kTrial, 0.1);
  worker.holdFinal({{stored.recipe(), 0.5}, {better.recipe(), 0.1}});
  worker.perform(kConfirm, 0.1);
  EXPECT_EQ(Json::parse(best().output)["job_id"], 2);

  EXPECT_EQ(json({"forget", "2"})["forgotten_by"], userName());
  EXPECT_EQ(Json::parse(best().output)["job_id"], 1);
  EXPECT_EQ(tunectl({"best", "2"}).status.code, 3);
  EXPECT_EQ(json({"export", "2"})["trials"].size(), 2U);
  json({"forget", "1"});
  EXPECT_EQ(best().status.code, 3);
}

TEST_F(Operation, PruningKeepsEachBest) {
  tuneTwice();
  const Json before = Json::parse(best().output);
  EXPECT_EQ(json({"prune", "--older-than", "1d"})["trials"], 0);
  EXPECT_TRUE(eventually([&] { return json({"prune", "--older-than", "1s"})["trials"] == 1; }));
  EXPECT_EQ(json({"export", "1"})["trials"].size(), 1U);
  EXPECT_EQ(Json::parse(best().output)["best"], before["best"]);
  EXPECT_THAT(tunectl({"resume", "1"}).errors, HasSubstr("no longer has its trials"));
}

TEST_F(Operation, ABackupTakenDuringAJobServesLikeTheOriginal) {
  tuneTwice();
  submit(1);
  worker.take(kPrepare);
  const Json before = json({"export", "1"});
  std::filesystem::create_directory(scratch.path("home"));
  json({"backup", "-o", "home/tunectl.db"});
  EXPECT_EQ(std::filesystem::status(scratch.path("home/tunectl.db")).permissions(),
            std::filesystem::perms::owner_read | std::filesystem::perms::owner_write);
  environment["TUNECTL_SERVER"] = "";
  EXPECT_EQ(json({"export", "1"}), before);
  EXPECT_EQ(json({"cancel", "2"})["state"], "cancelled");
}

TEST_F(Operation, ASecondServerCannotReachTheDatabaseThroughALink) {
  std::filesystem::create_symlink("shared.db", scratch.path("link.db"));
  const ProgramResult second = finish(
      *start("tune-server", {"--listen", "unix:" + scratch.path("other"), "--db", "link.db"}));
  EXPECT_EQ(second.status.code, 1);
  EXPECT_THAT(second.errors, HasSubstr("another server"));
}

TEST_F(Operation, ABudgetPastTheLimitIsRefused) {
  const ProgramResult refused = tunectl({"submit", "matmul.c", "--budget", "8d"});
  EXPECT_EQ(refused.status.code, 2);
  EXPECT_THAT(refused.errors, HasSubstr("at most 168h"));
}

}  // namespace
}  // namespace tunectl
