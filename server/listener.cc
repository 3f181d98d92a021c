#include "server/listener.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <spdlog/spdlog.h>

#include "base/files.h"
#include "base/host.h"
#include "proto/capture.h"
#include "proto/refusal.h"
#include "proto/service.grpc.pb.h"
#include "proto/transport.h"
#include "server/programs.h"
#include "server/sharing.h"
#include "server/web/web.h"

namespace tunectl::server {
namespace {

using grpc::ServerContext;
using grpc::Status;

std::string tokenOf(const ServerContext& context) {
  const auto found = context.client_metadata().find("authorization");
  return found == context.client_metadata().end()
             ? ""
             : bearerOf({found->second.data(), found->second.size()});
}

grpc::StatusCode codeOf(Denied::Cause cause) {
  switch (cause) {
    case Denied::Cause::NoToken: return grpc::StatusCode::UNAUTHENTICATED;
    case Denied::Cause::TooFast: return grpc::StatusCode::RESOURCE_EXHAUSTED;
    case Denied::Cause::WrongRole: break;
  }
  return grpc::StatusCode::PERMISSION_DENIED;
}

Status answer(Gate& gate, ServerContext& context, v1::Role needed,
              const std::function<void(const Caller&)>& handler) {
  // A message travels as a header, and gRPC drops a reply whose headers pass 8 KiB.
  constexpr size_t kLongestMessage = 2000;
  const auto failing = [](grpc::StatusCode code, const std::exception& error) {
    return Status(code, std::string(error.what()).substr(0, kLongestMessage));
  };
  try {
    const Caller caller = gate.admit(tokenOf(context), needed);
    handler(caller);
    return Status::OK;
  } catch (const Denied& denial) {
    return failing(codeOf(denial.cause()), denial);
  } catch (const Unavailable& error) {
    return failing(grpc::StatusCode::UNAVAILABLE, error);
  } catch (const std::exception& error) {
    return failing(failureOf(error).bad_input() ? grpc::StatusCode::INVALID_ARGUMENT
                                                : grpc::StatusCode::INTERNAL,
                   error);
  }
}

void receive(grpc::ServerReader<v1::SubmitPart>& parts, Upload& upload) {
  int64_t left = upload.bytes;
  for (v1::SubmitPart part; left > 0 && parts.Read(&part);) {
    const auto bytes = std::ssize(part.captured());
    if (bytes != std::min(left, capture::kPartBytes)) break;
    left -= bytes;
    upload.parts.push_back(std::move(*part.mutable_captured()));
  }
  if (left > 0) throw InputError("the captured call did not come whole, in parts of 1 MiB");
}

class TunerService final : public v1::Tuner::Service {
 public:
  TunerService(const server::Service& service, Web& web)
      : service_(service),
        ledger_(service.ledger),
        gate_(service.gate),
        scheduler_(service.scheduler),
        archive_(service.archive),
        web_(web),
        isOnNetwork_(service.identity) {}

  Status Attach(ServerContext* context,
                grpc::ServerReaderWriter<v1::AttachReply, v1::AttachRequest>* stream) override {
    return answer(gate_, *context, v1::ROLE_READ, [&](const Caller& caller) {
      v1::AttachRequest request;
      if (!stream->Read(&request) || request.session().empty()) {
        throw InputError("the session has no name");
      }
      const std::string session = request.session();
      scheduler_.attach(caller, session);
      v1::AttachReply reply;
      reply.set_version(version());
      stream->Write(reply);
      stream->Read(&request);
      // Only a network can part a living client from a living server.
      scheduler_.detach(caller, session, /*mayReturn=*/isOnNetwork_);
    });
  }

  Status Submit(ServerContext* context, const v1::SubmitRequest* request, v1::Job* reply) override {
    return answer(gate_, *context, v1::ROLE_SUBMIT,
                  [&](const Caller& caller) { *reply = scheduler_.submit(caller, *request); });
  }

  Status SubmitCaptured(ServerContext* context, grpc::ServerReader<v1::SubmitPart>* parts,
                        v1::Job* reply) override {
    return answer(gate_, *context, v1::ROLE_SUBMIT, [&](const Caller& caller) {
      v1::SubmitPart first;
      parts->Read(&first);
      std::shared_ptr<Upload> upload = uploads_.reserve(caller.user, first.captured_bytes());
      if (upload) receive(*parts, *upload);
      if (first.has_resume()) {
        *reply = scheduler_.resume(caller, first.resume(), std::move(upload));
        return;
      }
      if (!upload)
        first.mutable_request()->set_why_seeded("the server has no room for the captured call");
      *reply = scheduler_.submit(caller, first.request(), std::move(upload));
    });
  }

