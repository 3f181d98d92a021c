// What one user of a shared server can learn of another's jobs, and do to them.

#include <google/protobuf/stubs/strutil.h>
#include <google/protobuf/text_format.h>

#include <regex>
#include <set>

#include "tests/service/lab.h"

namespace tunectl {
namespace {

using grpc::StatusCode;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

template <typename Message>
std::string bytesOf(const std::string& text) {
  Message message;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message)) << text;
  return message.SerializeAsString();
}

class Privacy : public Lab {
 protected:
  Privacy() {
    std::filesystem::create_directory(scratch.path("secret_folder"));
    scratch.write(kAdasFile, "int secret_before;\n" + kMatmul + "int secret_after;\n");
  }

  Json submitAs(const std::string& token, Words more) const {
    more.insert(more.begin(), "submit");
    more.insert(more.end(),
                {"--detach", "--budget", "1h", "--trials", "1", "--machine", "scripted"});
    return jsonAs(token, more);
  }

  /// The original takes one second.
  void finishAt(double seconds) {
    worker.perform(kPrepare, 1);
    worker.perform(kTrial, seconds);
    worker.perform(kConfirm, seconds);
  }

  void tuneAdas(double seconds = 0.5) {
    submitAs(ada, {kAdasFile, "-D", "secret_macro=31337", "-I", "secret_folder"});
    finishAt(seconds);
  }

  Json bestAs(const std::string& token) const {
    return jsonAs(token, {"best", "matmul.c", "--machine", "scripted"});
  }

  std::vector<int> jobsOf(const std::string& token) const {
    std::vector<int> numbers;
    const Json listed = jsonAs(token, {"jobs"});
    for (const Json& job : listed["jobs"]) numbers.push_back(job["job_id"]);
    return numbers;
  }

  static constexpr const char* kAdasFile = "secret_folder/secret.c";
  std::string admin = scratch.path("admin.token");
  std::string ada = addToken("ada_lovelace", "submit");
  std::string bo = addToken("bo", "submit");
  ScriptedWorker worker{with(scratch.path("worker.token")), "node"};
};

/// What a call does with another user's job.
enum class Effect {
  None,
  Shows,
  Changes,
  ShowsLoad,  ///< That workers are busy, which anyone may know.
};

struct Row {
  std::string call;  ///< A method, or a route as `/api` lists it.
  std::set<std::string> roles;
  Effect effect = Effect::None;
  std::string request;  ///< A message, or a query.
};

/// Job 1 is done, and job 2 is running.
std::vector<Row> everyCall(const std::string& meaning) {
  using enum Effect;
  const std::set<std::string> readers = {"read", "submit", "admin"};
  const std::set<std::string> submitters = {"submit", "admin"};
  const std::set<std::string> workers = {"worker", "admin"};
  const std::set<std::string> admins = {"admin"};
  const std::string kernel = "meaning: '" + meaning + "' proof: '" + meaning +
                             "' wanted { function: 'matmul' threads: 1 }";
  return {
      {"/", readers},
      {"/api", readers},
      {"/metrics", readers, ShowsLoad},
      {"/api/workers", readers, ShowsLoad},
      {"/api/jobs", readers, Shows},
      {"/api/jobs", readers, Shows, "?search=secret"},
      {"/api/bests", readers, Shows},
      {"/api/jobs/N", readers, Shows},
      {"/api/jobs/N/trials", readers, Shows},
      {"/api/jobs/N/original", readers, Shows},
      {"/api/jobs/N/best", readers, Shows},
      {"/api/jobs/N/trials/K", readers, Shows},
      {"/api/jobs/N/trials/K/code", readers, Shows},
      {"/api/jobs/N/trials/K/space", readers, Shows},
      {"Attach", readers},
      {"GetRoof", readers},
      {"GetDashboard", readers},
      {"ListWorkers", readers, ShowsLoad},
      {"GetJob", readers, Shows, bytesOf<v1::GetJobRequest>("id: 1")},
      {"GetJob", readers, Shows, bytesOf<v1::GetJobRequest>("id: 2")},
      {"ListJobs", readers, Shows, bytesOf<v1::ListJobsRequest>("limit: 9")},
      {"ListJobs", readers, Shows, bytesOf<v1::ListJobsRequest>("search: 'ada' only_bests: true")},
      {"ListTrials", readers, Shows, bytesOf<v1::ListTrialsRequest>("job_id: 1")},
      {"ListResults", readers, Shows, bytesOf<v1::ListResultsRequest>(kernel)},
      {"GetCode", readers, Shows, bytesOf<v1::GetCodeRequest>("job_id: 1 with_spec: true")},
      {"Submit", submitters},
      {"ListGrants", submitters},
      {"Share", submitters, Changes, bytesOf<v1::ShareRequest>("grant { job_id: 1 reader: 'bo' }")},
      {"StopJob", submitters, Changes, bytesOf<v1::StopJobRequest>("id: 2")},
      {"ForgetJob", submitters, Changes, bytesOf<v1::ForgetJobRequest>("id: 1")},
      {"ResumeJob", submitters, Changes, bytesOf<v1::ResumeJobRequest>("id: 1 budget_seconds: 9")},
      {"AddToken", admins},
      {"RevokeToken", admins},
      {"ListTokens", admins},
      {"Backup", admins},
      {"Prune", admins},
      {"Import", admins},
      {"Join", workers},
      {"Report", workers},
      {"Update", workers},
  };
}

