#include "worker/shift.h"

#include <spdlog/spdlog.h>

#include <thread>

#include "base/daemon.h"
#include "meter/checkup.h"
#include "proto/records.h"
#include "proto/refusal.h"
#include "proto/service.grpc.pb.h"
#include "proto/transport.h"

namespace tunectl::worker {
namespace {

constexpr double kCheckupSeconds = 5;
constexpr double kFetchSeconds = 600;

/// Tasks run in a thread of their own, so that the next order can stop them.
class Shift {
 public:
  Shift(const Endpoint& server, const BenchSettings& settings, Patience& patience)
      : server_(v1::Dispatch::NewStub(openChannel(server))),
        settings_(settings),
        patience_(patience) {}
  ~Shift() {
    ending_ = true;
    release();
  }

  grpc::Status run(const std::stop_token& stop) {
    const auto orders = join(stop);
    const std::jthread steward([&](const std::stop_token& ended) { attend(stop, ended); });
    for (v1::Order order; orders->Read(&order);) {
      if (order.has_task()) begin(order.task());
      if (order.has_release()) release();
      if (order.has_notice()) spdlog::error("{}", order.notice());
    }
    return orders->Finish();
  }

 private:
  std::unique_ptr<grpc::ClientReader<v1::Order>> join(const std::stop_token& stop) {
    const std::stop_callback giveUp(stop, [this] { context_.TryCancel(); });
    auto orders = server_->Join(&context_, settings_.worker);
    orders->WaitForInitialMetadata();
    return orders;
  }

  /// Sends checkups while idle, since load comes and goes and an administrator may follow the
  /// doctor's advice. Then leaves in good order, if that is due before the connection ends.
  void attend(const std::stop_token& stop, const std::stop_token& ended) {
    std::stop_source either;
    const std::stop_callback onStop(stop, [&] { either.request_stop(); });
    const std::stop_callback onEnd(ended, [&] { either.request_stop(); });
    v1::Worker news = settings_.worker;
    while (sleepUnless(either.get_token(), std::min(kCheckupSeconds, patience_.seconds))) {
      std::unique_lock lock(idleness_);
      if (hasJob_) continue;
      if (patience_.hasRunOut()) break;
      lock.unlock();
      *news.mutable_checkup() = meter::checkUp();
      send(news);
    }
    if (ended.stop_requested()) return;
    news.set_draining(true);
    if (send(news)) sleepUnless(ended, kDrainSeconds);
    context_.TryCancel();
  }

  bool send(const v1::Worker& news) {
    grpc::ClientContext context;
    context.set_deadline(callDeadline(2));
    v1::ReportReply reply;
    return server_->Update(&context, news, &reply).ok();
  }

  void setHasJob(bool hasJob) {
    const std::lock_guard lock(idleness_);
    if (std::exchange(hasJob_, hasJob)) patience_.lastBusy = Clock::now();
  }

  void begin(const v1::Task& task) {
    setHasJob(true);
    if (performer_.joinable()) performer_.join();
    if (task.kind() == v1::Task::KIND_PREPARE || !bench_) {
      spdlog::info("job {}: preparing", task.job_id());
      bench_.emplace(settings_, std::bind_front(&Shift::fetchCaptured, this));
    }
    performer_ = std::jthread([this, task] { report(task, bench_->perform(task)); });
  }

  bool fetchCaptured(const v1::Task& task, const std::function<void(std::string_view)>& receive) {
    grpc::ClientContext context;
    context.set_deadline(callDeadline(kFetchSeconds));
    v1::GetCapturedRequest request;
    request.set_lease(task.lease());
    const auto chunks = server_->GetCaptured(&context, request);
    for (v1::Chunk chunk; chunks->Read(&chunk);) receive(chunk.data());
    return chunks->Finish().ok();
  }

  void report(const v1::Task& task, const v1::TaskResult& result) {
    if (ending_) return;
    grpc::ClientContext context;
    context.set_deadline(callDeadline(30));
    v1::ReportReply reply;
    // Leaving gives the lease up, so that the task is not waited for.
    if (!server_->Report(&context, result, &reply).ok()) return context_.TryCancel();
    if (reply.stored() && task.kind() == v1::Task::KIND_TRIAL) {
      spdlog::info("job {}: trial {} is stored, from worker {}: {}", task.job_id(), task.trial(),
                   settings_.worker.name(), nameOf(result.ran().outcome()));
    }
  }

  void release() {
    if (bench_) bench_->dismantle();
    if (performer_.joinable()) performer_.join();
    bench_.reset();
    setHasJob(false);
  }

  std::unique_ptr<v1::Dispatch::Stub> server_;
  const BenchSettings& settings_;
  grpc::ClientContext context_;
  /// A task that is stopped by our leaving has not failed, and must not be reported as if it had.
  std::atomic<bool> ending_ = false;
  std::mutex idleness_;  ///< Guards the next two.
  Patience& patience_;
  bool hasJob_ = false;
  std::optional<Bench> bench_;
  std::jthread performer_;
};

}  // namespace

std::string workShift(const Endpoint& server, const BenchSettings& settings, Patience& patience,
                      const std::stop_token& stop) {
  const grpc::Status status = Shift(server, settings, patience).run(stop);
  if (isRefused(status) || status.error_code() == grpc::StatusCode::INVALID_ARGUMENT) {
    v1::Failure failure;
    failure.set_message(status.error_message());
    throw Refusal(failure);
  }
  return status.ok() ? "it ended the connection" : describe(status);
}

}  // namespace tunectl::worker
