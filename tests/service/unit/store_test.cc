#include "db/store.h"

#include <SQLiteCpp/SQLiteCpp.h>
#include <gmock/gmock.h>

#include "base/error.h"
#include "db/migrations.h"
#include "proto/records.h"
#include "tests/support/scratch.h"

namespace tunectl::db {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr v1::Objective kTime = v1::OBJECTIVE_TIME;

v1::Job queuedJob() {
  v1::Job job;
  job.set_state(v1::JOB_STATE_QUEUED);
  job.mutable_key()->set_meaning("abc");
  v1::Size& size = *job.mutable_key()->add_sizes();
  size.set_name("n");
  size.set_value(100);
  job.mutable_machine()->set_machine_class("small");
  return job;
}

v1::Trial trialOf(int number, const std::string& recipe, v1::Outcome outcome) {
  v1::Trial trial;
  trial.set_number(number);
  trial.mutable_candidate()->set_recipe(recipe);
  trial.set_outcome(outcome);
  return trial;
}

v1::Job addBest(Store& store, v1::Job job) {
  job = store.addJob(job, {});
  job.set_state(v1::JOB_STATE_DONE);
  job.set_best_job_id(job.id());
  job.mutable_result();
  store.saveResults(job, {});
  return job;
}

TEST(Store, KeepsJobsAndTrialsWhenOpenedAgain) {
  const Scratch scratch;
  v1::KernelSpec spec;
  spec.mutable_source()->mutable_main()->set_text(std::string("/* caf\xe9 */\0'--", 14));
  {
    Store store(scratch.path("db"));
    const v1::Job job = store.addJob(queuedJob(), spec);
    store.saveTrial(job, trialOf(1, "a", v1::OUTCOME_UNSPECIFIED));
    store.saveTrial(job, trialOf(2, "b'); DROP TABLE jobs; --", v1::OUTCOME_UNSPECIFIED));
    store.saveTrial(job, trialOf(1, "a", v1::OUTCOME_CRASH));
    addBest(store, queuedJob());
  }
  Store store(scratch.path("db"));
  ASSERT_EQ(store.unfinishedJobs().size(), 1U);
  EXPECT_EQ(store.unfinishedJobs()[0].id(), 1);
  v1::ListJobsRequest newest;
  newest.set_limit(1);
  EXPECT_EQ(store.jobs(newest, std::nullopt).at(0).id(), 2);
  EXPECT_EQ(store.spec(1).SerializeAsString(), spec.SerializeAsString());
  EXPECT_EQ(store.allTrials(1).size(), 2U);
  ASSERT_EQ(store.finishedTrials(1, 0, 10).size(), 1U);
  EXPECT_EQ(store.finishedTrials(1, 0, 10)[0].outcome(), v1::OUTCOME_CRASH);
  EXPECT_TRUE(store.finishedTrials(1, 1, 10).empty());
  EXPECT_FALSE(store.job(3));
}

TEST(Store, ARefusedTrialLeavesItsJobAsItWas) {
  const Scratch scratch;
  Store store(scratch.path("db"));
  v1::Job job = store.addJob(queuedJob(), {});
  store.saveTrial(job, trialOf(1, "a", v1::OUTCOME_OK));
  job.set_trials(2);
  EXPECT_THROW(store.saveTrial(job, trialOf(2, "a", v1::OUTCOME_OK)), SystemError);
  EXPECT_EQ(store.job(job.id())->trials(), 0);
}

TEST(Store, EveryPartOfAKeyTellsResultsApart) {
  const Scratch scratch;
  Store store(scratch.path("db"));
  const v1::Job stored = addBest(store, queuedJob());
  const auto finds = [&](const std::function<void(v1::KernelKey&)>& change) {
    v1::KernelKey key = stored.key();
    change(key);
    return store.best(key, "small", kTime).has_value();
  };
  EXPECT_TRUE(finds([](auto& key) { key.mutable_sizes(0)->set_origin("elsewhere"); }));
  EXPECT_FALSE(finds([](auto& key) { key.mutable_sizes(0)->set_value(101); }));
  EXPECT_FALSE(finds([](auto& key) { key.set_meaning("abd"); }));
  EXPECT_FALSE(finds([](auto& key) { key.add_settings()->set_name("mode"); }));
  EXPECT_FALSE(finds([](auto& key) { key.set_threads(2); }));
  EXPECT_FALSE(finds([](auto& key) { key.set_floating_point(v1::FLOATING_POINT_RELAXED); }));
  EXPECT_FALSE(finds([](auto& key) { key.set_cold(true); }));
  EXPECT_FALSE(store.best(stored.key(), "large", kTime));
  EXPECT_FALSE(store.best(stored.key(), "small", v1::OBJECTIVE_ENERGY));

  const v1::Job later = addBest(store, queuedJob());
  ASSERT_EQ(store.bests("abc", kTime).size(), 1U);
  EXPECT_EQ(store.bests("abc", kTime)[0].id(), later.id());
}

TEST(Store, KeepsOneRoofForEachClassAndThreadCount) {
  const Scratch scratch;
  Store store(scratch.path("db"));
  v1::Roof roof;
  for (const int threads : {1, 2, 1}) {
    roof.set_threads(threads);
    roof.add_bytes_per_second(1e9);
    store.saveRoof("small", roof);
  }
  EXPECT_EQ(store.roofsByThreads("small").size(), 2U);
  EXPECT_EQ(store.roofsByThreads("small").at(1).bytes_per_second_size(), 3);
  EXPECT_TRUE(store.roofsByThreads("large").empty());
}

TEST(Store, ResultsOfTheFirstSchemaBecomeThoseForTime) {
  const Scratch scratch;
  v1::Job job = queuedJob();
  job.set_id(7);
  job.mutable_result()->set_recipe("tile(S0: i=8)");
  v1::TunedCode code;
  code.set_helpers("static void f(void);");
  {
    SQLite::Database old(scratch.path("db"), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE);
    migrate(old, 1);
    for (const auto& [sql, record] : std::vector<std::pair<const char*, std::string>>{
             {"INSERT INTO jobs VALUES (7, 'done', ?)", job.SerializeAsString()},
             {"INSERT INTO code VALUES (7, ?)", code.SerializeAsString()},
             {"INSERT INTO bests VALUES ('abc', ?, 'small', 7)",
              " size(n=100) set() threads(0) fp(strict)"}}) {
      SQLite::Statement insert(old, sql);
      insert.bind(1, record);
      insert.exec();
    }
  }
  Store store(scratch.path("db"));
  EXPECT_EQ(store.best(job.key(), "small", kTime).value().result().recipe(), "tile(S0: i=8)");
  EXPECT_EQ(store.code(7, kTime).value().helpers(), code.helpers());
}

TEST(Store, JobsOfTheFourthSchemaGetOwnersWhoEachHaveABest) {
  const Scratch scratch;
  const v1::KernelKey key = queuedJob().key();
  {
    SQLite::Database old(scratch.path("db"), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE);
    migrate(old, 4);
    int id = 0;
    for (const auto& [submitter, importer, seconds] :
         {std::tuple("ada", "", 3.0), {"bo", "", 1.0}, {"ada", "", 2.0}, {"ada", "admin", 1.5}}) {
      v1::Job job = queuedJob();
      job.set_id(++id);
      job.set_state(v1::JOB_STATE_DONE);
      job.set_submitter(submitter);
      job.set_imported_by(importer);
      job.set_best_job_id(std::min(id, 2));
      job.mutable_result()->set_best_job_id(job.best_job_id());
      job.mutable_result()->set_trial(1);
      job.mutable_result()->mutable_best()->set_seconds(seconds);
      SQLite::Statement insert(old, "INSERT INTO jobs VALUES (NULL, 'done', ?)");
      insert.bind(1, job.SerializeAsString());
      insert.exec();
    }
    old.exec("INSERT INTO catalogue SELECT id, 'abc', '' FROM jobs");
    old.exec("INSERT INTO bests VALUES ('abc', 'time', '" + variantOf(key) + "', 'small', 2)");
  }
  Store store(scratch.path("db"));
  for (const auto& [owner, best] : {std::pair("ada", 3), {"bo", 2}, {"admin", 4}}) {
    EXPECT_EQ(store.of(owner).best(key, "small", kTime).value().id(), best) << owner;
    EXPECT_EQ(store.job(best)->best_job_id(), best) << owner;
  }
  EXPECT_EQ(store.countJobsOf("ada"), 2);
  EXPECT_EQ(store.everyonesBests("abc", kTime).at(0).id(), 2) << "others are served as before";
}

TEST(Store, AnOwnerKeepsTheirPlaceAmongAKeysBests) {
  const Scratch scratch;
  Store store(scratch.path("db"));
  for (const char* owner : {"ada", "bo", "ada"}) {
    v1::Job job = queuedJob();
    job.set_owner(owner);
    addBest(store, job);
  }
  const auto hasId = [](int id) { return testing::Property(&v1::Job::id, id); };
  EXPECT_THAT(store.everyonesBests("abc", kTime), testing::ElementsAre(hasId(3), hasId(2)));
  EXPECT_THAT(store.of("bo").bests("abc", kTime), testing::ElementsAre(hasId(2)));
}

TEST(Store, ASearchNeedsEachOfItsWords) {
  const Scratch scratch;
  Store store(scratch.path("db"));
  for (const char* file : {"Heat.c", "wave.c"}) {
    v1::Job job = queuedJob();
    job.set_file(file);
    store.addJob(job, {});
  }
  const auto count = [&](const std::string& words) {
    v1::ListJobsRequest request;
    request.set_limit(9);
    request.set_search(words);
    return store.jobs(request, std::nullopt).size();
  };
  EXPECT_EQ(count(" queued  n=100 "), 2U);
  EXPECT_EQ(count("queued heat"), 1U);
  EXPECT_EQ(count("heat wave"), 0U);
}

TEST(Store, RefusesANewerOrForeignFileAndLeavesItAlone) {
  const Scratch scratch;
  const int writable = SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE;
  Store(scratch.path("newer")).addJob(queuedJob(), {});
  SQLite::Database(scratch.path("newer"), writable).exec("PRAGMA user_version = 999");
  SQLite::Database(scratch.path("foreign"), writable).exec("CREATE TABLE notes (text)");
  scratch.write("text", std::string(1000, 'x'));

  for (const auto& [name, cause] :
       std::map<std::string, std::string>{{"newer", "a newer release wrote it: its schema is 999"},
                                          {"foreign", "another program"},
                                          {"text", "not a database"}}) {
    const std::string path = scratch.path(name);
    const std::string before = readFile(path);
    EXPECT_THAT([&] { Store{path}; }, ThrowsMessage<SystemError>(HasSubstr(cause)));
    EXPECT_EQ(readFile(path), before);
  }
}

}  // namespace
}  // namespace tunectl::db
