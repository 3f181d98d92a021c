#pragma once

#include "base/child.h"
#include "proto/engine.pb.h"
#include "proto/runner.pb.h"

namespace tunectl {

/// The calling side of proto/runner.proto: one tune-runner. Every request throws Refusal where the
/// runner declines, and ChildLost where it dies or passes the limit.
class RunnerChild {
 public:
  RunnerChild();

  v1::RunReply prepare(const v1::PrepareRequest& request, double limitSeconds);
  v1::RunReply run(const v1::RunRequest& request, double limitSeconds);
  v1::RunReply race(const v1::RaceRequest& request, double limitSeconds);
  v1::RunReply compare(const v1::CompareRequest& request, double limitSeconds);
  v1::RunReply retime(const v1::RetimeRequest& request, double limitSeconds);
  v1::Roof measureRoof(int threads);

  /// Ends a request under way in another thread.
  void kill() const { child_.kill(); }

 private:
  v1::RunReply call(const v1::RunnerRequest& request, double limitSeconds);

  Child child_;
};

/// A request without limits. `counting` is the engine's counting code for the kernel.
v1::PrepareRequest preparationOf(const v1::KernelSpec& spec, const v1::LowerReply& counting);

}  // namespace tunectl
