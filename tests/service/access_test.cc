// Who may do what, over TCP.

#include <grpcpp/generic/generic_stub.h>
#include <httplib.h>

#include <list>
#include <set>

#include "tests/service/scripted_worker.h"

namespace tunectl {
namespace {

using grpc::StatusCode;
using testing::HasSubstr;
using testing::Not;

struct Answer {
  StatusCode code;
  std::string bytes;
};

/// Calls a method of any kind with one message, and reads at most one.
Answer callAny(const Endpoint& endpoint, const std::string& method, const std::string& request = "",
               double seconds = kTestPatienceSeconds) {
  grpc::GenericStub stub(openChannel(endpoint));
  grpc::ClientContext context;
  context.set_deadline(callDeadline(seconds));
  grpc::CompletionQueue queue;
  const auto done = [&] {
    void* tag = nullptr;
    bool ok = false;
    return queue.Next(&tag, &ok) && ok;
  };
  const auto call = stub.PrepareCall(&context, method, &queue);
  call->StartCall(&queue);
  const grpc::Slice message(request);
  grpc::ByteBuffer reply;
  if (done()) {
    call->WriteLast(grpc::ByteBuffer(&message, 1), {}, &queue);
    done();
    call->Read(&reply, &queue);
    done();
  }
  grpc::Status status;
  call->Finish(&status, &queue);
  done();
  grpc::Slice bytes;
  if (!reply.DumpToSingleSlice(&bytes).ok()) return {status.error_code()};
  return {status.error_code(), {bytes.begin(), bytes.end()}};
}

class Access : public Site {
 protected:
  /// Returns the file that holds it.
  std::string addToken(const std::string& name, const std::string& role) const {
    return scratch.write(name + ".key", tunectl({"tokens", "add", name, "--role", role}).output);
  }

  Endpoint with(const std::string& tokenFile) const {
    return {serverAddress(), scratch.path("server.crt"), tokenFile};
  }

  ProgramResult as(const std::string& tokenFile, Words arguments) const {
    arguments.insert(arguments.end(), {"--token-file", tokenFile});
    return tunectl(arguments);
  }

  std::unique_ptr<Process> server = startServer("127.0.0.1:0", {"--http", "127.0.0.1:0"});
  std::string noToken = scratch.write("empty", "");
};

TEST_F(Access, EveryCallIsRefusedWithNoTokenAndWithEachWrongRole) {
  const Words readers = {"read", "submit", "admin"};
  const Words submitters = {"submit", "admin"};
  const Words workers = {"worker", "admin"};
  const Words admins = {"admin"};
  const std::map<std::string, Words> rolesByMethod = {
      {"Attach", readers},       {"GetJob", readers},      {"ListJobs", readers},
      {"ListTrials", readers},   {"ListResults", readers}, {"GetCode", readers},
      {"ListWorkers", readers},  {"GetRoof", readers},     {"GetDashboard", readers},
      {"Submit", submitters},    {"StopJob", submitters},  {"ResumeJob", submitters},
      {"ForgetJob", submitters}, {"AddToken", admins},     {"RevokeToken", admins},
      {"ListTokens", admins},    {"Backup", admins},       {"Prune", admins},
      {"Import", admins},        {"Join", workers},        {"Report", workers},
      {"Update", workers}};
  std::map<std::string, std::string> files;
  for (const std::string role : {"read", "submit", "worker", "admin"})
    files[role] = addToken("a_" + role, role);
  const std::string unknown = scratch.write("unknown", "tunectl_0123");

  size_t methods = 0;
  const google::protobuf::FileDescriptor& file = *v1::Job::descriptor()->file();
  for (int s = 0; s < file.service_count(); ++s) {
    for (int m = 0; m < file.service(s)->method_count(); ++m, ++methods) {
      const std::string name = file.service(s)->method(m)->name();
      const std::string path = "/" + file.service(s)->full_name() + "/" + name;
      SCOPED_TRACE(path);
      EXPECT_EQ(callAny(with(noToken), path).code, StatusCode::UNAUTHENTICATED);
      EXPECT_EQ(callAny(with(unknown), path).code, StatusCode::UNAUTHENTICATED);
      for (const auto& [role, token] : files) {
        if (std::ranges::count(rolesByMethod.at(name), role) == 0) {
          EXPECT_EQ(callAny(with(token), path).code, StatusCode::PERMISSION_DENIED) << role;
        } else {  // An empty request is often bad input, and a worker's stream does not end.
          EXPECT_THAT(callAny(with(token), path, "", 1).code,
                      testing::AnyOf(StatusCode::OK, StatusCode::INVALID_ARGUMENT,
                                     StatusCode::DEADLINE_EXCEEDED))
              << role;
        }
      }
    }
  }
  EXPECT_EQ(methods, rolesByMethod.size());
}

TEST_F(Access, OnlyItsOwnerOrAnAdminChangesAJob) {
  const std::string ada = addToken("ada", "submit");
  const std::string bo = addToken("bo", "submit");
  for (int job = 0; job < 2; ++job) as(ada, {"submit", "matmul.c", "--detach"});
  EXPECT_EQ(json({"show", "1"})["submitter"], "ada");
  for (const std::string command : {"cancel", "resume", "forget"}) {
    const ProgramResult refused = as(bo, {command, "1"});
    EXPECT_EQ(refused.status.code, 2) << command;
    EXPECT_THAT(refused.errors, HasSubstr("job 1 is not yours")) << command;
  }
  EXPECT_EQ(json({"show", "1"})["state"], "queued");
  EXPECT_TRUE(as(ada, {"cancel", "1"}).status.succeeded());
  EXPECT_EQ(json({"cancel", "2"})["state"], "cancelled");
}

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

TEST_F(Access, MetricsAreUnderTheSameTokens) {
  const std::string url = json({"dashboard"})["url"];
  httplib::Client web(url.substr(0, url.find("/?")));
  web.set_ca_cert_path(scratch.path("server.crt"));
  const auto metricsFor = [&](const std::string& role) {
    web.set_bearer_token_auth(json({"tokens", "add", role + "_1", "--role", role})["token"]);
    return web.Get("/metrics").value();
  };
  json({"submit", "matmul.c", "--detach"});
  EXPECT_EQ(web.Get("/metrics").value().status, 401);
  EXPECT_EQ(metricsFor("worker").status, 403);
  EXPECT_THAT(metricsFor("read").body, HasSubstr("tunectl_jobs{state=\"queued\"} 1\n"));
}

}  // namespace
}  // namespace tunectl
