#include "server/web/api.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <climits>

#include "dashboard/answers.h"
#include "dashboard/page.h"
#include "meter/machine.h"
#include "proto/records.h"
#include "report/summary.h"
#include "server/programs.h"

namespace tunectl::server {
namespace {

constexpr int64_t kUsualPage = 50;
constexpr int64_t kLargestPage = 200;
constexpr std::chrono::seconds kWaitForEngine{10};
constexpr const char* kJson = "application/json";

/// With no character set, since the bytes are the user's.
Reply fileReply(std::string bytes) { return {"text/plain", std::move(bytes)}; }

std::string textOf(const Query& query, const std::string& name) {
  const auto found = query.parameters.find(name);
  return found == query.parameters.end() ? "" : found->second;
}

int64_t numberOf(const Query& query, const std::string& name, int64_t usual, int64_t least,
                 int64_t most) {
  const std::string text = textOf(query, name);
  if (text.empty()) return usual;
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc() && end == text.data() + text.size() && value >= least && value <= most)
    return value;
  throw BadQuery(fmt::format("'{}' must be a whole number from {} to {}", name, least, most));
}

/// Adds what tells apart files of one name, and versions of one function.
Json identified(Json object, const v1::Job& job, Archive& archive) {
  object["folder"] = archive.folderOf(job);
  object["meaning"] = job.key().meaning();
  return object;
}

/// `find` answers a request with records, which `describe` turns into the list of that name.
Reply pageOf(const std::string& name, const Query& query, const auto& find, const auto& describe) {
  const int limit = static_cast<int>(numberOf(query, "limit", kUsualPage, 1, kLargestPage));
  v1::ListJobsRequest request;
  request.set_limit(limit + 1);  // One more tells whether another page follows.
  request.set_before_id(numberOf(query, "before", 0, 1, INT64_MAX));
  request.set_search(textOf(query, "search"));
  decltype(find(request)) found;
  try {
    found = find(request);
  } catch (const InputError& error) {
    throw BadQuery(error.diagnostic());
  }
  const int count = static_cast<int>(found.size());
  Json list = Json::array();
  for (int i = 0; i < std::min(limit, count); ++i) list.push_back(describe(found[i]));
  return jsonReply({{name, std::move(list)},
                    {"next_before", count > limit ? Json(found[limit - 1].id()) : Json()}});
}

Reply pageOfJobs(const Service& service, const Query& query, bool onlyBests,
                 const std::function<Json(const v1::Job&)>& describe) {
  const auto find = [&](v1::ListJobsRequest request) {
    request.set_only_bests(onlyBests);
    return std::move(*service.scheduler.listJobs(query.caller, request).mutable_jobs());
  };
  return pageOf("jobs", query, find, [&](const v1::Job& job) {
    return identified(describe(job), job, service.archive);
  });
}

}  // namespace

Reply jsonReply(const Json& value) { return {kJson, dashboard::serialise(value)}; }

Reply Api::jobs(const Query& query) {
  return pageOfJobs(service_, query, /*onlyBests=*/false, jobJson);
}

Reply Api::bests(const Query& query) {
  return pageOfJobs(service_, query, /*onlyBests=*/true, [&](const v1::Job& job) {
    Json object = jobJson(job);
    object["best_for"] = Json::array();
    for (const v1::Objective objective : service_.archive.bestFor(job))
      object["best_for"].push_back(nameOf(objective));
    return object;
  });
}

Reply Api::workers(const Query& query) {
  const v1::WorkerList joined = service_.scheduler.listWorkers(query.caller);
  Json list = Json::array();
  for (const v1::WorkerList::Entry& entry : joined.workers())
    list.push_back(dashboard::workerJson(entry));
  Json reply = {{"workers", std::move(list)}};
  if (service_.isPrivate) {
    static const Json own = machineJson(meter::describeMachine());
    reply["own_machine"] = own;
  }
  return jsonReply(reply);
}