  Status GetJob(ServerContext* context, const v1::GetJobRequest* request, v1::Job* reply) override {
    return answer(gate_, *context, v1::ROLE_READ,
                  [&](const Caller& caller) { *reply = scheduler_.awaitJob(caller, *request); });
  }

  Status StopJob(ServerContext* context, const v1::StopJobRequest* request,
                 v1::Job* reply) override {
    return answer(gate_, *context, v1::ROLE_SUBMIT,
                  [&](const Caller& caller) { *reply = scheduler_.stopJob(caller, *request); });
  }

  Status ResumeJob(ServerContext* context, const v1::ResumeJobRequest* request,
                   v1::Job* reply) override {
    return answer(gate_, *context, v1::ROLE_SUBMIT,
                  [&](const Caller& caller) { *reply = scheduler_.resume(caller, *request); });
  }

  Status ForgetJob(ServerContext* context, const v1::ForgetJobRequest* request,
                   v1::Job* reply) override {
    return answer(gate_, *context, v1::ROLE_SUBMIT,
                  [&](const Caller& caller) { *reply = archive_.forget(caller, request->id()); });
  }

  Status Share(ServerContext* context, const v1::ShareRequest* request,
               v1::GrantList* reply) override {
    return answer(gate_, *context, v1::ROLE_SUBMIT,
                  [&](const Caller& caller) { *reply = share(ledger_, caller, *request); });
  }

  Status ListGrants(ServerContext* context, const v1::Nothing*, v1::GrantList* reply) override {
    return answer(gate_, *context, v1::ROLE_SUBMIT,
                  [&](const Caller& caller) { *reply = grantsOf(ledger_, caller); });
  }

  Status SaveProgram(ServerContext* context, const v1::ProgramRecord* request,
                     v1::SaveProgramReply* reply) override {
    return answer(gate_, *context, v1::ROLE_SUBMIT, [&](const Caller& caller) {
      reply->set_id(saveProgram(service_, caller, *request));
    });
  }

  Status ListJobs(ServerContext* context, const v1::ListJobsRequest* request,
                  v1::JobList* reply) override {
    return answer(gate_, *context, v1::ROLE_READ,
                  [&](const Caller& caller) { *reply = scheduler_.listJobs(caller, *request); });
  }

  Status ListTrials(ServerContext* context, const v1::ListTrialsRequest* request,
                    v1::TrialList* reply) override {
    return answer(gate_, *context, v1::ROLE_READ,
                  [&](const Caller& caller) { *reply = archive_.listTrials(caller, *request); });
  }

  Status ListResults(ServerContext* context, const v1::ListResultsRequest* request,
                     v1::JobList* reply) override {
    return answer(gate_, *context, v1::ROLE_READ,
                  [&](const Caller& caller) { *reply = archive_.listResults(caller, *request); });
  }

  Status GetCode(ServerContext* context, const v1::GetCodeRequest* request,
                 v1::StoredCode* reply) override {
    return answer(gate_, *context, v1::ROLE_READ,
                  [&](const Caller& caller) { *reply = archive_.code(caller, *request); });
  }

  Status ListWorkers(ServerContext* context, const v1::ListWorkersRequest*,
                     v1::WorkerList* reply) override {
    return answer(gate_, *context, v1::ROLE_READ,
                  [&](const Caller& caller) { *reply = scheduler_.listWorkers(caller); });
  }

  Status GetRoof(ServerContext* context, const v1::GetRoofRequest* request,
                 v1::Roof* reply) override {
    return answer(gate_, *context, v1::ROLE_READ,
                  [&](const Caller&) { *reply = archive_.roof(*request); });
  }

  Status GetDashboard(ServerContext* context, const v1::Nothing*, v1::Dashboard* reply) override {
    return answer(gate_, *context, v1::ROLE_READ,
                  [&](const Caller& caller) { reply->set_url(web_.addressFor(caller)); });
  }

  Status AddToken(ServerContext* context, const v1::Token* request, v1::Token* reply) override {
    return answer(gate_, *context, v1::ROLE_ADMIN, [&](const Caller& caller) {
      *reply = gate_.addToken(request->name(), request->role(), request->inherits());
      spdlog::info("token {}: added by {}", request->name(), caller.name);
    });
  }

  Status RevokeToken(ServerContext* context, const v1::Token* request, v1::Nothing*) override {
    return answer(gate_, *context, v1::ROLE_ADMIN, [&](const Caller& caller) {
      gate_.revokeToken(request->name(), std::bind_front(&Scheduler::cancelJobsOf, &scheduler_));
      spdlog::info("token {}: revoked by {}", request->name(), caller.name);
    });
  }

  Status ListTokens(ServerContext* context, const v1::Nothing*, v1::TokenList* reply) override {
    return answer(gate_, *context, v1::ROLE_ADMIN, [&](const Caller&) { *reply = gate_.tokens(); });
  }

