#pragma once

#include <string>
#include <vector>

#include "server/service.h"

namespace tunectl::server {

/// Writes a new key, and a certificate that it signs itself, for these host names and IP addresses.
void makeIdentity(const Identity& files, const std::vector<std::string>& hosts);

/// Throws InputError unless both can be read, and belong together.
void checkIdentity(const Identity& files);

/// Whether the certificate is for this host name or IP address.
bool namesHost(const Identity& files, const std::string& host);

}  // namespace tunectl::server
