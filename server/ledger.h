#pragma once

#include <functional>
#include <future>
#include <mutex>
#include <optional>

#include "base/deadline.h"
#include "base/error.h"
#include "db/store.h"

namespace tunectl::server {

/// The server is stopping, or does not know the caller's session. The caller may connect again.
class Unavailable : public SystemError {
 public:
  using SystemError::SystemError;
};

/// The store, and the one lock on all of the server's state. An action's result is returned only
/// once all that it could have seen is on disk; actions that come together share one commit.
/// Where the store fails, memory no longer matches it, so every later call throws the cause.
class Ledger {
 public:
  using Lock = std::unique_lock<std::mutex>;

  explicit Ledger(db::Store& store);

  /// For use inside an action.
  db::Store& store() { return store_; }
  void checkRunning() const;

  /// An action takes the lock, to wait with.
  template <typename Action>
  auto read(const Action& action) {
    return run(action, /*writes=*/false);
  }

  /// Reads what is on disk, and so all that has been acknowledged. With a write-ahead log, it waits
  /// neither for the lock nor for a commit.
  void lookUp(const std::function<void(db::Store&)>& reading);

  /// For an action that tells its caller nothing of the store, and so need not wait for a commit.
  void note(const std::function<void()>& action);

  /// It may refuse, with InputError or Unavailable, only before it has changed anything.
  template <typename Action>
  auto change(const Action& action) {
    return run(action, /*writes=*/true);
  }

  /// Calls throw Unavailable from now on. `last` runs under the lock, also after a failure.
  void stop(const std::function<void()>& last);
  /// The same, from inside an action, whose own result is still returned.
  void stopNow() { stopped_ = true; }

 private:
  template <typename Action>
  auto run(const Action& action, bool writes) {
    using Result = std::invoke_result_t<Action, Lock&>;
    if constexpr (std::is_void_v<Result>) {
      transact(action, writes);
    } else {
      std::optional<Result> result;
      transact([&](Lock& lock) { result.emplace(action(lock)); }, writes);
      return *std::move(result);
    }
  }

  void transact(const std::function<void(Lock&)>& action, bool writes);
  void makeDurable(Lock& lock);
  void commit();
  [[noreturn]] void halt(const std::exception& cause);

  db::Store& store_;
  std::mutex readerMutex_;
  std::optional<db::Store> reader_;
  std::mutex mutex_;
  Deadline nextCommit_;
  std::shared_future<void> pendingCommit_;
  bool stopped_ = false;
  std::string fault_;
};

}  // namespace tunectl::server
