// The limits on what one user asks of a server.

#include <gmock/gmock.h>

#include "server/gate.h"
#include "server/scheduler.h"
#include "tests/support/scratch.h"

namespace tunectl::server {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class Limits : public testing::Test {
 protected:
  Scratch scratch;
  db::Store store{scratch.path("db")};
  Ledger ledger{store};
};

TEST_F(Limits, AFloodOfCallsIsRefusedToItsSenderAlone) {
  Gate gate(ledger, /*needsTokens=*/true, "secret");
  const std::string ada = gate.addToken("ada", v1::ROLE_READ, false).secret();
  const std::string bo = gate.addToken("bo", v1::ROLE_READ, false).secret();
  int admitted = 0;
  const auto flood = [&] {
    for (; admitted < 1'000'000; ++admitted) gate.admit(ada, v1::ROLE_READ);
  };
  EXPECT_THAT(flood, ThrowsMessage<Denied>(HasSubstr("more than 500 calls a second")));
  EXPECT_GE(admitted, 2000);
  EXPECT_EQ(gate.admit(bo, v1::ROLE_READ).name, "bo");
}

TEST_F(Limits, OneUserCannotFillTheQueue) {
  Scheduler scheduler(ledger, {});
  v1::SubmitRequest request;
  request.mutable_options()->set_budget_seconds(1);
  const auto submit = [&](const std::string& user) {
    return scheduler.submit({.name = user, .role = v1::ROLE_SUBMIT, .user = user}, request);
  };
  for (int job = 0; job < 250; ++job) submit("ada");
  EXPECT_THAT([&] { submit("ada"); },
              ThrowsMessage<InputError>(HasSubstr("you already have 250 unfinished jobs")));
  EXPECT_EQ(submit("bo").id(), 251);
}

TEST_F(Limits, ALookupWaitsForNoWriterAndSeesOnlyWhatIsOnDisk) {
  if (!store.hasWriteAheadLog()) GTEST_SKIP() << "the scratch folder is not on a local disk";
  const auto isFound = [&] {
    bool found = false;
    ledger.lookUp([&](db::Store& reader) { found = reader.job(1).has_value(); });
    return found;
  };
  ledger.change([&](Ledger::Lock&) {
    store.addJob({}, {});
    EXPECT_FALSE(isFound());
  });
  EXPECT_TRUE(isFound());
}

TEST(Uploads, AreLimitedForEachUserAndInAllWhileTheyLive) {
  constexpr int64_t kLargest = 512 << 20;
  Uploads uploads;
  EXPECT_THROW(uploads.reserve("ada", kLargest + 1), InputError);
  std::vector<std::shared_ptr<Upload>> held;
  for (const char* user : {"ada", "bo"}) {
    for (int count = 0; count < 4; ++count)
      EXPECT_TRUE(held.emplace_back(uploads.reserve(user, kLargest)));
    EXPECT_FALSE(uploads.reserve(user, 1));
  }
  EXPECT_FALSE(uploads.reserve("cy", 1));
  held.pop_back();
  EXPECT_TRUE(uploads.reserve("cy", kLargest));
}

}  // namespace
}  // namespace tunectl::server
