#include "server/ledger.h"

#include <fmt/core.h>

namespace tunectl::server {

void Ledger::checkRunning() const {
  if (!fault_.empty()) throw SystemError(fault_);
  if (stopped_) throw Unavailable("the server is stopping");
}

void Ledger::transact(const std::function<void(Lock&)>& action, bool writes) {
  ++queueing_;
  Lock lock(mutex_);
  --queueing_;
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

void Ledger::makeDurable(Lock& lock) {
  constexpr std::chrono::milliseconds kLongestGathering(2);
  const uint64_t before = commits_;
  if (store_.hasUncommitted() && queueing_ > 0) {
    committed_.wait_for(lock, kLongestGathering, [&] { return commits_ != before; });
  }
  if (commits_ != before) return;
  if (!fault_.empty()) throw SystemError(fault_);
  if (!store_.hasUncommitted()) return;
  try {
    store_.commit();
  } catch (const SystemError& error) {
    halt(error);
  }
  ++commits_;
  committed_.notify_all();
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
