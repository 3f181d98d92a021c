#pragma once

#include <string>

#include "base/error.h"
#include "proto/service.pb.h"

namespace tunectl::server {

struct Caller {
  std::string name;
  v1::Role role;
  std::string tokenHash;  ///< Empty for the owner of a Unix socket.
  std::string user;       ///< What their jobs have as `owner`. A name may pass to someone else.

  bool isAdmin() const { return role == v1::ROLE_ADMIN; }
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

}  // namespace tunectl::server
