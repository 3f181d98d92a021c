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
  /// SIGTERM and SIGINT request the stop, and a second one ends the process at once.
  std::function<void(const std::stop_token&)> run;
};

/// A daemon's `main`: reads its flags, logs to standard error, runs it, and gives its exit status.
int runDaemon(const Daemon& daemon, int argc, const char* const* argv);

/// Whether a daemon can confine its children. If not, it warns where it `mayDoWithout`, and else
/// throws InputError.
bool chooseConfinement(bool mayDoWithout);

/// False where the stop came first.
bool sleepUnless(const std::stop_token& stop, double seconds);

/// How long a daemon that is asked to stop waits for tasks under way. Slurm and Kubernetes kill it
/// after 30 s.
inline constexpr double kDrainSeconds = 20;

}  // namespace tunectl
