#include "client/connection.h"

#include <fmt/core.h>

#include <future>
#include <optional>
#include <thread>

#include "base/deadline.h"
#include "base/hash.h"
#include "base/host.h"
#include "client/private_server.h"
#include "proto/capture.h"
#include "proto/records.h"
#include "proto/refusal.h"
#include "proto/service.grpc.pb.h"
#include "proto/transport.h"

namespace tunectl::client {
namespace {

using Stub = v1::Tuner::Stub;

// How long to keep trying to connect. A build must not wait for a server that is down, while a job
// that is being followed is worth waiting out a restart for.
constexpr double kBriefly = 2;
constexpr double kPatiently = 300;
constexpr double kPrivateStartSeconds = 60;
constexpr double kNoRetry = 0;
constexpr double kLongCallSeconds = 3600;

[[noreturn]] void throwStatus(const grpc::Status& status, const std::string& serverVersion = "") {
  const std::string& message = status.error_message();
  switch (status.error_code()) {
    case grpc::StatusCode::INVALID_ARGUMENT:
    case grpc::StatusCode::UNAUTHENTICATED:
    case grpc::StatusCode::PERMISSION_DENIED: {
      v1::Failure failure;
      failure.set_bad_input(true);
      failure.set_message(message);
      throw Refusal(failure);
    }
    case grpc::StatusCode::INTERNAL: throw SystemError(message);
    case grpc::StatusCode::UNIMPLEMENTED:
      throw SystemError(
          fmt::format("the server, of release {}, lacks a call that tunectl {} needs; "
                      "upgrade the server",
                      serverVersion.empty() ? "unknown" : serverVersion, version()));
    default: throw SystemError("the call to the server failed: " + describe(status));
  }
}

[[noreturn]] void throwUnreachable(const std::string& address, const grpc::Status& status) {
  throw SystemError(fmt::format("cannot reach the server at {}: {}", address, describe(status)));
}

}  // namespace

std::string namedServer(const Arguments& arguments) {
  return arguments.server.empty() ? environmentVariable("TUNECTL_SERVER") : arguments.server;
}

void checkWorkerAccess(const Endpoint& endpoint) {
  grpc::ClientContext context;
  context.set_deadline(callDeadline(kBriefly));
  v1::ReportReply ignored;  // An update from no worker changes nothing.
  const grpc::Status status =
      v1::Dispatch::NewStub(openChannel(endpoint))->Update(&context, v1::Worker(), &ignored);
  if (isRefused(status)) throwStatus(status);
  if (!status.ok()) throwUnreachable(endpoint.address, status);
}

/// One channel, with the stream that holds the session open.
class Connection::Link {
 public:
  explicit Link(const Endpoint& endpoint) : stub_(v1::Tuner::NewStub(openChannel(endpoint))) {}
  ~Link() {
    if (!stream_) return;
    context_.TryCancel();
    end_.wait();
    stream_->Finish();
  }

  /// The stream outlives any deadline that gRPC could give it, so a thread waits for the reply.
  grpc::Status attach(const std::string& session, Deadline deadline) {
    std::future<bool> attached = std::async(std::launch::async, [&] {
      stream_ = stub_->Attach(&context_);
      v1::AttachRequest request;
      request.set_session(session);
      return stream_->Write(request) && stream_->Read(&greeting_);
    });
    const bool late = attached.wait_until(deadline) == std::future_status::timeout;
    if (late) context_.TryCancel();
    if (attached.get() && !late) {
      // gRPC answers pings in time only while some thread waits in it, and the caller may be busy.
      end_ = std::async(std::launch::async, [this] {
        for (v1::AttachReply reply; stream_->Read(&reply);) {
        }
      });
      return grpc::Status::OK;
    }
    const grpc::Status status = std::exchange(stream_, nullptr)->Finish();
    return late ? grpc::Status(grpc::StatusCode::UNAVAILABLE, "it does not answer") : status;
  }

  bool isAttached() const {
    return stream_ && end_.wait_for(std::chrono::seconds(0)) == std::future_status::timeout;
  }
  Stub& stub() { return *stub_; }
  const std::string& serverVersion() const { return greeting_.version(); }