  Status Prune(ServerContext* context, const v1::PruneRequest* request,
               v1::PruneReply* reply) override {
    return answer(gate_, *context, v1::ROLE_ADMIN, [&](const Caller&) {
      *reply = archive_.prune(*request);
      reply->set_programs(prunePrograms(service_, request->older_than_seconds()));
    });
  }

  Status Import(ServerContext* context, const v1::ExportedResult* request,
                v1::ImportReply* reply) override {
    return answer(gate_, *context, v1::ROLE_ADMIN,
                  [&](const Caller& caller) { *reply = archive_.import(caller, *request); });
  }

  Status Backup(ServerContext* context, const v1::Nothing*,
                grpc::ServerWriter<v1::Chunk>* chunks) override {
    return answer(gate_, *context, v1::ROLE_ADMIN, [&](const Caller&) {
      archive_.backUp([&](std::string_view bytes) {
        v1::Chunk chunk;
        chunk.set_data(bytes.data(), bytes.size());
        return chunks->Write(chunk);
      });
    });
  }

 private:
  const server::Service& service_;
  Ledger& ledger_;
  Gate& gate_;
  Scheduler& scheduler_;
  Archive& archive_;
  Web& web_;
  bool isOnNetwork_;
  Uploads uploads_;
};

class DispatchService final : public v1::Dispatch::Service {
 public:
  explicit DispatchService(const server::Service& service)
      : gate_(service.gate), scheduler_(service.scheduler) {}

  Status Join(ServerContext* context, const v1::Worker* worker,
              grpc::ServerWriter<v1::Order>* stream) override {
    return answer(gate_, *context, v1::ROLE_WORKER, [&](const Caller& caller) {
      const int64_t id = scheduler_.join(*worker);
      stream->SendInitialMetadata();
      for (bool goesOn = true; goesOn && !context->IsCancelled() && !gate_.isRevoked(caller);) {
        const auto [orders, areLast] = scheduler_.awaitOrders(id);
        goesOn = !areLast;
        for (const v1::Order& order : orders) goesOn &= stream->Write(order);
      }
      scheduler_.leave(id);
    });
  }

  Status Report(ServerContext* context, const v1::TaskResult* request,
                v1::ReportReply* reply) override {
    return answer(gate_, *context, v1::ROLE_WORKER,
                  [&](const Caller&) { reply->set_stored(scheduler_.report(*request)); });
  }

  Status Update(ServerContext* context, const v1::Worker* request, v1::ReportReply*) override {
    return answer(gate_, *context, v1::ROLE_WORKER,
                  [&](const Caller&) { scheduler_.update(*request); });
  }

  Status GetCaptured(ServerContext* context, const v1::GetCapturedRequest* request,
                     grpc::ServerWriter<v1::Chunk>* chunks) override {
    return answer(gate_, *context, v1::ROLE_WORKER, [&](const Caller&) {
      const std::shared_ptr<const Upload> upload = scheduler_.capturedFor(request->lease());
      if (!upload) throw InputError("that lease has no captured call");
      v1::Chunk chunk;
      for (const std::string& part : upload->parts) {
        chunk.set_data(part);
        if (!chunks->Write(chunk)) return;
      }
    });
  }

 private:
  Gate& gate_;
  Scheduler& scheduler_;
};

std::shared_ptr<grpc::ServerCredentials> credentialsOf(const std::optional<Identity>& identity) {
  if (!identity) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions options;
  options.pem_key_cert_pairs.push_back({readFile(identity->key), readFile(identity->certificate)});
  return grpc::SslServerCredentials(options);
}

}  // namespace

struct Listener::Handlers {
  Handlers(const Service& service, Web& web) : tuner(service, web), dispatch(service) {}

  TunerService tuner;
  DispatchService dispatch;
  std::unique_ptr<grpc::Server> server;
};

Listener::Listener(const Service& service, Web& web, const std::string& address)
    : scheduler_(service.scheduler),
      address_(address),
      handlers_(std::make_unique<Handlers>(service, web)) {
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  configureServer(builder);
  int port = 0;
  builder.AddListeningPort(address, credentialsOf(service.identity), &port);
  builder.RegisterService(&handlers_->tuner);
  builder.RegisterService(&handlers_->dispatch);
  handlers_->server = builder.BuildAndStart();
  if (!handlers_->server)
    throw SystemError("cannot listen on " + address + ": " + lastSystemError());
  if (socketPathOf(address).empty()) address_ = withPort(address, port);
}

void Listener::announceDraining() { handlers_->server->GetHealthCheckService()->Shutdown(); }

Listener::~Listener() {
  scheduler_.stop();
  // Long enough for answers to be sent. Sessions never end by themselves, and are cut then.
  handlers_->server->Shutdown(callDeadline(0.25));
}

}  // namespace tunectl::server
