#pragma once

#include <functional>
#include <stop_token>
#include <string>
#include <variant>
#include <vector>

namespace tunectl {

struct DaemonFlag {
  std::string name;
  std::variant<std::string*, bool*, std::vector<std::string>*> value;
  std::string valueName;
  std::string help;
  bool required = false;
};

struct Daemon {
  std::string name;
  std::string summary;
  std::vector<DaemonFlag> flags;
  /// SIGTERM and SIGINT request the stop.
  std::function<void(const std::stop_token&)> run;
};

/// A daemon's `main`: reads its flags, logs to standard error, runs it, and gives its exit status.
int runDaemon(const Daemon& daemon, int argc, const char* const* argv);

}  // namespace tunectl