 private:
  std::unique_ptr<Stub> stub_;
  grpc::ClientContext context_;
  v1::AttachReply greeting_;
  std::unique_ptr<grpc::ClientReaderWriter<v1::AttachRequest, v1::AttachReply>> stream_;
  std::future<void> end_;  ///< Of the stream.
};

Connection::Connection(const Arguments& arguments)
    : named_{namedServer(arguments), arguments.caFile, arguments.tokenFile},
      session_(randomDigits()),
      isHurried_(arguments.orOriginal) {
  connect(kBriefly);
}

Connection::~Connection() = default;

Deadline Connection::deadlineFor(double patienceSeconds) const {
  return secondsFromNow(isPrivate() && !isHurried_ ? kPrivateStartSeconds : patienceSeconds);
}

void Connection::connect(double patienceSeconds) {
  const auto locate = [&] { return isPrivate() ? Endpoint{ensurePrivateServer()} : named_; };
  Endpoint endpoint = locate();
  for (const Deadline deadline = deadlineFor(patienceSeconds);; endpoint = locate()) {
    link_ = std::make_unique<Link>(endpoint);
    const grpc::Status status = link_->attach(session_, deadline);
    if (status.ok()) return;
    if (status.error_code() == grpc::StatusCode::INTERNAL || isRefused(status)) throwStatus(status);
    const auto pause = std::chrono::milliseconds(isPrivate() ? 5 : 100);
    if (Clock::now() + 2 * pause >= deadline) throwUnreachable(endpoint.address, status);
    std::this_thread::sleep_for(pause);
  }
}

template <typename Method, typename Request, typename Reply>
Reply Connection::call(Method method, const Request& request, Reply reply, double patienceSeconds,
                       double callSeconds) {
  // A follower's patience runs from the first failure, since it may have been suspended meanwhile.
  std::optional<Deadline> deadline;
  if (patienceSeconds < kPatiently) deadline = deadlineFor(patienceSeconds);
  while (true) {
    grpc::ClientContext context;
    context.set_deadline(callDeadline(isHurried_ ? kBriefly : callSeconds));
    const grpc::Status status = (link_->stub().*method)(&context, request, &reply);
    if (status.ok()) return reply;
    if (!deadline) deadline = deadlineFor(patienceSeconds);
    const grpc::StatusCode code = status.error_code();
    const bool serverLeft = code == grpc::StatusCode::UNAVAILABLE ||
                            code == grpc::StatusCode::CANCELLED ||
                            code == grpc::StatusCode::DEADLINE_EXCEEDED;
    // Many builds may share one token, and with it a limit on their rate.
    const bool isBusy = code == grpc::StatusCode::RESOURCE_EXHAUSTED;
    if (!(serverLeft || isBusy) || patienceSeconds == kNoRetry || Clock::now() >= *deadline) {
      throwStatus(status, link_->serverVersion());
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    if (serverLeft) connect(patienceSeconds);
  }
}

v1::Job Connection::sendWith(v1::SubmitPart first, std::string_view captured) {
  grpc::ClientContext context;
  context.set_deadline(callDeadline(kLongCallSeconds));
  v1::Job job;
  const auto parts = link_->stub().SubmitCaptured(&context, &job);
  first.set_captured_bytes(std::ssize(captured));
  bool isHeard = parts->Write(first);
  for (v1::SubmitPart part; isHeard && !captured.empty(); isHeard = parts->Write(part)) {
    part.mutable_captured()->assign(captured.substr(0, capture::kPartBytes));
    captured.remove_prefix(part.captured().size());
  }
  parts->WritesDone();
  if (const grpc::Status status = parts->Finish(); !status.ok()) {
    throwStatus(status, link_->serverVersion());
  }
  return job;
}

void Connection::renewSession() {
  if (!link_->isAttached()) connect(kBriefly);
}

v1::Job Connection::submit(const v1::SubmitRequest& request, std::string_view captured) {
  renewSession();
  if (captured.empty()) return call(&Stub::Submit, request, v1::Job(), kNoRetry);
  v1::SubmitPart first;
  *first.mutable_request() = request;
  return sendWith(std::move(first), captured);
}

v1::Job Connection::job(int64_t id) {
  v1::GetJobRequest request;
  request.set_id(id);
  return call(&Stub::GetJob, request, v1::Job(), kBriefly);
}

v1::Job Connection::awaitChange(const v1::Job& known, double seconds) {
  v1::GetJobRequest request;
  request.set_id(known.id());
  request.set_revision(known.revision());
  request.set_wait_seconds(seconds);
  request.set_session(session_);
  return call(&Stub::GetJob, request, v1::Job(), kPatiently);
}

v1::Job Connection::stop(int64_t id, bool confirmLeader) {
  v1::StopJobRequest request;
  request.set_id(id);
  request.set_confirm_leader(confirmLeader);
  return call(&Stub::StopJob, request, v1::Job(), kBriefly);
}

v1::Job Connection::resume(const v1::ResumeJobRequest& request, std::string_view captured) {
  renewSession();
  if (captured.empty()) return call(&Stub::ResumeJob, request, v1::Job(), kNoRetry);
  v1::SubmitPart first;
  *first.mutable_resume() = request;
  return sendWith(std::move(first), captured);
}

v1::Job Connection::forget(int64_t id) {
  v1::ForgetJobRequest request;
  request.set_id(id);
  return call(&Stub::ForgetJob, request, v1::Job(), kBriefly);
}

std::vector<v1::Job> Connection::jobs(const v1::ListJobsRequest& request) {
  const v1::JobList list = call(&Stub::ListJobs, request, v1::JobList(), kBriefly);
  return {list.jobs().begin(), list.jobs().end()};
}

std::vector<v1::Job> Connection::bests() {
  std::vector<v1::Job> all;
  v1::ListJobsRequest request;
  request.set_limit(200);
  request.set_only_bests(true);
  for (std::vector<v1::Job> page; !(page = jobs(request)).empty();) {
    all.insert(all.end(), page.begin(), page.end());
    request.set_before_id(all.back().id());
  }
  return all;
}

std::vector<v1::Trial> Connection::trials(int64_t jobId) {
  std::vector<v1::Trial> trials;
  v1::ListTrialsRequest request;
  request.set_job_id(jobId);
  while (true) {
    const v1::TrialList page = call(&Stub::ListTrials, request, v1::TrialList(), kBriefly);
    if (page.trials().empty()) return trials;
    trials.insert(trials.end(), page.trials().begin(), page.trials().end());
    request.set_after_number(trials.back().number());
  }
}

std::vector<v1::Job> Connection::results(const v1::InspectedKernel& kernel,
                                         v1::Objective objective) {
  v1::ListResultsRequest request;
  request.set_meaning(kernel.meaning());
  request.set_proof(kernel.proof());
  *request.mutable_wanted() = keyOf(kernel.spec(), kernel.meaning());
  request.set_objective(objective);
  const v1::JobList list = call(&Stub::ListResults, request, v1::JobList(), kBriefly);
  return {list.jobs().begin(), list.jobs().end()};
}

v1::StoredCode Connection::code(const v1::Job& job, bool withSpec) {
  if (job.has_borrowed()) return job.borrowed();
  v1::GetCodeRequest request;
  request.set_job_id(job.id());
  request.set_objective(job.options().objective());
  request.set_with_spec(withSpec);
  return call(&Stub::GetCode, request, v1::StoredCode(), kBriefly);
}

v1::WorkerList Connection::workers() {
  return call(&Stub::ListWorkers, v1::ListWorkersRequest(), v1::WorkerList(), kBriefly);
}

v1::Roof Connection::roof(const std::string& machineClass, int threads) {
  v1::GetRoofRequest request;
  request.set_machine_class(machineClass);
  request.set_threads(threads);
  return call(&Stub::GetRoof, request, v1::Roof(), kBriefly);
}

std::string Connection::dashboard() {
  return call(&Stub::GetDashboard, v1::Nothing(), v1::Dashboard(), kBriefly).url();
}

v1::GrantList Connection::share(const v1::ShareRequest& request) {
  return call(&Stub::Share, request, v1::GrantList(), kNoRetry);
}

v1::GrantList Connection::grants() {
  return call(&Stub::ListGrants, v1::Nothing(), v1::GrantList(), kBriefly);
}

int64_t Connection::saveProgram(v1::ProgramRecord record) {
  constexpr double kCallSeconds = 5;
  record.set_session(session_);
  return call(&Stub::SaveProgram, record, v1::SaveProgramReply(), kBriefly, kCallSeconds).id();
}

v1::Token Connection::addToken(const std::string& name, v1::Role role, bool inherits) {
  v1::Token token;
  token.set_name(name);
  token.set_role(role);
  token.set_inherits(inherits);
  return call(&Stub::AddToken, token, v1::Token(), kNoRetry);
}

void Connection::revokeToken(const std::string& name) {
  v1::Token token;
  token.set_name(name);
  call(&Stub::RevokeToken, token, v1::Nothing(), kNoRetry);
}

v1::TokenList Connection::tokens() {
  return call(&Stub::ListTokens, v1::Nothing(), v1::TokenList(), kBriefly);
}

void Connection::backUp(const std::function<void(std::string_view)>& receive) {
  grpc::ClientContext context;
  const auto chunks = link_->stub().Backup(&context, v1::Nothing());
  for (v1::Chunk chunk; chunks->Read(&chunk);) receive(chunk.data());
  if (const grpc::Status status = chunks->Finish(); !status.ok()) {
    throwStatus(status, link_->serverVersion());
  }
}

v1::PruneReply Connection::prune(double olderThanSeconds) {
  v1::PruneRequest request;
  request.set_older_than_seconds(olderThanSeconds);
  return call(&Stub::Prune, request, v1::PruneReply(), kNoRetry, kLongCallSeconds);
}

v1::ImportReply Connection::import(const v1::ExportedResult& result) {
  return call(&Stub::Import, result, v1::ImportReply(), kNoRetry, kLongCallSeconds);
}

}  // namespace tunectl::client
