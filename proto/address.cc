#include "proto/address.h"

#include <fmt/core.h>
#include <sys/un.h>

#include <charconv>

#include "base/error.h"
#include "base/files.h"
#include "base/host.h"
#include "base/pattern.h"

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

std::string readSetting(const std::string& path, const char* variable) {
  const std::string chosen = path.empty() ? environmentVariable(variable) : path;
  try {
    return chosen.empty() ? "" : readFile(chosen);
  } catch (const SystemError& error) {
    throw InputError(error.what());
  }
}

}  // namespace

std::string tokenFor(const Endpoint& endpoint) {
  constexpr size_t kLongest = 200;
  std::string text = endpoint.tokenFile.empty() ? environmentVariable("TUNECTL_TOKEN") : "";
  if (text.empty()) text = readSetting(endpoint.tokenFile, "TUNECTL_TOKEN_FILE");
  static const Pattern saved("(?:\xEF\xBB\xBF)?\\s*(\\w*)\\s*");
  const auto match = saved.groupsOf(text.substr(0, kLongest));
  if (text.size() > kLongest || match.empty()) {
    throw InputError("what was given as a token is not one",
                     "give the one word that `tunectl tokens add` printed");
  }
  return match[1];
}

std::string authorityFor(const Endpoint& endpoint) {
  std::string text = readSetting(endpoint.caFile, "TUNECTL_CA");
  if (!text.empty() && text.find("-----BEGIN CERTIFICATE-----") == std::string::npos) {
    throw InputError("the file of --ca or TUNECTL_CA holds no certificate",
                     "give the server's server.crt");
  }
  return text;
}

std::string hostOf(const std::string& address) {
  const std::string host = address.substr(0, address.rfind(':'));
  return host.starts_with('[') ? host.substr(1, host.size() - 2) : host;
}

int portOf(const std::string& address) { return std::stoi(address.substr(address.rfind(':') + 1)); }

std::string withPort(const std::string& address, int port) {
  return fmt::format("{}:{}", address.substr(0, address.rfind(':')), port);
}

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
