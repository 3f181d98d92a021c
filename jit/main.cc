// tune-runner [--confined|--kernels-confined [--gpu] READABLE...]: serves proto/runner.proto on
// standard input and output.

#include <unistd.h>

#include <cstdio>
#include <fstream>

#include <csignal>
#include "base/confinement.h"
#include "base/framing.h"
#include "base/host.h"
#include "jit/child/child.h"
#include "jit/run/roof.h"
#include "jit/session.h"
#include "meter/gpu.h"
#include "meter/machine.h"

namespace tunectl::jit {
namespace {

v1::RunnerReply failure(const std::exception& error, bool badInput) {
  v1::RunnerReply reply;
  reply.mutable_failure()->set_bad_input(badInput);
  reply.mutable_failure()->set_message(error.what());
  return reply;
}

v1::RunnerReply serve(const v1::RunnerRequest& request, std::optional<RecordedBytes>& recorded,
                      std::optional<Session>& session) {
  try {
    v1::RunnerReply reply;
    if (request.has_prepare()) {
      *reply.mutable_ran() = session.emplace(request.prepare(), recorded).original();
    } else if (request.has_captured()) {
      (recorded ? *recorded : recorded.emplace()).append(request.captured());
    } else if (request.has_roof()) {
      *reply.mutable_ran()->mutable_roof() = measureRoof(request.roof().threads());
    } else if (request.has_gpu()) {
      constexpr Limits kLimits = {100, int64_t{4} << 30};
      reply.mutable_ran()->mutable_gpu()->ParseFromString(
          runInChild(kLimits, [] { return meter::describeGpu().SerializeAsString(); }));
    } else if (!session) {
      throw InternalError("the runner was given no kernel to prepare");
    } else if (request.has_compare()) {
      *reply.mutable_ran() = session->compare(request.compare());
    } else if (request.has_retime()) {
      *reply.mutable_ran() = session->retime(request.retime());
    } else if (request.has_race()) {
      *reply.mutable_ran() = session->race(request.race());
    } else {
      *reply.mutable_ran() = session->run(request.run());
    }
    return reply;
  } catch (const InputError& error) {
    return failure(error, /*badInput=*/true);
  } catch (const std::exception& error) {
    return failure(error, /*badInput=*/false);
  }
}

void confine(std::string_view mode, std::vector<std::string> readable) {
  // No limit covers all the ways to take memory, so when it runs out, these should be killed first.
  std::ofstream("/proc/self/oom_score_adj") << 1000;
  if (const std::string moved = environmentVariable("TUNECTL_SYSFS"); !moved.empty())
    readable.push_back(moved);
  const bool withGpu = std::erase(readable, "--gpu") > 0;
  const bool isWhole = mode == "--confined";
  const std::string scratch = environmentVariable("TMPDIR");
  confineChildren([=] { confineToComputing(readable, withGpu); },
                  [=] {
                    if (isWhole && withGpu) confineFilesToBuilding(readable, scratch);
                  });
  if (isWhole) confineToBuilding(readable, scratch, withGpu);
}

}  // namespace
}  // namespace tunectl::jit

int main(int count, char** arguments) {
  using namespace tunectl;
  std::signal(SIGTERM, SIG_IGN);  // A scheduler sends it to all; the parent drains, and ends us.
  try {
    if (count > 1) jit::confine(arguments[1], {arguments + 2, arguments + count});
    meter::keepToPerformanceCores();
    std::optional<jit::RecordedBytes> recorded;
    std::optional<jit::Session> session;
    for (v1::RunnerRequest request; readMessage(STDIN_FILENO, request);) {
      writeMessage(STDOUT_FILENO, jit::serve(request, recorded, session));
    }
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "tune-runner: %s\n", error.what());
    return 1;
  }
}
