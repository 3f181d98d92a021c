#pragma once

#include <string>

namespace tunectl {

/// A server, and what a caller needs to reach it over TCP.
struct Endpoint {
  std::string address;
  std::string caFile;     ///< Empty for `$TUNECTL_CA`, or else the system's authorities.
  std::string tokenFile;  ///< Empty for `$TUNECTL_TOKEN`, or else `$TUNECTL_TOKEN_FILE`.
};

/// Empty where there is none. Throws InputError.
std::string tokenFor(const Endpoint& endpoint);
/// In PEM; empty for the system's. Throws InputError.
std::string authorityFor(const Endpoint& endpoint);

/// Throws InputError unless it reads `unix:PATH` or `HOST:PORT`.
void checkAddress(const std::string& address);

/// The path of a `unix:` address; empty for any other.
std::string socketPathOf(const std::string& address);

/// Of a checked `HOST:PORT`, without an IPv6 address's brackets.
std::string hostOf(const std::string& address);
int portOf(const std::string& address);
std::string withPort(const std::string& address, int port);

}  // namespace tunectl
