#include "worker/work.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <charconv>
#include <condition_variable>
#include <thread>

#include "base/host.h"
#include "meter/checkup.h"
#include "meter/machine.h"
#include "proto/service.grpc.pb.h"
#include "proto/transport.h"
#include "worker/bench.h"

namespace tunectl::worker {
namespace {

constexpr std::chrono::seconds kCheckupPeriod{5};

v1::Worker describeWorker(const WorkerOptions& options) {
  v1::Worker worker;
  worker.set_node(options.node.empty() ? hostName() : options.node);
  worker.set_name(fmt::format("{}/{}", worker.node(), getpid()));
  *worker.mutable_machine() = meter::describeMachine();
  worker.set_version(version());
  *worker.mutable_checkup() = meter::checkUp();
  for (const std::string& rule : options.allowedCompilers) worker.add_allowed_compilers(rule);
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
  return int64_t{value} << 20;
}

/// One connection to the server. Tasks run in a thread of their own, so that the next order can
/// stop them. What is under way when the connection ends is dropped: its lease has ended too.
class Shift {
 public:
  Shift(v1::Dispatch::Stub& server, const v1::Worker& worker, int64_t memoryLimitBytes)
      : server_(server), worker_(worker), memoryLimitBytes_(memoryLimitBytes) {}
  ~Shift() {
    ending_ = true;
    release();
  }

  grpc::Status run(const std::stop_token& stop) {
    context_.set_wait_for_ready(true);
    const std::stop_callback leave(stop, [this] { context_.TryCancel(); });
    const auto orders = server_.Join(&context_, worker_);
    orders->WaitForInitialMetadata();
    if (!stop.stop_requested()) spdlog::info("{} has reached the server", worker_.name());
    const std::jthread examiner([this](const std::stop_token& done) { sendCheckups(done); });
    for (v1::Order order; orders->Read(&order);) {
      hasJob_ = order.has_task();
      order.has_task() ? begin(order.task()) : release();
    }
    return orders->Finish();
  }

 private:
  /// Load comes and goes, and an administrator may follow the doctor's advice.
  void sendCheckups(const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any never;
    while (!never.wait_for(lock, stop, kCheckupPeriod, [&] { return stop.stop_requested(); })) {
      if (hasJob_) continue;
      v1::Worker examined = worker_;
      *examined.mutable_checkup() = meter::checkUp();
      grpc::ClientContext context;
      context.set_deadline(callDeadline(2));
      v1::ReportReply reply;
      server_.Update(&context, examined, &reply);
    }
  }

  void begin(const v1::Task& task) {
    if (performer_.joinable()) performer_.join();
    if (task.kind() == v1::Task::KIND_PREPARE || !bench_) {
      spdlog::info("job {}: preparing", task.job_id());
      bench_.emplace(worker_, memoryLimitBytes_);
    }
    performer_ = std::jthread([this, task] { report(bench_->perform(task)); });
  }

  void report(const v1::TaskResult& result) {
    if (ending_) return;
    grpc::ClientContext context;
    context.set_deadline(callDeadline(30));
    v1::ReportReply reply;
    // Leaving gives the lease up, so that the task is not waited for.
    if (!server_.Report(&context, result, &reply).ok()) context_.TryCancel();
  }

  void release() {
    if (bench_) bench_->dismantle();
    if (performer_.joinable()) performer_.join();
    bench_.reset();
  }

  v1::Dispatch::Stub& server_;
  const v1::Worker& worker_;
  int64_t memoryLimitBytes_;
  grpc::ClientContext context_;
  /// A task that is stopped by our leaving has not failed, and must not be reported as if it had.
  std::atomic<bool> ending_ = false;
  std::atomic<bool> hasJob_ = false;
  std::optional<Bench> bench_;
  std::jthread performer_;
};

}  // namespace

void work(const WorkerOptions& options, const std::stop_token& stop) {
  meter::keepToPerformanceCores();
  const v1::Worker worker = describeWorker(options);
  const int64_t memoryLimitBytes = memoryLimit(options.memoryMebibytes, worker.machine());
  const auto server = v1::Dispatch::NewStub(openChannel(options.server));
  while (true) {
    spdlog::info("waiting for the server at {}", options.server);
    const grpc::Status status = Shift(*server, worker, memoryLimitBytes).run(stop);
    if (stop.stop_requested()) return;
    spdlog::warn("lost the server: {}", status.error_message());
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
  }
}

}  // namespace tunectl::worker
