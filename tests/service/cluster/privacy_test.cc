// What one user of a shared server can learn of another's jobs, and do to them.

#include <google/protobuf/stubs/strutil.h>
#include <google/protobuf/text_format.h>

#include <regex>
#include <set>

#include "tests/service/cluster/privacy.h"

namespace tunectl {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

TEST_F(Privacy, WorkersAndMetricsShowTheLoadAndNotWhoseItIs) {
  submitAs(ada, {kAdasFile});
  worker.take(kPrepare);
  for (const auto& [token, job] : {std::pair(ada, Json(1)), {bo, Json()}}) {
    for (Json list : {jsonAs(token, {"workers"}), Json::parse(get(token, "/api/workers").body)}) {
      EXPECT_EQ(list["workers"][0]["job_id"], job);
      EXPECT_EQ(list["workers"][0]["busy"], true);
    }
  }
  EXPECT_THAT(get(bo, "/metrics").body,
              AllOf(HasSubstr("tunectl_busy_workers{class=\"scripted\"} 1\n"),
                    HasSubstr("tunectl_jobs{state=\"running\"} 0\n"), Not(HasSubstr("_total"))));
  EXPECT_THAT(get(ada, "/metrics").body, HasSubstr("tunectl_jobs{state=\"running\"} 1\n"));
  EXPECT_THAT(get(admin, "/metrics").body, HasSubstr("tunectl_lost_leases_total 0\n"));
}

TEST_F(Privacy, ATicketSeesWhatItsTokenDoes) {
  submitAs(ada, {kAdasFile});
  for (const auto& [token, status] : {std::pair(ada, 200), {bo, 404}}) {
    const std::string url = jsonAs(token, {"dashboard"})["url"];
    EXPECT_EQ(get(noToken, "/api/jobs/1" + url.substr(url.find('?'))).status, status);
  }
}

TEST_F(Privacy, AJobIsTunedWithoutAnotherUsersResults) {
  submitAs(ada, {kAdasFile, "--strategy", "random"});
  finishAt(0.001);
  submitAs(bo, {"matmul.c"});
  finishAt(0.5);
  Json bos = jsonAs(bo, {"show", "2"});
  EXPECT_NE(bos["best"]["recipe"], json({"show", "1"})["best"]["recipe"]) << "it is not tried";
  EXPECT_EQ(bos["best_job_id"], 2);
  EXPECT_EQ(bestAs(bo)["job_id"], 2);
  jsonAs(ada, {"forget", "1"});
  EXPECT_EQ(bestAs(bo)["job_id"], 2);
}

TEST_F(Privacy, RevokingAUserEndsTheirJobsAlone) {
  for (const std::string& token : {ada, ada, bo}) submitAs(token, {"matmul.c"});
  worker.take(kPrepare);
  json({"tokens", "revoke", "ada_lovelace"});
  EXPECT_EQ(json({"show", "1"})["state"], "cancelled");
  EXPECT_EQ(json({"show", "2"})["state"], "cancelled");
  EXPECT_EQ(json({"show", "3"})["state"], "queued");
}

TEST_F(Privacy, AnImportedJobIsItsImporters) {
  tuneAdas();
  jsonAs(ada, {"export", "--results", "-o", "results.json"});
  EXPECT_EQ(json({"import", "results.json"})["results"][0]["job_id"], 2);
  EXPECT_THAT(jobsOf(ada), ElementsAre(1));
}

// LATER
TEST_F(Privacy, ABorrowedResultCarriesNothingOfItsOwner) {
  tuneAdas();
  const std::string build = addToken("build", "read");
  const Json borrowed = bestAs(build);
  EXPECT_EQ(borrowed["speedup"], 2);
  EXPECT_EQ(borrowed["job_id"], 0);
  EXPECT_THAT(borrowed["code"].get<std::string>(), HasSubstr("tunectl begin: matmul"));
  const ProgramResult miss = as(build, {"best", "matmul.c", "--size", "n=7"});
  EXPECT_THAT(miss.errors, HasSubstr("another user's job: n=256"));
  const Json dispatched = jsonAs(build, {"best", "matmul.c", "--dispatch"});
  jsonAs(build, {"lock", "matmul.c", "--machine", "scripted"});
  for (const std::string& text :
       {borrowed.dump(), miss.errors, dispatched.dump(), readFile(scratch.path("tunectl.lock"))}) {
    EXPECT_THAT(text, Not(testing::ContainsRegex("secret|=31337|lovelace|\"node\"")));
  }
  EXPECT_EQ(tunectl({"best", "matmul.c", "--frozen"}).output, borrowed["code"].get<std::string>());
}

TEST_F(Privacy, AResultForOtherOptionsIsNotEvenListed) {
  submitAs(ada, {kAdasFile, "--cold"});
  finishAt(0.5);
  EXPECT_THAT(as(bo, {"best", "matmul.c", "--machine", "scripted"}).errors,
              HasSubstr("none is stored"));
}

TEST_F(Privacy, SpoiledTimingReplacesNoOneElsesResult) {
  tuneAdas(0.5);
  const std::string build = addToken("build", "read");
  for (const std::string space : {"all", "xfor"}) {
    submitAs(bo, {"matmul.c", "--space", space});
    finishAt(1e-6);
  }
  EXPECT_EQ(bestAs(ada)["speedup"], 2);
  EXPECT_EQ(bestAs(build)["speedup"], 2) << "the first to tune it serves others";
  EXPECT_EQ(bestAs(bo)["speedup"], 1e6);

  submitAs(bo, {"matmul.c", "--size", "n=64"});
  finishAt(1e-6);
  EXPECT_EQ(jsonAs(ada, {"best", "matmul.c", "--machine", "scripted", "--nearest", "--size",
                         "n=64"})["job_id"],
            1);
}

TEST_F(Privacy, AGrantShowsOneJobUntilItIsWithdrawn) {
  tuneAdas(0.1);
  tuneAdas(0.5);
  ASSERT_EQ(json({"show", "2"})["best_job_id"], 1);
  EXPECT_EQ(jsonAs(ada, {"share", "bo", "2"})["grants"], Json({{{"job_id", 2}, {"user", "bo"}}}));
  EXPECT_THAT(jobsOf(bo), ElementsAre(2));
  EXPECT_EQ(jsonAs(bo, {"show", "2"})["best_job_id"], 2) << "it may not know of job 1";
  EXPECT_THAT(as(bo, {"forget", "2"}).errors, HasSubstr("job 2 is not yours"));
  EXPECT_THAT(jsonAs(bo, {"share"})["grants"], IsEmpty());

  jsonAs(ada, {"share", "bo", "2", "--withdraw"});
  EXPECT_THAT(jobsOf(bo), IsEmpty());
  EXPECT_THAT(as(ada, {"share", "bo", "2", "--withdraw"}).errors, HasSubstr("no such grant"));
  EXPECT_THAT(as(ada, {"share", "nobody", "2"}).errors, HasSubstr("no user named \"nobody\""));
  EXPECT_THAT(as(ada, {"share", "bo"}).errors, HasSubstr("say which jobs"));
}

TEST_F(Privacy, AGrantOfAllJobsCoversLaterOnesAndEndsAsAWhole) {
  submitAs(ada, {kAdasFile});
  jsonAs(ada, {"share", "bo", "1"});
  jsonAs(ada, {"share", "bo", "--all"});
  submitAs(ada, {kAdasFile});
  submitAs(admin, {"matmul.c"});
  EXPECT_THAT(jobsOf(bo), ElementsAre(2, 1));
  EXPECT_THAT(as(ada, {"share", "bo", "1", "--withdraw"}).errors, HasSubstr("would still see"));
  jsonAs(ada, {"share", "bo", "--all", "--withdraw"});
  EXPECT_THAT(jobsOf(bo), IsEmpty());
}

TEST_F(Privacy, ANameThatIsGivenAgainIsANewUsersUnlessItInherits) {
  submitAs(ada, {kAdasFile});
  submitAs(bo, {"matmul.c"});
  jsonAs(bo, {"share", "ada_lovelace", "--all"});
  const auto replace = [&](Words flags) {
    json({"tokens", "revoke", "ada_lovelace"});
    flags.insert(flags.begin(), {"tokens", "add", "ada_lovelace", "--role", "submit"});
    const ProgramResult added = tunectl(flags);
    writeFileAtomically(ada, added.output);
    return added.errors;
  };
  EXPECT_THAT(replace({"--inherit"}), Not(HasSubstr("warning")));
  EXPECT_THAT(jobsOf(ada), ElementsAre(1)) << "what was granted ended with the token";
  EXPECT_THAT(replace({}), HasSubstr("is a new user, and does not get the 1 job"));
  EXPECT_THAT(jobsOf(ada), IsEmpty());
  replace({"--inherit"});
  EXPECT_THAT(jobsOf(ada), IsEmpty()) << "only from the last who had the name";
}

TEST_F(Privacy, NamesCannotCommandAnAdminsTerminal) {
  const std::string name =
      "\033]0;owned\a\xc2\x9b"
      "2J\r\n7  done.c";
  scratch.write(name, kMatmul);
  submitAs(ada, {name});
  finishAt(0.5);
  for (const Words& command : {Words{"jobs"},
                               {"show", "1"},
                               {"watch", "1"},
                               {"jobs", "--json"},
                               {"export", "1", "--json"}}) {
    const ProgramResult result = tunectl(command);
    EXPECT_THAT(result.output, HasSubstr("\\u001b]0;owned"));
    EXPECT_EQ((result.output + result.errors).find_first_of("\033\a\x9b"), std::string::npos);
  }
  EXPECT_EQ(std::ranges::count(tunectl({"jobs"}).output, '\n'), 2);
  EXPECT_EQ(json({"show", "1"})["file"], name);
}

TEST_F(Privacy, AReportHoldsTheFunctionAndNotItsFile) {
  tuneAdas();
  scratch.write("loops.c", R"(int secret_before; void twice(int n, double a[n], double b[n]) {
  int i0, i1;
  xfor (i0 = 0, i1 = 0; i0 < n, i1 < n; i0++, i1++; 1, 1; 0, 0) {
    0: a[i0] *= 2;
    1: b[i1] += a[i1];
  }
} int secret_after;
)");
  submitAs(ada, {"loops.c", "--size", "n=4096"});
  finishAt(0.5);
  for (const auto& [job, start] : {std::pair("1", "void matmul("), {"2", "void twice("}}) {
    jsonAs(ada, {"report", job, "-o", "report.html"});
    const std::string page = readFile(scratch.path("report.html"));
    const size_t at = page.find("{\"job\":");
    Json report = Json::parse(page.substr(at, page.find("</script>", at) - at));
    const auto decoded = [](const Json& attempt) {
      std::string text;
      google::protobuf::Base64Unescape(attempt.at("value").get<std::string>(), &text);
      return text;
    };
    EXPECT_THAT(decoded(report["original"]),
                AllOf(testing::StartsWith(start), testing::EndsWith("}\n")));
    EXPECT_THAT(decoded(report["best"]), AllOf(HasSubstr(start), HasSubstr("tunectl begin")));
    for (const Json& part : {report["original"], report["best"], report["files"]["1"]})
      EXPECT_THAT(decoded(part), Not(testing::ContainsRegex("secret_(before|after)")));
  }
}

