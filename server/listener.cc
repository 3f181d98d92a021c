#include "server/listener.h"

#include <fmt/core.h>

#include "base/host.h"
#include "proto/address.h"
#include "proto/service.grpc.pb.h"
#include "proto/transport.h"

namespace tunectl::server {
namespace {

using grpc::ServerContext;
using grpc::Status;

template <typename Handler>
Status answer(const Handler& handler) {
  try {
    handler();
    return Status::OK;
  } catch (const InputError& error) {
    return {grpc::StatusCode::INVALID_ARGUMENT, error.what()};
  } catch (const Unavailable& error) {
    return {grpc::StatusCode::UNAVAILABLE, error.what()};
  } catch (const std::exception& error) {
    return {grpc::StatusCode::INTERNAL, error.what()};
  }
}

class TunerService final : public v1::Tuner::Service {
 public:
  explicit TunerService(Scheduler& scheduler) : scheduler_(scheduler) {}

  Status Attach(ServerContext* context,
                grpc::ServerReaderWriter<v1::AttachReply, v1::AttachRequest>* stream) override {
    return answer([&] {
      v1::AttachRequest request;
      if (!stream->Read(&request) || request.session().empty()) {
        throw InputError("the session has no name");
      }
      const std::string session = request.session();
      // Only a network can part a living client from a living server.
      const bool mayReturn = !context->peer().starts_with("unix");
      scheduler_.attach(session);
      v1::AttachReply reply;
      reply.set_version(version());
      stream->Write(reply);
      stream->Read(&request);
      scheduler_.detach(session, mayReturn);
    });
  }

  Status Submit(ServerContext*, const v1::SubmitRequest* request, v1::Job* reply) override {
    return answer([&] { *reply = scheduler_.submit(*request); });
  }

  Status GetJob(ServerContext*, const v1::GetJobRequest* request, v1::Job* reply) override {
    return answer([&] { *reply = scheduler_.awaitJob(*request); });
  }

  Status StopJob(ServerContext*, const v1::StopJobRequest* request, v1::Job* reply) override {
    return answer([&] { *reply = scheduler_.stopJob(*request); });
  }

  Status ListJobs(ServerContext*, const v1::ListJobsRequest* request, v1::JobList* reply) override {
    return answer([&] { *reply = scheduler_.listJobs(*request); });
  }

  Status ListTrials(ServerContext*, const v1::ListTrialsRequest* request,
                    v1::TrialList* reply) override {
    return answer([&] { *reply = scheduler_.listTrials(*request); });
  }

  Status ListResults(ServerContext*, const v1::ListResultsRequest* request,
                     v1::JobList* reply) override {
    return answer([&] { *reply = scheduler_.listResults(*request); });
  }

  Status GetCode(ServerContext*, const v1::GetCodeRequest* request,
                 v1::StoredCode* reply) override {
    return answer([&] { *reply = scheduler_.code(*request); });
  }

  Status ListWorkers(ServerContext*, const v1::ListWorkersRequest*,
                     v1::WorkerList* reply) override {
    return answer([&] { *reply = scheduler_.listWorkers(); });
  }

  Status GetRoof(ServerContext*, const v1::GetRoofRequest* request, v1::Roof* reply) override {
    return answer([&] { *reply = scheduler_.roof(*request); });
  }

 private:
  Scheduler& scheduler_;
};

class DispatchService final : public v1::Dispatch::Service {
 public:
  explicit DispatchService(Scheduler& scheduler) : scheduler_(scheduler) {}

  Status Join(ServerContext* context, const v1::Worker* worker,
              grpc::ServerWriter<v1::Order>* orders) override {
    return answer([&] {
      const int64_t id = scheduler_.join(*worker);
      orders->SendInitialMetadata();
      while (!context->IsCancelled()) {
        const std::optional<v1::Order> order = scheduler_.awaitOrder(id, secondsFromNow(0.25));
        if (order && !orders->Write(*order)) break;
      }
      scheduler_.leave(id);
    });
  }

  Status Report(ServerContext*, const v1::TaskResult* result, v1::ReportReply*) override {
    return answer([&] { scheduler_.report(*result); });
  }

  Status Update(ServerContext*, const v1::Worker* worker, v1::ReportReply*) override {
    return answer([&] { scheduler_.update(*worker); });
  }

 private:
  Scheduler& scheduler_;
};

}  // namespace

struct Listener::Services {
  explicit Services(Scheduler& scheduler) : tuner(scheduler), dispatch(scheduler) {}

  TunerService tuner;
  DispatchService dispatch;
  std::unique_ptr<grpc::Server> server;
};

Listener::Listener(Scheduler& scheduler, const std::string& address)
    : scheduler_(scheduler), address_(address), services_(std::make_unique<Services>(scheduler)) {
  grpc::ServerBuilder builder;
  configureServer(builder);
  int port = 0;
  builder.AddListeningPort(address, grpc::InsecureServerCredentials(), &port);
  builder.RegisterService(&services_->tuner);
  builder.RegisterService(&services_->dispatch);
  services_->server = builder.BuildAndStart();
  if (!services_->server) throw SystemError("cannot listen on " + address);
  if (socketPathOf(address).empty()) {
    address_ = fmt::format("{}:{}", address.substr(0, address.rfind(':')), port);
  }
}

Listener::~Listener() {
  scheduler_.stop();
  // Long enough for answers to be sent. Sessions never end by themselves, and are cut then.
  services_->server->Shutdown(callDeadline(0.25));
}

}  // namespace tunectl::server
