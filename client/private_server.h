#pragma once

#include <string>

namespace tunectl::client {

/// The address of the server for this user's database, which is started unless it is listening.
/// It may already be on its way out, so a caller that is turned away asks again.
std::string ensurePrivateServer();

/// Whether anything was ever stored here. Asking makes nothing.
bool hasPrivateDatabase();

}  // namespace tunectl::client