using ReleasedLab = Site;

TEST_F(ReleasedLab, EachJobStaysItsSubmitters) {
  std::filesystem::copy(TUNECTL_SOURCE_DIR "/tests/released/1/shared.db", scratch.path());
  const Words reissue = {"--listen", "127.0.0.1:0", "--db", "shared.db",
                         "--setup",  "--reissue",   "admin"};
  ASSERT_TRUE(finish(*start("tune-server", reissue)).status.succeeded());
  const std::unique_ptr<Process> server = startServer("127.0.0.1:0");
  const auto useNew = [&](Words words) {
    words.insert(words.begin(), {"tokens", "add"});
    environment["TUNECTL_TOKEN_FILE"] =
        scratch.write(words[2] + ".key", json(words)["token"].get<std::string>());
  };
  useNew({"root", "--role", "admin"});
  json({"tokens", "revoke", "admin"});
  EXPECT_EQ(json({"show", "5"})["state"], "cancelled");

  useNew({"admin", "--role", "submit", "--inherit"});
  EXPECT_EQ(json({"jobs"})["jobs"].size(), 5U);
  environment["TUNECTL_TOKEN_FILE"] = scratch.path("root.key");
  useNew({"bo", "--role", "submit"});
  EXPECT_THAT(json({"jobs"})["jobs"], IsEmpty());
}

