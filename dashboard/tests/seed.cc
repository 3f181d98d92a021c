// Fills a database with made-up jobs, for the dashboard's tests and benchmark:
//   dashboard_seed DATABASE JOBS TRIALS [TRAIT]
// Each copies job 1, a real one that is done, and its trials over and over. The copies have other
// tile sizes and times, failures, and readings of energy and stalls, which few machines can take.
// A trait, as `giveTrait` lists them, makes them a kind of job that is slow to get for real.

#include <fmt/core.h>

#include <random>

#include "db/store.h"
#include "proto/objective.h"

namespace tunectl {
namespace {

class Forger {
 public:
  explicit Forger(db::Store& store) : store_(store), model_(store.job(1).value()) {
    for (const v1::Trial& trial : store.allTrials(1)) {
      if (trial.has_measurement()) models_.push_back(trial);
    }
  }

  void addJob(int trials, const std::string& trait) {
    v1::Job job = model_;
    job.clear_unavailable();
    job.clear_failures();
    job.set_trials(trials);
    job.set_used_seconds(kSecondsPerTrial * trials);
    job.mutable_options()->set_budget_seconds(job.used_seconds());
    job.mutable_result()->set_trial(1);
    addReadings(*job.mutable_baseline());
    v1::KernelSpec spec = store_.spec(1);
    giveTrait(trait, job, spec);
    job = store_.addJob(job, spec);
    job.mutable_key()->mutable_sizes(0)->set_value(model_.key().sizes(0).value() + job.id());
    job.set_best_job_id(job.id());
    if (job.has_result()) job.mutable_result()->set_best_job_id(job.id());
    for (int number = 1; number <= trials; ++number) {
      const v1::Trial trial = forgeTrial(number);
      if (!trial.has_measurement()) ++(*job.mutable_failures())["compile_error"];
      store_.saveTrial(job, trial);
    }
    store_.saveResults(job,
                       {{job.options().objective(), store_.code(1, v1::OBJECTIVE_TIME).value()}});
  }

 private:
  static constexpr double kSecondsPerTrial = 0.4;

  double spread(double width) { return std::lognormal_distribution(0.0, width)(random_); }

  void addReadings(v1::Measurement& measurement) {
    for (const auto& [name, perSecond] : {std::pair(kJoules, 40.0), {kStallCycles, 1e9}}) {
      v1::Metric& metric = (*measurement.mutable_metrics())[name];
      metric.set_value(measurement.seconds() * perSecond * spread(0.2));
      metric.set_source("made up");
    }
  }

  static void aimAt(v1::Objective objective, const char* metric, v1::Job& job) {
    job.mutable_options()->set_objective(objective);
    job.clear_other_results();
    v1::Result& result = *job.mutable_result();
    result.set_objective(objective);
    (*result.mutable_baseline()->mutable_metrics())[metric].set_value(8);
    (*result.mutable_best()->mutable_metrics())[metric].set_value(2);
  }

  static void giveTrait(const std::string& trait, v1::Job& job, v1::KernelSpec& spec) {
    if (trait == "energy") {  // Frugal and slower, by the user's compiler, and with no roof.
      aimAt(v1::OBJECTIVE_ENERGY, kJoules, job);
      v1::Result& result = *job.mutable_result();
      result.mutable_best()->set_seconds(result.baseline().seconds() / 0.8);
      result.set_compiler("gcc -O2");
      job.clear_roof();
      (*job.mutable_baseline()->mutable_metrics())[kJoules].set_value(1e-9);
    } else if (trait == "stalls") {
      aimAt(v1::OBJECTIVE_STALLS, kStallCycles, job);
      job.mutable_machine()->set_machine_class("another-class");
    } else if (trait == "cancelled") {
      job.set_state(v1::JOB_STATE_CANCELLED);
      job.clear_result();
      job.clear_other_results();
    } else if (trait == "edited") {  // In another folder, and bound by a chain.
      job.mutable_key()->set_meaning("0123456789");
      spec.mutable_source()->set_directory("/elsewhere/" + std::string(80, 'x'));
      job.mutable_key()->set_function("matmul_" + std::string(60, 'y'));
      job.mutable_demands()->mutable_written()->set_chain(job.demands().operations());
      job.mutable_demands()->mutable_written()->set_chain_type("double");
    } else if (!trait.empty()) {
      throw std::invalid_argument("no such trait: " + trait);
    }
  }

  v1::Trial forgeTrial(int number) {
    v1::Trial trial = models_[number % models_.size()];
    trial.set_number(number);
    trial.set_finished_at_seconds(kSecondsPerTrial * number);
    v1::Candidate& candidate = *trial.mutable_candidate();
    candidate.set_recipe(
        fmt::format("permute(S0: j, i, k); tile(S0: k={}, i={}); jam(S0.i, {}); vector(S0.j, {}); "
                    "pack(a, at=S0.i.1); pack(b, at=S0.k.1); threshold(S0, {})",
                    16 * (1 + random_() % 24), 12 * (1 + random_() % 12), 2 + random_() % 3,
                    4 * (1 + random_() % 4), number));
    candidate.set_predicted_cycles(candidate.predicted_cycles() * spread(0.3));
    v1::Measurement& measurement = *trial.mutable_measurement();
    measurement.set_seconds(measurement.seconds() * spread(0.3));
    addReadings(measurement);
    if (number % 10 == 0) {
      trial.clear_measurement();
      trial.set_outcome(v1::OUTCOME_COMPILE_ERROR);
      trial.set_detail("did not compile: </script><img src=x onerror=alert(1)> caf\xe9");
    }
    return trial;
  }

  db::Store& store_;
  const v1::Job model_;
  std::vector<v1::Trial> models_;
  std::mt19937 random_{1};
};

}  // namespace
}  // namespace tunectl

int main(int argc, char** argv) {
  if (argc != 4 && argc != 5) {
    fmt::print(stderr, "usage: dashboard_seed DATABASE JOBS TRIALS [TRAIT]\n");
    return 2;
  }
  tunectl::db::Store store(argv[1]);
  store.deferCommits();
  tunectl::Forger forger(store);
  for (int left = std::stoi(argv[2]); left > 0; --left)
    forger.addJob(std::stoi(argv[3]), argc == 5 ? argv[4] : "");
  store.commit();
}
