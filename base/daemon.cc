#include "base/daemon.h"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <CLI/CLI.hpp>
#include <condition_variable>
#include <csignal>
#include <thread>

#include "base/confinement.h"
#include "base/deadline.h"
#include "base/error.h"
#include "base/host.h"
#include "base/manual.h"

namespace tunectl {
namespace {

/// Must come before any thread starts, since threads inherit the mask.
std::stop_token stopOnSignal() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::stop_source source;
  std::thread([signals, source]() mutable {
    int received = 0;
    sigwait(&signals, &received);
    source.request_stop();
    sigwait(&signals, &received);
    std::_Exit(128 + received);
  }).detach();
  return source.get_token();
}

void declare(CLI::App& app, const DaemonFlag& flag) {
  if (bool* const* isSet = std::get_if<bool*>(&flag.value)) {
    app.add_flag(flag.name, **isSet, flag.help);
  } else if (auto* const* values = std::get_if<std::vector<std::string>*>(&flag.value)) {
    app.add_option(flag.name, **values, flag.help)
        ->type_name(flag.valueName)
        ->allow_extra_args(false);
  } else {
    app.add_option(flag.name, *std::get<std::string*>(flag.value), flag.help)
        ->type_name(flag.valueName)
        ->required(flag.required);
  }
}

}  // namespace

bool chooseConfinement(bool mayDoWithout) {
  const std::optional<std::string> obstacle = obstacleToConfinement();
  if (!obstacle) return true;
  if (!mayDoWithout) {
    throw InputError("submitted code cannot be confined: " + *obstacle,
                     "use Linux 5.13 or later with `landlock` among its `lsm=` modules; or, if you "
                     "trust every user, add --unconfined");
  }
  spdlog::warn("submitted code is not confined: {}", *obstacle);
  return false;
}

bool sleepUnless(const std::stop_token& stop, double seconds) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  return !std::condition_variable_any().wait_until(lock, stop, secondsFromNow(seconds),
                                                   [&] { return stop.stop_requested(); });
}

int runDaemon(const Daemon& daemon, int argc, const char* const* argv) {
  CLI::App app(daemon.summary, daemon.name);
  app.set_version_flag("--version", daemon.name + " " + version());
  for (const DaemonFlag& flag : daemon.flags) declare(app, flag);
  if (argc == 2 && std::string_view(argv[1]) == "--manual") {
    std::cout << manualOf(app, ".SH SEE ALSO\n.BR tunectl (1)\n");
    return 0;
  }
  try {
    app.parse(argc, argv);
    spdlog::set_default_logger(spdlog::stderr_logger_mt(daemon.name));
    daemon.run(stopOnSignal());
    return 0;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  } catch (const InputError& error) {
    Diagnostic diagnostic = error.diagnostic();
    diagnostic.location.file = daemon.name;
    std::cerr << render(diagnostic) << '\n';
    return 2;
  } catch (const std::exception& error) {
    std::cerr << render({.location = {.file = daemon.name}, .cause = error.what()}) << '\n';
    return 1;
  }
}

}  // namespace tunectl
