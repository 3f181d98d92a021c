#pragma once

#include <grpcpp/generic/generic_stub.h>
#include <httplib.h>

#include "tests/service/scripted_worker.h"

namespace tunectl {

struct Answer {
  grpc::StatusCode code;
  std::string bytes;  ///< The reply, or else the error.
};

/// Calls a method of any kind with one message, and reads at most one.
inline Answer callAny(const Endpoint& endpoint, const std::string& method,
                      const std::string& request = "", double seconds = kTestPatienceSeconds) {
  grpc::GenericStub stub(openChannel(endpoint));
  grpc::ClientContext context;
  context.set_deadline(callDeadline(seconds));
  grpc::CompletionQueue queue;
  const auto done = [&] {
    void* tag = nullptr;
    bool ok = false;
    return queue.Next(&tag, &ok) && ok;
  };
  const auto call = stub.PrepareCall(&context, method, &queue);
  call->StartCall(&queue);
  const grpc::Slice message(request);
  grpc::ByteBuffer reply;
  if (done()) {
    call->WriteLast(grpc::ByteBuffer(&message, 1), {}, &queue);
    done();
    call->Read(&reply, &queue);
    done();
  }
  grpc::Status status;
  call->Finish(&status, &queue);
  done();
  grpc::Slice bytes;
  if (!reply.DumpToSingleSlice(&bytes).ok()) return {status.error_code(), status.error_message()};
  return {status.error_code(), {bytes.begin(), bytes.end()}};
}

/// A shared server on TCP, with HTTP. Commands act as its admin, unless they are run `as` another.
class Lab : public Site {
 protected:
  /// Returns the file that holds it.
  std::string addToken(const std::string& name, const std::string& role) const {
    return scratch.write(name + ".key", tunectl({"tokens", "add", name, "--role", role}).output);
  }

  Endpoint with(const std::string& tokenFile) const {
    return {serverAddress(), scratch.path("server.crt"), tokenFile};
  }

  ProgramResult as(const std::string& tokenFile, Words arguments) const {
    arguments.insert(arguments.end(), {"--token-file", tokenFile});
    return tunectl(arguments);
  }

  Json jsonAs(const std::string& tokenFile, Words arguments) const {
    arguments.insert(arguments.end(), {"--token-file", tokenFile});
    return json(arguments);
  }

  httplib::Response get(const std::string& tokenFile, const std::string& path) {
    if (origin_.empty()) origin_ = json({"dashboard"})["url"];
    httplib::Client web(origin_.substr(0, origin_.find("/?")));
    web.set_ca_cert_path(scratch.path("server.crt"));
    web.set_read_timeout(static_cast<time_t>(kTestPatienceSeconds));
    const std::string token = readFile(tokenFile);
    if (!token.empty()) web.set_bearer_token_auth(token.substr(0, token.find('\n')));
    return web.Get(path).value();
  }

  std::unique_ptr<Process> server = startServer("127.0.0.1:0", {"--http", "127.0.0.1:0"});
  std::string noToken = scratch.write("empty", "");

 private:
  std::string origin_;
};

}  // namespace tunectl
