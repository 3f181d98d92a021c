#include "server/admission.h"

#include <fmt/core.h>

#include <ctime>

#include "base/error.h"
#include "base/host.h"
#include "proto/records.h"

namespace tunectl::server {
namespace {

constexpr double kMaxBudgetSeconds = 7 * 24 * 3600;
constexpr int kMaxTrials = 1'000'000;
/// All but the source, since the record is written again with every trial.
constexpr size_t kMaxRecordBytes = 256 << 10;

void checkLimits(double budgetSeconds, int trials) {
  if (!(budgetSeconds > 0 && budgetSeconds <= kMaxBudgetSeconds)) {
    throw InputError("a budget must be above zero, and at most 168h");
  }
  if (trials < 0 || trials > kMaxTrials) {
    throw InputError(fmt::format("the number of trials must be at most {}", kMaxTrials));
  }
}

}  // namespace

v1::Job newJob(const v1::SubmitRequest& request, const Caller& caller) {
  checkLimits(request.options().budget_seconds(), request.options().max_trials());
  if (!v1::Objective_IsValid(request.options().objective())) {
    throw InputError("the server does not know that objective", "upgrade the server");
  }
  v1::Job job;
  job.set_state(v1::JOB_STATE_QUEUED);
  job.set_file(request.spec().source().main().path());
  *job.mutable_key() = keyOf(request.spec(), request.meaning());
  *job.mutable_options() = request.options();
  if (!(job.options().client_seconds() >= 0)) job.mutable_options()->clear_client_seconds();
  job.set_submitted_unix_seconds(std::time(nullptr));
  job.set_note(request.spec().source().note());
  job.set_why_seeded(request.why_seeded());
  job.set_version(version());
  job.set_submitter(caller.name);
  job.set_owner(caller.user);
  if (job.ByteSizeLong() > kMaxRecordBytes) {
    throw InputError("the job's names, sizes and flags take more than 256 KiB");
  }
  return job;
}

v1::Job resumed(v1::Job job, const v1::ResumeJobRequest& request) {
  checkLimits(request.budget_seconds(), request.max_trials());
  if (!hasEnded(job)) {
    throw InputError(fmt::format("job {} is still {}", job.id(), nameOf(job.state())),
                     fmt::format("follow it with `tunectl watch {}`", job.id()));
  }
  if (job.pruned()) {
    throw InputError(fmt::format("job {} no longer has its trials", job.id()),
                     "submit the kernel again, which starts from its stored best");
  }
  v1::JobOptions& options = *job.mutable_options();
  options.set_budget_seconds(job.used_seconds() + request.budget_seconds());
  options.set_max_trials(request.max_trials() > 0 ? job.trials() + request.max_trials() : 0);
  options.set_session(request.session());
  options.clear_client_seconds();
  job.set_state(job.has_machine() ? v1::JOB_STATE_RUNNING : v1::JOB_STATE_QUEUED);
  job.set_phase(job.has_baseline() ? v1::PHASE_SEARCH : v1::PHASE_BASELINE);
  job.set_trials_when_resumed(job.trials());
  job.set_revision(job.revision() + 1);
  job.clear_search_end();
  job.clear_failure();
  job.clear_failed_confirmations();
  job.clear_confirm_seconds();
  job.clear_ended_unix_seconds();
  job.clear_forgotten_by();
  return job;
}

}  // namespace tunectl::server
