#pragma once

#include <grpcpp/grpcpp.h>

#include <chrono>
#include <memory>
#include <string>

#include "proto/address.h"

/// How both ends set gRPC up.
namespace tunectl {

/// Over TCP it has TLS, and its calls carry the token. Throws InputError.
std::shared_ptr<grpc::Channel> openChannel(const Endpoint& endpoint);

/// Whether the server turned the caller away, so that trying again is of no use.
bool isRefused(const grpc::Status& status);

/// The status's message, with the likely cause where gRPC's own words hide it.
std::string describe(const grpc::Status& status);

void configureServer(grpc::ServerBuilder& builder);

/// The operating system's words in the last error that gRPC logged. It reports them in no other
/// way.
std::string lastSystemError();

std::chrono::system_clock::time_point callDeadline(double seconds);

}  // namespace tunectl
