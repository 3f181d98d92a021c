// Every call of the service, crossed with every role.

#include <google/protobuf/stubs/strutil.h>
#include <google/protobuf/text_format.h>

#include <regex>
#include <set>

#include "tests/service/cluster/privacy.h"

namespace tunectl {
namespace {

using grpc::StatusCode;
using testing::Not;

/// What a call does with another user's job.
enum class Effect {
  None,
  Shows,
  Changes,
  ShowsOwn,   ///< To its owner and admins, whatever is shared.
  ShowsLoad,  ///< That workers are busy, which anyone may know.
};

struct Row {
  std::string call;  ///< A method, or a route as `/api` lists it.
  std::set<std::string> roles;
  Effect effect = Effect::None;
  std::string request;  ///< A message, or a query.
};

/// Job 1 is done, job 2 is running, and program 1 has failed.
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
      {"/api/programs", readers, ShowsOwn},
      {"/api/programs", readers, ShowsOwn, "?search=lovelace"},
      {"/api/programs/N", readers, ShowsOwn},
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
      {"SubmitCaptured", submitters},
      {"ListGrants", submitters},
      {"SaveProgram", submitters, None, bytesOf<v1::ProgramRecord>("id: 1 session: 'any'")},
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
      {"GetCaptured", workers},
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
  as(ada, {"optimize", "--build", "false", "--run", "true"});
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
    if (row.effect == Effect::Shows || row.effect == Effect::ShowsOwn) {
      for (const std::string& token : {ada, colleague, admin}) {
        const Answer answer = ask(token, row);
        const bool sees = row.effect == Effect::Shows || token != colleague;
        EXPECT_EQ(answer.code, sees ? StatusCode::OK : whileEmpty[colleague][k].code) << token;
        EXPECT_EQ(answer.bytes != whileEmpty[colleague][k].bytes, sees) << token;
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

}  // namespace
}  // namespace tunectl
