#include "server/gate.h"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>

#include "base/hash.h"
#include "base/host.h"
#include "base/pattern.h"
#include "proto/records.h"

namespace tunectl::server {
namespace {

constexpr double kCallsPerSecond = 500;
constexpr double kCallsInABurst = 2000;

bool covers(v1::Role held, v1::Role needed) {
  return held == needed || held == v1::ROLE_ADMIN ||
         (held == v1::ROLE_SUBMIT && needed == v1::ROLE_READ);
}

void checkNewToken(const std::string& name, v1::Role role) {
  constexpr size_t kLongestName = 64;
  static const Pattern plain(R"(\w[\w.@-]*)");
  if (name.size() > kLongestName || !plain.matches(name)) {
    throw InputError("a token's name is up to 64 letters, digits and the signs _ . @ -");
  }
  if (role == v1::ROLE_UNSPECIFIED || !v1::Role_IsValid(role)) {
    throw InputError("a token's role is read, submit, worker or admin");
  }
}

}  // namespace

std::string bearerOf(std::string_view authorization) {
  constexpr std::string_view kScheme = "bearer ";
  const bool isBearer =
      std::ranges::equal(authorization.substr(0, kScheme.size()), kScheme, {},
                         [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
  return std::string(isBearer ? authorization.substr(kScheme.size()) : "");
}

Gate::Gate(Ledger& ledger, bool needsTokens, std::string secret)
    : ledger_(ledger),
      needsTokens_(needsTokens),
      secret_(std::move(secret)),
      owner_{.name = userName(), .role = v1::ROLE_ADMIN, .user = userName()} {
  ledger.read([&](Ledger::Lock&) {
    for (const auto& [hash, token] : ledger.store().tokensByHash()) remember(hash, token);
    // A database without tokens has one user, whatever their account is called on this host.
    v1::ListJobsRequest newest;
    newest.set_limit(tokensByHash_.empty() ? 1 : 0);
    for (const v1::Job& job : ledger.store().jobs(newest, std::nullopt)) owner_.user = job.owner();
  });
  if (!needsTokens) tickets_[sha256(ticketFor(owner_))] = "";
}

std::string Gate::ticketFor(const std::string& tokenHash) const {
  return sha256(tokenHash + secret_);
}

void Gate::remember(const std::string& hash, const v1::Token& token) {
  tokensByHash_[hash] = token;
  tickets_[sha256(ticketFor(hash))] = hash;
}

Caller Gate::holderOf(const std::string& hash) const {
  const auto found = tokensByHash_.find(hash);
  if (found != tokensByHash_.end())
    return {found->second.name(), found->second.role(), hash, found->second.user()};
  throw Denied(Denied::Cause::NoToken,
               hash == sha256("") ? "the server needs a token"
                                  : "the server does not know that token, or it was revoked",
               "ask an admin for one, and give it with --token-file or TUNECTL_TOKEN");
}

void Gate::check(const Caller& caller, v1::Role needed) {
  if (!covers(caller.role, needed)) {
    throw Denied(Denied::Cause::WrongRole,
                 fmt::format("the token '{}' has the role {}, and this needs {}", caller.name,
                             nameOf(caller.role), nameOf(needed)),
                 "use another token");
  }
  if (needed == v1::ROLE_WORKER) return;  // The server sets their pace.
  Allowance& allowance = allowances_.try_emplace(caller.name, kCallsInABurst).first->second;
  allowance.calls =
      std::min(kCallsInABurst, allowance.calls + kCallsPerSecond * secondsSince(allowance.counted));
  allowance.counted = Clock::now();
  if (allowance.calls < 1) {
    throw Denied(
        Denied::Cause::TooFast,
        fmt::format("'{}' makes more than {} calls a second", caller.name, kCallsPerSecond),
        "slow down, and try again");
  }
  --allowance.calls;
}

Caller Gate::admit(const std::string& token, v1::Role needed) {
  const std::string hash = sha256(token);
  const std::lock_guard lock(mutex_);
  Caller caller = needsTokens_ ? holderOf(hash) : owner_;
  check(caller, needed);
  return caller;
}

Caller Gate::admitReader(const std::string& ticketOrToken) {
  std::string hash = sha256(ticketOrToken);
  const std::lock_guard lock(mutex_);
  if (const auto ticket = tickets_.find(hash); ticket != tickets_.end()) hash = ticket->second;
  Caller caller = hash.empty() ? owner_ : holderOf(hash);
  check(caller, v1::ROLE_READ);
  return caller;
}

bool Gate::isRevoked(const Caller& caller) {
  const std::lock_guard lock(mutex_);
  return !caller.tokenHash.empty() && !tokensByHash_.contains(caller.tokenHash);
}

v1::Token Gate::addToken(const std::string& name, v1::Role role, bool inherits) {
  checkNewToken(name, role);
  const std::string secret = "tunectl_" + randomDigits();
  v1::Token token;
  token.set_name(name);
  token.set_role(role);
  token.set_created_unix_seconds(std::time(nullptr));
  ledger_.change([&](Ledger::Lock&) {
    const std::lock_guard lock(mutex_);
    if (std::ranges::count(tokensByHash_, name, [](auto& one) { return one.second.name(); }) > 0) {
      throw InputError(fmt::format("there is a token named '{}'", name),
                       "revoke it first, and then give --inherit if it is for the same user");
    }
    const std::string former = ledger_.store().formerUser(name);
    token.set_user(inherits ? former : name + '#' + randomDigits());
    ledger_.store().addToken(token, sha256(secret));
    remember(sha256(secret), token);
    token.set_inherits(inherits);
    token.set_earlier_jobs(ledger_.store().countJobsOf(former));
  });
  token.set_secret(secret);
  return token;
}

void Gate::revokeToken(const std::string& name,
                       const std::function<void(const std::string&, Ledger::Lock&)>& alongside) {
  ledger_.change([&](Ledger::Lock& ledgersLock) {
    const std::lock_guard lock(mutex_);
    const auto found =
        std::ranges::find(tokensByHash_, name, [](auto& one) { return one.second.name(); });
    if (found == tokensByHash_.end()) {
      throw InputError(fmt::format("there is no token named {:?}", name), "see `tunectl tokens`");
    }
    const v1::Token token = found->second;
    tokensByHash_.erase(found);
    ledger_.store().deleteToken(token);
    if (alongside) alongside(token.user(), ledgersLock);
  });
}

v1::TokenList Gate::tokens() {
  const std::lock_guard lock(mutex_);
  std::map<std::string, v1::Token> byName;
  for (const auto& [hash, token] : tokensByHash_) byName[token.name()] = token;
  v1::TokenList list;
  for (const auto& [name, token] : byName) *list.add_tokens() = token;
  return list;
}

}  // namespace tunectl::server
