#include "proto/runner_child.h"

#include "proto/refusal.h"

namespace tunectl {
namespace {

/// It limits its own children: a limit on its address space would break its probing of extents.
ProcessOptions optionsFor(const RunnerConfinement& confinement, const TemporaryFolder* scratch) {
  ProcessOptions options = {.arguments = {siblingProgram("tune-runner")},
                            .hidesEnvironment = confinement.whole};
  if (scratch != nullptr) options.environment["TMPDIR"] = scratch->path();
  if (!confinement.kernels) return options;
  options.arguments.emplace_back(confinement.whole ? "--confined" : "--kernels-confined");
  if (confinement.withGpu) {
    options.arguments.emplace_back("--gpu");
    options.environment["CUDA_CACHE_DISABLE"] = "1";  // It lies in a home, which is out of reach.
  }
  options.arguments.insert(options.arguments.end(), confinement.readable.begin(),
                           confinement.readable.end());
  return options;
}

}  // namespace

RunnerChild::RunnerChild(const RunnerConfinement& confinement)
    : scratch_(confinement.needsScratch ? std::make_unique<TemporaryFolder>() : nullptr),
      child_(optionsFor(confinement, scratch_.get())) {}

v1::RunReply RunnerChild::call(const v1::RunnerRequest& request, double limitSeconds) {
  v1::RunnerReply reply;
  child_.call(request, reply, limitSeconds);
  if (reply.has_failure()) throw Refusal(reply.failure());
  return reply.ran();
}

void RunnerChild::addCaptured(std::string_view part) {
  constexpr double kLimitSeconds = 60;
  v1::RunnerRequest message;
  message.set_captured(part.data(), part.size());
  call(message, kLimitSeconds);
}

v1::RunReply RunnerChild::prepare(const v1::PrepareRequest& request, double limitSeconds) {
  v1::RunnerRequest message;
  *message.mutable_prepare() = request;
  return call(message, limitSeconds);
}

v1::RunReply RunnerChild::run(const v1::RunRequest& request, double limitSeconds) {
  v1::RunnerRequest message;
  *message.mutable_run() = request;
  return call(message, limitSeconds);
}

v1::RunReply RunnerChild::race(const v1::RaceRequest& request, double limitSeconds) {
  v1::RunnerRequest message;
  *message.mutable_race() = request;
  return call(message, limitSeconds);
}

v1::RunReply RunnerChild::compare(const v1::CompareRequest& request, double limitSeconds) {
  v1::RunnerRequest message;
  *message.mutable_compare() = request;
  return call(message, limitSeconds);
}

v1::RunReply RunnerChild::retime(const v1::RetimeRequest& request, double limitSeconds) {
  v1::RunnerRequest message;
  *message.mutable_retime() = request;
  return call(message, limitSeconds);
}

v1::Roof RunnerChild::measureRoof(int threads) {
  constexpr double kLimitSeconds = 120;
  v1::RunnerRequest message;
  message.mutable_roof()->set_threads(threads);
  return call(message, kLimitSeconds).roof();
}

v1::Gpu RunnerChild::describeGpu() {
  constexpr double kLimitSeconds = 120;
  v1::RunnerRequest message;
  message.set_gpu(true);
  return call(message, kLimitSeconds).gpu();
}

v1::PrepareRequest preparationOf(const v1::KernelSpec& spec, const v1::LowerReply& counting) {
  v1::PrepareRequest request;
  *request.mutable_spec() = counting.has_lifted() ? counting.lifted() : spec;
  request.set_counting_text(counting.file_text());
  *request.mutable_counted_lines() = counting.code().counted_lines();
  return request;
}

}  // namespace tunectl
