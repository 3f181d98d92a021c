#include "proto/address.h"

#include <fmt/core.h>
#include <sys/un.h>

#include <charconv>

#include "base/error.h"

namespace tunectl {
namespace {

constexpr std::string_view kUnixScheme = "unix:";

bool isHostAndPort(const std::string& address) {
  const size_t colon = address.rfind(':');
  if (colon == 0 || colon == std::string::npos || address.find('/') != std::string::npos) {
    return false;
  }
  uint16_t port = 0;
  const auto [end, error] = std::from_chars(&address[colon + 1], &address[address.size()], port);
  return error == std::errc() && *end == '\0';
}

}  // namespace

std::string socketPathOf(const std::string& address) {
  return address.starts_with(kUnixScheme) ? address.substr(kUnixScheme.size()) : "";
}

void checkAddress(const std::string& address) {
  constexpr size_t kMaxPathBytes = sizeof(sockaddr_un::sun_path) - 1;
  const std::string path = socketPathOf(address);
  if (path.size() > kMaxPathBytes) {
    throw InputError(fmt::format("a socket's path holds at most {} bytes, and {} has {}",
                                 kMaxPathBytes, path, path.size()),
                     "put the socket in a folder with a shorter name");
  }
  if (path.empty() && !isHostAndPort(address)) {
    throw InputError(fmt::format("'{}' is not a server's address", address),
                     "write unix:PATH or HOST:PORT");
  }
}

}  // namespace tunectl
