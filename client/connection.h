#pragma once

#include <memory>
#include <string>
#include <vector>

#include "client/arguments.h"
#include "proto/service.pb.h"

namespace tunectl::client {

/// From `--server` or the environment; empty for none.
std::string namedServer(const Arguments& arguments);

/// A session with the named server, or else the private one, which it keeps alive. A call that
/// finds the server gone connects again. Calls throw Refusal for bad input, and else SystemError.
class Connection {
 public:
  explicit Connection(const Arguments& arguments);
  ~Connection();

  bool isPrivate() const { return namedServer_.empty(); }
  const std::string& session() const { return session_; }

  v1::Job submit(const v1::SubmitRequest& request);
  v1::Job job(int64_t id);
  /// Returns once the job differs from `known`, or after so many seconds.
  v1::Job awaitChange(const v1::Job& known, double seconds);
  v1::Job stop(int64_t id, bool confirmLeader);
  std::vector<v1::Job> newestJobs(int limit);
  std::vector<v1::Trial> trials(int64_t jobId);
  std::vector<v1::Job> results(const std::string& meaning, v1::Objective objective);
  /// For the job's objective.
  v1::StoredCode code(const v1::Job& job, bool withSpec);
  v1::WorkerList workers();
  /// With no rates where none is stored.
  v1::Roof roof(const std::string& machineClass, int threads);

 private:
  class Link;

  void connect(double patienceSeconds);
  template <typename Method, typename Request, typename Reply>
  Reply call(Method method, const Request& request, Reply reply, double patienceSeconds);

  std::string namedServer_;
  std::string session_;
  std::unique_ptr<Link> link_;
};

}  // namespace tunectl::client
