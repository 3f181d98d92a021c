#include "client/connection.h"

#include <fmt/core.h>

#include <cstdlib>
#include <future>
#include <random>
#include <thread>

#include "base/deadline.h"
#include "client/private_server.h"
#include "proto/refusal.h"
#include "proto/service.grpc.pb.h"
#include "proto/transport.h"

namespace tunectl::client {
namespace {

using Stub = v1::Tuner::Stub;

// How long to keep trying to connect. A build must not wait for a server that is down, while a job
// that is being followed is worth waiting out a restart for.
constexpr double kBriefly = 2;
constexpr double kPatiently = 60;
constexpr double kNoRetry = 0;
constexpr double kCallSeconds = 30;

std::string newSession() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

[[noreturn]] void throwStatus(const grpc::Status& status) {
  if (status.error_code() == grpc::StatusCode::INVALID_ARGUMENT) {
    v1::Failure failure;
    failure.set_bad_input(true);
    failure.set_message(status.error_message());
    throw Refusal(failure);
  }
  if (status.error_code() == grpc::StatusCode::INTERNAL) throw SystemError(status.error_message());
  throw SystemError("the call to the server failed: " + status.error_message());
}

}  // namespace

std::string namedServer(const Arguments& arguments) {
  const char* fromEnvironment = std::getenv("TUNECTL_SERVER");
  return arguments.server.empty() && fromEnvironment != nullptr ? fromEnvironment
                                                                : arguments.server;
}

/// One channel, with the stream that holds the session open.
class Connection::Link {
 public:
  explicit Link(const std::string& address) : stub_(v1::Tuner::NewStub(openChannel(address))) {}
  ~Link() {
    if (!stream_) return;
    context_.TryCancel();
    stream_->Finish();
  }

  /// The stream outlives any deadline that gRPC could give it, so a thread waits for the reply.
  grpc::Status attach(const std::string& session, Deadline deadline) {
    std::future<bool> attached = std::async(std::launch::async, [&] {
      stream_ = stub_->Attach(&context_);
      v1::AttachRequest request;
      request.set_session(session);
      v1::AttachReply reply;
      return stream_->Write(request) && stream_->Read(&reply);
    });
    const bool late = attached.wait_until(deadline) == std::future_status::timeout;
    if (late) context_.TryCancel();
    if (attached.get() && !late) return grpc::Status::OK;
    const grpc::Status status = std::exchange(stream_, nullptr)->Finish();
    return late ? grpc::Status(grpc::StatusCode::UNAVAILABLE, "it does not answer") : status;
  }

  Stub& stub() { return *stub_; }

 private:
  std::unique_ptr<Stub> stub_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientReaderWriter<v1::AttachRequest, v1::AttachReply>> stream_;
};

Connection::Connection(const Arguments& arguments)
    : namedServer_(namedServer(arguments)), session_(newSession()) {
  connect(kBriefly);
}

Connection::~Connection() = default;

void Connection::connect(double patienceSeconds) {
  const Deadline deadline = secondsFromNow(isPrivate() ? kPatiently : patienceSeconds);
  while (true) {
    const std::string address = isPrivate() ? ensurePrivateServer() : namedServer_;
    link_ = std::make_unique<Link>(address);
    const grpc::Status status = link_->attach(session_, deadline);
    if (status.ok()) return;
    if (status.error_code() == grpc::StatusCode::INTERNAL) throwStatus(status);
    const auto pause = std::chrono::milliseconds(isPrivate() ? 5 : 100);
    if (Clock::now() + 2 * pause >= deadline) {
      throw SystemError(
          fmt::format("cannot reach the server at {}: {}", address, status.error_message()));
    }
    std::this_thread::sleep_for(pause);
  }
}

template <typename Method, typename Request, typename Reply>
Reply Connection::call(Method method, const Request& request, Reply reply, double patienceSeconds) {
  constexpr int kMaxReconnections = 5;
  for (int reconnections = 0;; ++reconnections) {
    grpc::ClientContext context;
    context.set_deadline(callDeadline(kCallSeconds));
    const grpc::Status status = (link_->stub().*method)(&context, request, &reply);
    if (status.ok()) return reply;
    const bool serverLeft = status.error_code() == grpc::StatusCode::UNAVAILABLE ||
                            status.error_code() == grpc::StatusCode::CANCELLED;
    if (!serverLeft || patienceSeconds == kNoRetry || reconnections == kMaxReconnections) {
      throwStatus(status);
    }
    connect(patienceSeconds);
  }
}

v1::Job Connection::submit(const v1::SubmitRequest& request) {
  return call(&Stub::Submit, request, v1::Job(), kNoRetry);  // It might be stored twice.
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

std::vector<v1::Job> Connection::newestJobs(int limit) {
  v1::ListJobsRequest request;
  request.set_limit(limit);
  const v1::JobList list = call(&Stub::ListJobs, request, v1::JobList(), kBriefly);
  return {list.jobs().begin(), list.jobs().end()};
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

std::vector<v1::Job> Connection::results(const std::string& meaning, v1::Objective objective) {
  v1::ListResultsRequest request;
  request.set_meaning(meaning);
  request.set_objective(objective);
  const v1::JobList list = call(&Stub::ListResults, request, v1::JobList(), kBriefly);
  return {list.jobs().begin(), list.jobs().end()};
}

v1::StoredCode Connection::code(const v1::Job& job, bool withSpec) {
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

}  // namespace tunectl::client
