#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "base/deadline.h"
#include "server/caller.h"
#include "server/ledger.h"

namespace tunectl::server {

/// The token in the value of an `Authorization` header; empty if it has none.
std::string bearerOf(std::string_view authorization);

/// Says who a caller is, and whether they may call. Any thread may use it.
class Gate {
 public:
  /// Without `needsTokens`, whoever reaches gRPC is the server's owner. Tickets derive from
  /// `secret`, and so outlast a restart.
  Gate(Ledger& ledger, bool needsTokens, std::string secret);

  /// These two throw Denied.
  Caller admit(const std::string& token, v1::Role needed);
  /// Over HTTP, where even the owner needs a ticket or a token.
  Caller admitReader(const std::string& ticketOrToken);

  bool isRevoked(const Caller& caller);
  /// A secret that only reads, for a browser's address bar. It ends with the caller's token.
  std::string ticketFor(const Caller& caller) const { return ticketFor(caller.tokenHash); }

  /// The reply alone has the secret. It is a new user's, unless it `inherits`.
  v1::Token addToken(const std::string& name, v1::Role role, bool inherits);
  /// Calls `alongside` with the token's user, in the same action of the ledger.
  void revokeToken(const std::string& name,
                   const std::function<void(const std::string&, Ledger::Lock&)>& alongside = {});
  v1::TokenList tokens();

 private:
  struct Allowance {
    double calls = 0;
    Clock::time_point counted;
  };

  std::string ticketFor(const std::string& tokenHash) const;
  void remember(const std::string& hash, const v1::Token& token);
  Caller holderOf(const std::string& hash) const;
  void check(const Caller& caller, v1::Role needed);

  Ledger& ledger_;
  const bool needsTokens_;
  const std::string secret_;
  Caller owner_;
  std::mutex mutex_;  ///< Taken after the ledger's.
  std::map<std::string, v1::Token> tokensByHash_;
  /// From a ticket's hash to its token's, so that no lookup's time depends on a secret.
  std::map<std::string, std::string> tickets_;
  std::map<std::string, Allowance> allowances_;
};

}  // namespace tunectl::server