Reply Api::programs(const Query& query) {
  const auto find = [&](const v1::ListJobsRequest& request) {
    return listPrograms(service_, query.caller, request);
  };
  return pageOf("programs", query, find, dashboard::briefProgramJson);
}

Reply Api::program(const Query& query) {
  return jsonReply(dashboard::detailedProgramJson(
      visibleProgram(service_, query.caller, std::stoll(query.captures.at(0)))));
}

Reply Api::job(const Query& query) {
  const v1::Job found = jobOf(query);
  return jsonReply(identified(dashboard::detailedJobJson(found), found, service_.archive));
}

/// The archive gives them a page at a time, so that the service goes on in between.
Reply Api::trials(const Query& query) {
  v1::ListTrialsRequest request;
  request.set_job_id(jobOf(query).id());
  request.set_after_number(static_cast<int>(numberOf(query, "after", 0, 0, INT_MAX)));
  std::string list;
  for (v1::TrialList page;
       (page = service_.archive.listTrials(query.caller, request)).trials_size() > 0;) {
    for (const v1::Trial& trial : page.trials()) {
      list += list.empty() ? "" : ",";
      list += dashboard::serialise(dashboard::briefTrialJson(trial));
      request.set_after_number(trial.number());
    }
  }
  return {kJson, R"({"trials":[)" + list + "]}"};
}

Reply Api::original(const Query& query) {
  return fileReply(dashboard::originalOf(codeOf(query.caller, jobOf(query)).spec()));
}

Reply Api::best(const Query& query) {
  const v1::Job job = jobOf(query);
  if (!job.has_result()) {
    throw InputError(whyNoResult(job));
  }
  return withKernel(query,
                    [](dashboard::JobKernel& kernel) { return fileReply(kernel.bestFile()); });
}

Reply Api::trial(const Query& query) {
  return jsonReply(dashboard::detailedTrialJson(trialOf(query)));
}

Reply Api::code(const Query& query) {
  const v1::Trial trial = trialOf(query);
  return withKernel(query,
                    [&](dashboard::JobKernel& kernel) { return fileReply(kernel.fileOf(trial)); });
}

Reply Api::space(const Query& query) {
  const v1::Trial trial = trialOf(query);
  return withKernel(query,
                    [&](dashboard::JobKernel& kernel) { return jsonReply(kernel.spaceOf(trial)); });
}

v1::Job Api::jobOf(const Query& query) {
  v1::GetJobRequest request;
  request.set_id(std::stoll(query.captures.at(0)));
  return service_.scheduler.awaitJob(query.caller, request);
}

v1::Trial Api::trialOf(const Query& query) {
  const int number = std::stoi(query.captures.at(1));
  v1::ListTrialsRequest request;
  request.set_job_id(jobOf(query).id());
  request.set_after_number(number - 1);
  const v1::TrialList page = service_.archive.listTrials(query.caller, request);
  if (page.trials_size() > 0 && page.trials(0).number() == number) return page.trials(0);
  throw InputError(fmt::format("job {} has no finished trial {}", request.job_id(), number));
}

v1::StoredCode Api::codeOf(const Caller& caller, const v1::Job& job) {
  v1::GetCodeRequest request;
  request.set_job_id(job.id());
  request.set_objective(job.has_result() ? job.result().objective() : job.options().objective());
  request.set_with_spec(true);
  return service_.archive.code(caller, request);
}

Reply Api::withKernel(const Query& query,
                      const std::function<Reply(dashboard::JobKernel&)>& answer) {
  if (!engines_.try_acquire_for(kWaitForEngine)) {
    throw Unavailable("the server is busy generating code for other readers; try again");
  }
  const auto release = [](auto* engines) { engines->release(); };
  const std::unique_ptr<decltype(engines_), decltype(release)> turn(&engines_);
  dashboard::JobKernel kernel(
      jobOf(query), [&](const v1::Job& one) { return codeOf(query.caller, one); },
      service_.archive.confinesEngines());
  return answer(kernel);
}

}  // namespace tunectl::server