/// From their names to their paths.
std::map<std::string, std::string> everyMethod() {
  std::map<std::string, std::string> paths;
  const google::protobuf::FileDescriptor& file = *v1::Job::descriptor()->file();
  for (int s = 0; s < file.service_count(); ++s) {
    for (int m = 0; m < file.service(s)->method_count(); ++m) {
      const std::string name = file.service(s)->method(m)->name();
      paths[name] = "/" + file.service(s)->full_name() + "/" + name;
    }
  }
  return paths;
}

class EveryCall : public Privacy {
 protected:
  Answer ask(const std::string& token, const Row& row) {
    if (!row.call.starts_with('/')) {
      const double seconds = row.call == "Join" ? 2 : kTestPatienceSeconds;  // It never ends.
      return callAny(with(token), everyMethod().at(row.call), row.request, seconds);
    }
    const std::map<int, StatusCode> codes = {{200, StatusCode::OK},
                                             {401, StatusCode::UNAUTHENTICATED},
                                             {403, StatusCode::PERMISSION_DENIED},
                                             {404, StatusCode::INVALID_ARGUMENT}};
    const httplib::Response response =
        get(token, std::regex_replace(row.call, std::regex("[NK]"), "1") + row.request);
    return {codes.at(response.status), response.body};
  }

  std::string meaningOfJob(int id) const {
    const std::string request = bytesOf<v1::GetJobRequest>("id: " + std::to_string(id));
    v1::Job job;
    job.ParseFromString(callAny(with(admin), everyMethod().at("GetJob"), request).bytes);
    return job.key().meaning();
  }
};

TEST_F(EveryCall, IsCrossedWithEveryRoleAndWithAnotherUsersJob) {
  std::set<std::string> served = Json::parse(get(admin, "/api").body)["routes"];
  for (const auto& [name, path] : everyMethod()) served.insert(name);
  std::set<std::string> listed;
  for (const Row& row : everyCall("")) listed.insert(row.call);
  ASSERT_EQ(listed, served);

  const std::map<std::string, std::string> strangers = {
      {"read", addToken("a_reader", "read")},
      {"submit", addToken("a_submitter", "submit")},
      {"worker", addToken("a_worker", "worker")}};
  const std::string colleague = addToken("colleague", "submit");
  std::map<std::string, std::vector<Answer>> whileEmpty;
  for (const std::string& token : {strangers.at("read"), strangers.at("submit"), colleague}) {
    for (const Row& row : everyCall("")) whileEmpty[token].push_back(ask(token, row));
  }

  tuneAdas();
  submitAs(ada, {kAdasFile, "--size", "n=64"});
  worker.take(kPrepare);
  const std::string grant = bytesOf<v1::ShareRequest>("grant { reader: 'colleague' }");
  ASSERT_EQ(callAny(with(ada), everyMethod().at("Share"), grant).code, StatusCode::OK);

  const std::string unknown = scratch.write("unknown", "tunectl_0123");
  const std::vector<Row> rows = everyCall(meaningOfJob(1));
  for (size_t k = 0; k < rows.size(); ++k) {
    const Row& row = rows[k];
    SCOPED_TRACE(row.call);
    EXPECT_EQ(ask(noToken, row).code, StatusCode::UNAUTHENTICATED);
    EXPECT_EQ(ask(unknown, row).code, StatusCode::UNAUTHENTICATED);
    for (const auto& [role, token] : strangers) {
      SCOPED_TRACE(role);
      const Answer answer = ask(token, row);
      EXPECT_EQ(answer.code == StatusCode::PERMISSION_DENIED, !row.roles.contains(role));
      if (role == "worker") continue;
      // A stranger cannot tell the server from one on which Ada never worked.
      EXPECT_EQ(answer.code, whileEmpty[token][k].code);
      if (row.effect == Effect::ShowsLoad) {
        EXPECT_THAT(answer.bytes, Not(testing::ContainsRegex("secret|lovelace|matmul")));
      } else {
        EXPECT_EQ(answer.bytes, whileEmpty[token][k].bytes);
      }
    }
    if (row.effect == Effect::Shows) {
      for (const std::string& token : {ada, colleague, admin}) {
        const Answer answer = ask(token, row);
        EXPECT_EQ(answer.code, StatusCode::OK) << token;
        EXPECT_NE(answer.bytes, whileEmpty[colleague][k].bytes) << token;
      }
    } else if (row.effect == Effect::Changes) {
      EXPECT_EQ(ask(colleague, row).code, StatusCode::PERMISSION_DENIED);
      EXPECT_EQ(ask(admin, row).code, StatusCode::OK);
    } else {  // An empty request is often bad input.
      EXPECT_THAT(ask(admin, row).code, testing::AnyOf(StatusCode::OK, StatusCode::INVALID_ARGUMENT,
                                                       StatusCode::DEADLINE_EXCEEDED));
    }
  }
}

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

}  // namespace
}  // namespace tunectl
