#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/deadline.h"
#include "client/arguments.h"
#include "proto/address.h"
#include "proto/service.pb.h"

namespace tunectl::client {

/// From `--server` or the environment; empty for none.
std::string namedServer(const Arguments& arguments);

/// Throws unless the server would take a worker that came with these credentials.
void checkWorkerAccess(const Endpoint& endpoint);

/// A session with the named server, or else the private one, which it keeps alive. A call that
/// finds the server gone connects again. Calls throw Refusal for bad input, and else SystemError.
class Connection {
 public:
  explicit Connection(const Arguments& arguments);
  ~Connection();

  bool isPrivate() const { return named_.address.empty(); }
  const std::string& session() const { return session_; }

  /// With the bytes of a captured call, if there are any.
  v1::Job submit(const v1::SubmitRequest& request, std::string_view captured = {});
  v1::Job job(int64_t id);
  /// Returns once the job differs from `known`, or after so many seconds.
  v1::Job awaitChange(const v1::Job& known, double seconds);
  v1::Job stop(int64_t id, bool confirmLeader);
  v1::Job resume(const v1::ResumeJobRequest& request, std::string_view captured = {});
  v1::Job forget(int64_t id);
  std::vector<v1::Job> jobs(const v1::ListJobsRequest& request);
  /// Every job that holds some key's best, newest first.
  std::vector<v1::Job> bests();
  std::vector<v1::Trial> trials(int64_t jobId);
  /// Borrowed ones included.
  std::vector<v1::Job> results(const v1::InspectedKernel& kernel, v1::Objective objective);
  /// For the job's objective.
  v1::StoredCode code(const v1::Job& job, bool withSpec);
  v1::WorkerList workers();
  /// With no rates where none is stored.
  v1::Roof roof(const std::string& machineClass, int threads);
  /// Empty where the server has none.
  std::string dashboard();
  v1::GrantList share(const v1::ShareRequest& request);
  v1::GrantList grants();
  /// Under this session. Returns its number.
  int64_t saveProgram(v1::ProgramRecord record);

  // For admins.
  v1::Token addToken(const std::string& name, v1::Role role, bool inherits);
  void revokeToken(const std::string& name);
  v1::TokenList tokens();
  void backUp(const std::function<void(std::string_view)>& receive);
  v1::PruneReply prune(double olderThanSeconds);
  v1::ImportReply import(const v1::ExportedResult& result);

 private:
  class Link;

  Deadline deadlineFor(double patienceSeconds) const;
  v1::Job sendWith(v1::SubmitPart first, std::string_view captured);
  void connect(double patienceSeconds);
  /// Comes before a call that is not tried again, since what it sends might be stored twice.
  void renewSession();
  template <typename Method, typename Request, typename Reply>
  Reply call(Method method, const Request& request, Reply reply, double patienceSeconds,
             double callSeconds = 30);

  Endpoint named_;
  std::string session_;
  bool isHurried_;  ///< A build waits, and has the original to fall back on.
  std::unique_ptr<Link> link_;
};

}  // namespace tunectl::client
