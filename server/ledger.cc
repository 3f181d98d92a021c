#include "server/ledger.h"

#include <fmt/core.h>

#include <thread>

namespace tunectl::server {
namespace {

constexpr double kLongestGatheringSeconds = 0.01;

}  // namespace

Ledger::Ledger(db::Store& store) : store_(store) {
  store.deferCommits();
  if (store.hasWriteAheadLog()) reader_ = store.reader();
}

void Ledger::lookUp(const std::function<void(db::Store&)>& reading) {
  if (!reader_) return read([&](Lock&) { reading(store_); });
  const std::lock_guard lock(readerMutex_);
  reader_->inSnapshot([&] { reading(*reader_); });
}

void Ledger::note(const std::function<void()>& action) {
  const Lock lock(mutex_);
  checkRunning();
  action();
}

void Ledger::checkRunning() const {
  if (!fault_.empty()) throw SystemError(fault_);
  if (stopped_) throw Unavailable("the server is stopping");
}

void Ledger::transact(const std::function<void(Lock&)>& action, bool writes) {
  Lock lock(mutex_);
  checkRunning();
  try {
    action(lock);
  } catch (const InputError&) {
    throw;
  } catch (const Unavailable&) {
    throw;
  } catch (const std::exception& error) {
    if (!writes) throw;
    halt(error);
  }
  makeDurable(lock);
}

/// The first to need a commit makes it. The others wait for that without the lock, which hundreds
/// would otherwise queue for only to leave.
void Ledger::makeDurable(Lock& lock) {
  if (!fault_.empty()) throw SystemError(fault_);
  if (!store_.hasUncommitted()) return;
  if (const std::shared_future<void> pending = pendingCommit_; pending.valid()) {
    lock.unlock();
    return pending.get();
  }
  std::promise<void> promise;
  pendingCommit_ = promise.get_future();
  const Deadline due = nextCommit_;
  lock.unlock();
  std::this_thread::sleep_until(due);
  lock.lock();
  pendingCommit_ = {};
  try {
    commit();
  } catch (const SystemError&) {
    promise.set_exception(std::current_exception());
    throw;
  }
  lock.unlock();
  promise.set_value();
}

void Ledger::commit() {
  if (!fault_.empty()) throw SystemError(fault_);
  const Clock::time_point start = Clock::now();
  try {
    store_.commit();
  } catch (const SystemError& error) {
    halt(error);
  }
  // A commit holds the lock, so the next waits long enough for actions to get most of the time.
  nextCommit_ = secondsFromNow(std::min(3 * secondsSince(start), kLongestGatheringSeconds));
}

void Ledger::halt(const std::exception& cause) {
  if (fault_.empty()) fault_ = fmt::format("the server has stopped: {}", cause.what());
  throw SystemError(fault_);
}

void Ledger::stop(const std::function<void()>& last) {
  const Lock lock(mutex_);
  stopped_ = true;
  last();
}

}  // namespace tunectl::server
