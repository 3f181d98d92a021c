#pragma once

#include <grpcpp/grpcpp.h>

#include <chrono>
#include <memory>
#include <string>

/// How both ends set gRPC up.
namespace tunectl {

std::shared_ptr<grpc::Channel> openChannel(const std::string& address);

void configureServer(grpc::ServerBuilder& builder);

std::chrono::system_clock::time_point callDeadline(double seconds);

}  // namespace tunectl
