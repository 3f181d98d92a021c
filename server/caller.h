#pragma once

#include <string>

#include "base/error.h"
#include "proto/service.pb.h"

namespace tunectl::server {

struct Caller {
  std::string name;
  v1::Role role;
  std::string tokenHash;  ///< Empty for the owner of a Unix socket.
};

/// The caller may not do this, at least not now.
class Denied : public InputError {
 public:
  enum class Cause { NoToken, WrongRole, TooFast };

  Denied(Cause cause, std::string what, std::string remedy)
      : InputError(std::move(what), std::move(remedy)), cause_(cause) {}
  Cause cause() const { return cause_; }

 private:
  Cause cause_;
};

inline void requireOwner(const Caller& caller, const v1::Job& job) {
  if (caller.role == v1::ROLE_ADMIN || caller.name == job.submitter()) return;
  throw Denied(Denied::Cause::WrongRole, "job " + std::to_string(job.id()) + " is not yours",
               "ask its submitter or an admin");
}

}  // namespace tunectl::server
