#pragma once

#include <optional>
#include <string>

#include "base/framing.h"
#include "base/process.h"

namespace tunectl {

/// A child died or hung over a request. It is gone, and the message says how.
class ChildLost : public SystemError {
 public:
  enum class Cause { Crash, OutOfMemory, Timeout };

  ChildLost(Cause cause, const std::string& what) : SystemError(what), cause_(cause) {}
  Cause cause() const { return cause_; }

 private:
  Cause cause_;
};

/// A child process that answers each framed request with one framed reply.
class Child {
 public:
  explicit Child(const ProcessOptions& options);

  /// Throws ChildLost, after which every call does.
  void call(const google::protobuf::MessageLite& request, google::protobuf::MessageLite& reply,
            double limitSeconds);

  /// Ends a call under way in another thread.
  void kill() const { process_.kill(); }

 private:
  ChildLost explainLoss();

  std::string name_;
  Process process_;
};

}  // namespace tunectl
