#include "server/sharing.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "server/privacy.h"

namespace tunectl::server {
namespace {

void give(db::Store& store, const std::string& owner, const v1::Grant& grant) {
  const auto isReader = [&](const auto& entry) {
    return entry.second.name() == grant.reader() && entry.second.role() != v1::ROLE_WORKER;
  };
  if (std::ranges::none_of(store.tokensByHash(), isReader)) {
    throw InputError(fmt::format("there is no user named {:?}", grant.reader()),
                     "give the name of their token");
  }
  store.addGrant(owner, grant);
}

void withdraw(db::Store& store, const std::string& owner, const v1::Grant& grant) {
  v1::Grant everything = grant;
  everything.clear_job_id();
  if (grant.job_id() != 0 && store.isGranted(owner, everything)) {
    throw InputError(fmt::format("{0} would still see job {1}, since all of its owner's jobs are "
                                 "shared with {0}",
                                 grant.reader(), grant.job_id()),
                     "withdraw that grant, with --all");
  }
  if (!store.deleteGrant(owner, grant)) {
    throw InputError(fmt::format("{:?} has no such grant", grant.reader()), "see `tunectl share`");
  }
}

}  // namespace

v1::GrantList share(Ledger& ledger, const Caller& caller, const v1::ShareRequest& request) {
  const v1::Grant& grant = request.grant();
  ledger.change([&](Ledger::Lock&) {
    db::Store& store = ledger.store();
    const std::string owner =
        grant.job_id() == 0 ? caller.user : changeableJob(store, caller, grant.job_id()).owner();
    request.withdraws() ? withdraw(store, owner, grant) : give(store, owner, grant);
  });
  spdlog::info(
      "{}: {} {} by {}", grant.job_id() == 0 ? "all jobs" : fmt::format("job {}", grant.job_id()),
      request.withdraws() ? "no longer shared with" : "shared with", grant.reader(), caller.name);
  return grantsOf(ledger, caller);
}

v1::GrantList grantsOf(Ledger& ledger, const Caller& caller) {
  return ledger.read([&](Ledger::Lock&) {
    const std::vector<v1::Grant> grants = ledger.store().grantsOf(caller.user, caller.isAdmin());
    v1::GrantList list;
    list.mutable_grants()->Add(grants.begin(), grants.end());
    return list;
  });
}

}  // namespace tunectl::server
