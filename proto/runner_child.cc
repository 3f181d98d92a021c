#include "proto/runner_child.h"

#include "proto/refusal.h"

namespace tunectl {

// It limits its own children: a limit on its address space would break its probing of extents.
RunnerChild::RunnerChild() : child_({.arguments = {siblingProgram("tune-runner")}}) {}

v1::RunReply RunnerChild::call(const v1::RunnerRequest& request, double limitSeconds) {
  v1::RunnerReply reply;
  child_.call(request, reply, limitSeconds);
  if (reply.has_failure()) throw Refusal(reply.failure());
  return reply.ran();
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

v1::PrepareRequest preparationOf(const v1::KernelSpec& spec, const v1::LowerReply& counting) {
  v1::PrepareRequest request;
  *request.mutable_spec() = spec;
  request.set_counting_text(counting.file_text());
  *request.mutable_counted_lines() = counting.code().counted_lines();
  return request;
}

}  // namespace tunectl
