#pragma once

#include <gmock/gmock.h>

#include <map>
#include <memory>
#include <nlohmann/json.hpp>

#include "base/process.h"
#include "tests/support/eventually.h"
#include "tests/support/scratch.h"

namespace tunectl {

using Json = nlohmann::json;
using Words = std::vector<std::string>;

/// A kernel that any tuning speeds up by far more than a busy machine can hide.
inline const std::string kMatmul = R"(// tune: size(n=256)
void matmul(int n, double c[n][n], double a[n][n], double b[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) c[i][j] += a[i][k] * b[k][j];
}
)";

/// For a job of one trial whose gain is beside the point. Under five seconds, a worker does not
/// measure its roof, and it takes the fewest samples.
inline const std::string kHurried = "--budget=4s";

/// A folder with its own TUNECTL_HOME and `matmul.c`, in which a test runs the real programs.
class Site : public testing::Test {
 protected:
  Site();
  /// Waits until none of them is left, and fails the test if one stays.
  ~Site() override;

  ProgramResult tunectl(const Words& arguments) const;
  /// Adds `--json`, and expects success.
  Json json(Words arguments) const;
  /// Starts any of the programs. Standard error is kept for `takeErrors`.
  std::unique_ptr<Process> start(const std::string& program, const Words& arguments) const;
  std::unique_ptr<Process> startProgram(const Words& command) const;
  /// Reads the output of a started program to its end.
  static ProgramResult finish(Process& process);

  /// Starts a server of the site's own on this address, and points later commands at it. On TCP
  /// it is set up first, and they act as its admin.
  std::unique_ptr<Process> startServer(const std::string& address, const Words& flags = {});
  std::unique_ptr<Process> startServer() { return startServer("unix:" + scratch.path("socket")); }
  const std::string& serverAddress() const { return serverAddress_; }
  std::unique_ptr<Process> startWorker(const std::string& node, const Words& flags = {}) const;
  bool awaitWorkers(size_t count) const;

  /// Waits until `show` of the job, which need not exist yet, satisfies the condition.
  bool awaitJob(int id, const std::function<bool(const Json&)>& holds) const;
  bool awaitLeader(int id) const;

  /// The processes that were started from this site and still run, by name.
  std::multimap<std::string, pid_t> processes() const;
  static pid_t parentOf(pid_t pid);

  Scratch scratch;
  std::map<std::string, std::string> environment;  ///< For each program, beside the site's own.
  Words launcher;                                  ///< Goes before each command.

 private:
  /// It ends PATH, which is all that a confined child keeps of its environment.
  std::string mark() const { return ':' + scratch.path("bin"); }

  std::string serverAddress_;
};

}  // namespace tunectl
