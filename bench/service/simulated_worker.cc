#include "bench/service/simulated_worker.h"

#include <random>
#include <thread>

#include "base/deadline.h"
#include "proto/generator.h"
#include "proto/service.grpc.pb.h"
#include "proto/transport.h"

namespace tunectl::bench {
namespace {

v1::Worker workerNumber(int number) {
  v1::Worker worker;
  worker.set_name("node" + std::to_string(number));
  worker.set_node(worker.name());
  worker.set_generator(codeGenerator());
  v1::Machine& machine = *worker.mutable_machine();
  machine.set_machine_class("simulated");
  for (const int bytes : {32 << 10, 1 << 20, 32 << 20}) machine.add_cache_bytes(bytes);
  machine.set_vector_bytes(64);
  machine.set_vector_registers(32);
  machine.set_cores(32);
  return worker;
}

v1::TaskResult resultOf(const v1::Task& task, double seconds) {
  v1::TaskResult result;
  result.set_lease(task.lease());
  result.set_prepared(true);
  v1::RunReply& ran = *result.mutable_ran();
  ran.set_outcome(v1::OUTCOME_OK);
  ran.mutable_measurement()->set_seconds(task.kind() == v1::Task::KIND_PREPARE ? 1 : seconds);
  for (int sample = 0; sample < 9; ++sample) ran.mutable_measurement()->add_samples(seconds);
  if (task.kind() == v1::Task::KIND_RACE) {
    for (int k = 0; k < task.others_size(); ++k) ran.add_finalists()->set_seconds(seconds);
  } else if (task.kind() == v1::Task::KIND_CONFIRM) {
    ran.mutable_baseline()->set_seconds(1);
    ran.add_verdicts()->set_wins(true);
    result.mutable_code()->set_helpers(std::string(20'000, ';'));
  }
  return result;
}

}  // namespace

void simulateWorker(const Endpoint& server, int number, double trialSeconds,
                    std::atomic<int64_t>& stored, const std::stop_token& stop) {
  const auto dispatch = v1::Dispatch::NewStub(openChannel(server));
  std::mt19937 random(number);
  grpc::ClientContext joined;
  joined.set_wait_for_ready(true);
  const std::stop_callback leave(stop, [&] { joined.TryCancel(); });
  const auto orders = dispatch->Join(&joined, workerNumber(number));
  for (v1::Order order; orders->Read(&order);) {
    if (!order.has_task()) continue;
    const bool isTrial = order.task().kind() == v1::Task::KIND_TRIAL;
    if (isTrial) std::this_thread::sleep_until(secondsFromNow(trialSeconds));
    grpc::ClientContext context;
    v1::ReportReply reply;
    const double seconds = std::uniform_real_distribution(0.1, 0.9)(random);
    if (dispatch->Report(&context, resultOf(order.task(), seconds), &reply).ok() &&
        reply.stored() && isTrial)
      ++stored;
  }
  orders->Finish();
}

}  // namespace tunectl::bench
