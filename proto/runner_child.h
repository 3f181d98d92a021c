#pragma once

#include "base/child.h"
#include "base/files.h"
#include "proto/engine.pb.h"
#include "proto/runner.pb.h"

namespace tunectl {

struct RunnerConfinement {
  bool kernels = false;  ///< The processes that compile in memory, and those that run the code.
  bool whole = false;    ///< Also the runner itself, and the compilers that it starts.
  std::vector<std::string> readable;  ///< Beside the toolchain.
  bool needsScratch = false;          ///< For a compiler's files.
  bool withGpu = false;               ///< Code that runs may reach a GPU's device files.
};

/// The calling side of proto/runner.proto: one tune-runner. Every request throws Refusal where the
/// runner declines, and ChildLost where it dies or passes the limit.
class RunnerChild {
 public:
  explicit RunnerChild(const RunnerConfinement& confinement = {});

  /// Before `prepare`: the next part of a captured call.
  void addCaptured(std::string_view part);
  v1::RunReply prepare(const v1::PrepareRequest& request, double limitSeconds);
  v1::RunReply run(const v1::RunRequest& request, double limitSeconds);
  v1::RunReply race(const v1::RaceRequest& request, double limitSeconds);
  v1::RunReply compare(const v1::CompareRequest& request, double limitSeconds);
  v1::RunReply retime(const v1::RetimeRequest& request, double limitSeconds);
  v1::Roof measureRoof(int threads);
  v1::Gpu describeGpu();

  /// Ends a request under way in another thread.
  void kill() const { child_.kill(); }

 private:
  v1::RunReply call(const v1::RunnerRequest& request, double limitSeconds);

  std::unique_ptr<TemporaryFolder> scratch_;
  Child child_;
};

/// A request without limits. `counting` is the engine's counting code for the kernel.
v1::PrepareRequest preparationOf(const v1::KernelSpec& spec, const v1::LowerReply& counting);

}  // namespace tunectl
