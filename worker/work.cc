#include "worker/work.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <charconv>
#include <cmath>
#include <filesystem>
#include <set>
#include <sstream>

#include "base/confinement.h"
#include "base/daemon.h"
#include "base/hash.h"
#include "base/host.h"
#include "base/pattern.h"
#include "base/quantities.h"
#include "meter/checkup.h"
#include "meter/machine.h"
#include "proto/generator.h"
#include "proto/refusal.h"
#include "worker/shift.h"

namespace tunectl::worker {
namespace {

/// Those that the system has installed, by their names and by their paths.
std::vector<std::string> systemCompilers() {
  static const Pattern compiler(R"(cc|c\+\+|(gcc|g\+\+|gfortran|clang|clang\+\+)(-\d+)?)");
  std::set<std::string> found;
  std::istringstream searched(environmentVariable("PATH"));
  for (std::string folder; std::getline(searched, folder, ':');) {
    if (folder != "/usr/local/bin" && folder != "/usr/bin" && folder != "/bin") continue;
    std::error_code missing;
    for (const auto& entry : std::filesystem::directory_iterator(folder, missing)) {
      const std::string name = entry.path().filename();
      if (compiler.matches(name) && access(entry.path().c_str(), X_OK) == 0) {
        found.insert({name, entry.path()});
      }
    }
  }
  return {found.begin(), found.end()};
}

v1::Worker describeWorker(const WorkerOptions& options) {
  v1::Worker worker;
  worker.set_node(options.node.empty() ? hostName() : options.node);
  worker.set_name(fmt::format("{}/{}", worker.node(), getpid()));
  worker.set_instance(randomDigits());
  *worker.mutable_machine() = meter::describeMachine();
  worker.set_version(version());
  worker.set_generator(codeGenerator());
  worker.set_unconfined(obstacleToConfinement().value_or(""));
  *worker.mutable_checkup() = meter::checkUp();
  for (const std::string& rule : options.allowedCompilers) worker.add_allowed_compilers(rule);
  for (const std::string& rule :
       options.isPrivate ? std::vector<std::string>{"* *"} : systemCompilers()) {
    worker.add_allowed_compilers(rule);
  }
  return worker;
}

int64_t memoryLimit(const std::string& mebibytes, const v1::Machine& machine) {
  if (mebibytes.empty()) return machine.memory_bytes() / 4 * 3;
  uint32_t value = 0;
  const auto [end, error] =
      std::from_chars(mebibytes.data(), mebibytes.data() + mebibytes.size(), value);
  if (error != std::errc() || *end != '\0' || value == 0) {
    throw InputError(fmt::format("--memory {}: expected a whole number of MiB", mebibytes));
  }
  return std::min(int64_t{value} << 20, machine.memory_bytes());
}

BenchSettings settingsFor(const WorkerOptions& options) {
  BenchSettings settings = {
      .isConfined = chooseConfinement(options.unconfined || options.isPrivate),
      .trustsCompilers = options.isPrivate,
      .worker = describeWorker(options)};
  settings.worker.mutable_machine()->set_memory_bytes(
      memoryLimit(options.memoryMebibytes, settings.worker.machine()));
  settings.gpu = meter::checkGpu(settings.isConfined, options.unconfined || options.isPrivate);
  *settings.worker.mutable_checkup()->mutable_gpu() = settings.gpu.findings;
  if (settings.gpu.gpu) *settings.worker.mutable_machine()->mutable_gpu() = *settings.gpu.gpu;
  for (const std::string& folder : options.readable) {
    if (!std::filesystem::exists(folder)) {
      throw InputError(fmt::format("--readable {}: there is no such folder", folder));
    }
    settings.readable.push_back(std::filesystem::absolute(folder));
  }
  return settings;
}

}  // namespace

void work(const WorkerOptions& options, const std::stop_token& stop) {
  constexpr double kRetrySeconds = 0.3;
  Endpoint server = options.server;
  if (server.address.empty()) server.address = environmentVariable("TUNECTL_SERVER");
  if (server.address.empty()) throw InputError("no server is named", "give --server ADDRESS");
  checkAddress(server.address);
  meter::keepToPerformanceCores();
  const BenchSettings settings = settingsFor(options);
  Patience patience = {options.idleExit.empty() ? INFINITY
                                                : parseDuration("--idle-exit", options.idleExit)};
  spdlog::info("worker {} is joining the server at {}", settings.worker.name(), server.address);
  for (std::string lastCause; !patience.hasRunOut(); sleepUnless(stop, kRetrySeconds)) {
    if (stop.stop_requested()) return;
    const Clock::time_point start = Clock::now();
    std::string cause;
    try {
      cause = workShift(server, settings, patience, stop);
    } catch (const Refusal& refusal) {
      spdlog::error("{}", refusal.what());
      throw InputError("the server turned this worker away");
    }
    const bool isNews = std::exchange(lastCause, cause) != cause || secondsSince(start) > 1;
    if (isNews && !stop.stop_requested() && !patience.hasRunOut())
      spdlog::warn("waiting for the server: {}", cause);
  }
  spdlog::info("leaving, after {} without a job", options.idleExit);
}

}  // namespace tunectl::worker
