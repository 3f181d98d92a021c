#pragma once

#include <semaphore>

#include "dashboard/job_kernel.h"
#include "server/web/routes.h"

namespace tunectl::server {

Reply jsonReply(const Json& value);

/// Answers the routes under /api, which docs/dashboard.md describes. Any thread may call.
class Api {
 public:
  explicit Api(const Service& service) : service_(service) {}

  Reply jobs(const Query& query);
  Reply bests(const Query& query);
  Reply workers(const Query& query);
  Reply programs(const Query& query);
  Reply program(const Query& query);

  // The first capture is a job's number.
  Reply job(const Query& query);
  Reply trials(const Query& query);
  Reply original(const Query& query);
  Reply best(const Query& query);

  // And the second a trial's.
  Reply trial(const Query& query);
  Reply code(const Query& query);
  Reply space(const Query& query);

 private:
  /// Readers must not be able to take the machine from the searches.
  static constexpr int kMostEngines = 2;

  v1::Job jobOf(const Query& query);
  v1::Trial trialOf(const Query& query);
  v1::StoredCode codeOf(const Caller& caller, const v1::Job& job);
  Reply withKernel(const Query& query, const std::function<Reply(dashboard::JobKernel&)>& answer);

  const Service& service_;
  std::counting_semaphore<kMostEngines> engines_{kMostEngines};
};

}  // namespace tunectl::server
