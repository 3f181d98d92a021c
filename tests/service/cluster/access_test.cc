// Who may do what, over TCP.

#include <list>
#include <set>

#include "tests/service/cluster/lab.h"

namespace tunectl {
namespace {

using testing::HasSubstr;
using testing::Not;

using Access = Lab;

TEST_F(Access, UsersGetFairSharesHoweverManyJobsTheyQueue) {
  const std::string ada = addToken("ada", "submit");
  const std::string bo = addToken("bo", "submit");
  for (const std::string& token : {ada, ada, ada, ada, bo, bo})
    as(token, {"submit", "matmul.c", "--detach"});
  std::list<ScriptedWorker> workers;
  std::multiset<std::string> served;
  for (const std::string node : {"a", "b", "c", "d"}) {
    const v1::Task task =
        workers.emplace_back(with(scratch.path("worker.token")), node).take(kPrepare);
    served.insert(json({"show", std::to_string(task.job_id())})["submitter"].get<std::string>());
  }
  EXPECT_THAT(served, testing::ElementsAre("ada", "ada", "bo", "bo"));
}

TEST_F(Access, ATokenIsStoredHashedAndEndsWhenRevoked) {
  const std::string secret = json({"tokens", "add", "ada", "--role", "read"})["token"];
  const std::string saved = scratch.write("saved by an editor", "\xEF\xBB\xBF" + secret + "\r\n");
  EXPECT_TRUE(as(saved, {"jobs"}).status.succeeded());
  json({"backup", "-o", "copy.db"});
  EXPECT_THAT(readFile(scratch.path("copy.db")), HasSubstr("ada"));
  EXPECT_THAT(readFile(scratch.path("copy.db")), Not(HasSubstr(secret.substr(8))));
  EXPECT_THAT(tunectl({"tokens"}).output, testing::ContainsRegex("ada +read"));

  const auto worker = startWorker("node");
  ASSERT_TRUE(awaitWorkers(1));
  json({"tokens", "revoke", "ada"});
  json({"tokens", "revoke", "worker"});
  EXPECT_THAT(as(saved, {"jobs"}).errors, HasSubstr("it was revoked"));
  EXPECT_THAT(finish(*worker).errors, HasSubstr("the server turned this worker away"));
}

TEST_F(Access, TcpNeedsTlsAndACertificateThatIsTrusted) {
  const ProgramResult bare =
      finish(*start("tune-server", {"--listen", "127.0.0.1:0", "--db", "other/db"}));
  EXPECT_EQ(bare.status.code, 2);
  EXPECT_THAT(bare.errors, HasSubstr("--setup"));

  environment["TUNECTL_CA"] = "";
  EXPECT_THAT(tunectl({"jobs"}).errors, HasSubstr("its certificate is not trusted"));
}

TEST_F(Access, SettingUpAgainReplacesOnlyWhatItIsToldTo) {
  const auto setUp = [&](Words more) {
    more.insert(more.end(), {"--setup", "--listen", "127.0.0.1:0", "--db", "new/folder/db"});
    return finish(*start("tune-server", more));
  };
  EXPECT_THAT(setUp({}).output, HasSubstr("folder/worker.token\n"));
  std::filesystem::remove(scratch.path("new/folder/worker.token"));
  EXPECT_THAT(setUp({}).output, Not(HasSubstr("Made")));
  EXPECT_THAT(setUp({"--reissue", "worker"}).output,
              testing::ContainsRegex("Made .*/worker.token"));
  EXPECT_THAT(setUp({"--host", "tune.test"}).errors, HasSubstr("does not name the host tune.test"));
  EXPECT_TRUE(setUp({"--host", "tune.test", "--reissue", "certificate"}).status.succeeded());
}

TEST_F(Access, APortInUseIsNamedInOneLine) {
  EXPECT_THAT(
      finish(*start("tune-server", {"--listen", serverAddress(), "--db", "other.db"})).errors,
      testing::MatchesRegex("[^\n]*cannot listen on [0-9.:]*: Address already in use\n"));
}

TEST_F(Access, HealthAndReflectionNeedNoToken) {
  EXPECT_EQ(callAny(with(noToken), "/grpc.health.v1.Health/Check").bytes, "\x08\x01") << "SERVING";
  const std::string listServices("\x3a\x00", 2);
  EXPECT_THAT(
      callAny(with(noToken), "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",
              listServices)
          .bytes,
      HasSubstr("tunectl.v1.Tuner"));
}

}  // namespace
}  // namespace tunectl
