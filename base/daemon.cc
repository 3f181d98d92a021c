#include "base/daemon.h"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <thread>

#include "base/error.h"
#include "base/host.h"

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

int runDaemon(const Daemon& daemon, int argc, const char* const* argv) {
  CLI::App app(daemon.summary, daemon.name);
  app.set_version_flag("--version", daemon.name + " " + version());
  for (const DaemonFlag& flag : daemon.flags) declare(app, flag);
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