TEST_F(Privacy, ACapturedCallReachesOnlyTheWorkerThatPreparesItsJob) {
  tuneAdas(0.2);
  v1::Job job;
  v1::StoredCode stored;
  job.ParseFromString(
      callAny(with(ada), everyMethod().at("GetJob"), bytesOf<v1::GetJobRequest>("id: 1")).bytes);
  stored.ParseFromString(callAny(with(ada), everyMethod().at("GetCode"),
                                 bytesOf<v1::GetCodeRequest>("job_id: 1 with_spec: true"))
                             .bytes);
  const std::string data = "the numbers of Ada's program";
  v1::SubmitPart part;
  *part.mutable_request()->mutable_spec() = stored.spec();
  *part.mutable_request()->mutable_options() = job.options();
  part.mutable_request()->set_meaning(job.key().meaning());
  part.set_captured_bytes(std::ssize(data));
  EXPECT_THAT(
      callAny(with(ada), everyMethod().at("SubmitCaptured"), part.SerializeAsString()).bytes,
      HasSubstr("did not come whole"));

  const auto stub = v1::Tuner::NewStub(openChannel(with(ada)));
  grpc::ClientContext context;
  const auto parts = stub->SubmitCaptured(&context, &job);
  parts->Write(part);
  part.set_captured(data);
  parts->WriteLast(part, {});
  ASSERT_TRUE(parts->Finish().ok());

  const auto fetch = [&](uint64_t lease) {
    return callAny(with(scratch.path("worker.token")), everyMethod().at("GetCaptured"),
                   bytesOf<v1::GetCapturedRequest>("lease: " + std::to_string(lease)))
        .bytes;
  };
  const v1::Task preparation = worker.take(kPrepare);
  EXPECT_THAT(fetch(preparation.lease()), HasSubstr(data));
  EXPECT_THAT(fetch(preparation.lease() + 1), Not(HasSubstr(data)));
  worker.report(preparation, 1);
  EXPECT_THAT(fetch(preparation.lease()), Not(HasSubstr(data)));
  worker.perform(kTrial, 0.5);
  worker.perform(kConfirm, 0.5);

  const Json done = jsonAs(ada, {"show", "2"});
  EXPECT_EQ(done["captured"], true);
  EXPECT_EQ(done["best_job_id"], 2) << "a time on seeded data says nothing of it";
  EXPECT_FALSE(as(bo, {"best", "matmul.c", "--machine", "scripted"}).status.succeeded());
  json({"backup", "-o", "copy.db"});
  EXPECT_THAT(readFile(scratch.path("copy.db")), Not(HasSubstr(data)));

  EXPECT_THAT(
      jsonAs(ada, {"resume", "2", "--budget", "1h", "--trials", "1", "--detach"})["why_seeded"]
          .dump(),
      HasSubstr("gone once its job ends"));
  EXPECT_FALSE(worker.perform(kPrepare, 1).has_captured());
  worker.perform(kTrial, 2);
  worker.perform(kConfirm, 0.5);
  const Json resumed = jsonAs(ada, {"show", "2"});
  EXPECT_EQ(resumed["state"], "done");
  EXPECT_FALSE(resumed.contains("captured"));
  EXPECT_FALSE(as(bo, {"best", "matmul.c", "--machine", "scripted"}).status.succeeded())
      << "its search began on Ada's data";
}

}  // namespace
}  // namespace tunectl
