// random-nests: compares random nests under random recipes with their originals.

#include <fmt/core.h>
#include <sys/resource.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <mutex>
#include <thread>

#include "base/files.h"
#include "tests/gpu/driver_choice.h"
#include "tests/random/blind_recipe.h"
#include "tests/random/campaign.h"
#include "tests/random/nest.h"

namespace tunectl::random {
namespace {

struct Goal {
  uint64_t firstSeed = 1;
  uint64_t lastSeed = UINT64_MAX;
  int cases = 1000;
  int casesPerStep = 0;
  int mostFindings = 20;
  int jobs = 1;
  std::string keep;
};

bool isDone(Tally& tally, const Goal& goal) {
  const auto hasEnough = [&](const std::string& kind) {
    return tally.casesByStep[kind] >= goal.casesPerStep;
  };
  return std::ssize(tally.findings) >= goal.mostFindings ||
         (std::ranges::all_of(stepKinds(), hasEnough) && tally.cases >= goal.cases);
}

void announce(const std::vector<Finding>& findings, const std::filesystem::path& keep) {
  for (size_t k = 0; k < findings.size(); ++k) {
    fmt::print("{}\n", describe(findings[k]));
    if (keep.empty() || findings[k].program.empty()) continue;
    std::filesystem::create_directories(keep);
    writeFileAtomically(keep / fmt::format("{}-{}.c", findings[k].seed, k), findings[k].program);
  }
}

Tally pursue(const Goal& goal, const Settings& settings) {
  constexpr int kNestsBetweenReports = 50;
  Tally total;
  std::mutex mutex;
  uint64_t nextSeed = goal.firstSeed;
  const auto work = [&] {
    for (std::unique_lock lock(mutex); !isDone(total, goal) && nextSeed <= goal.lastSeed;) {
      const uint64_t seed = nextSeed++;
      Settings own = settings;
      // Once there are cases enough, time goes to the kind of step that has the fewest.
      if (total.cases >= goal.cases) {
        own.wantedStep = std::ranges::min(
            stepKinds(), {}, [&](const std::string& kind) { return total.casesByStep[kind]; });
        own.sampledRecipes = 0;
      }
      lock.unlock();
      const Tally tally = tryNest(seed, own);
      lock.lock();
      total.add(tally);
      announce(tally.findings, goal.keep);
      std::fflush(stdout);
      if (total.nests % kNestsBetweenReports == 0) {
        fmt::print(stderr, "seed {}: {} cases\n", seed, total.cases);
      }
    }
  };
  std::vector<std::jthread> threads;
  for (int job = 0; job < goal.jobs; ++job) threads.emplace_back(work);
  threads.clear();
  fmt::print("seeds {} to {}; go on with --seed {}\n", goal.firstSeed, nextSeed - 1, nextSeed);
  return total;
}

double processorSeconds(int whose) {
  rusage usage{};
  getrusage(whose, &usage);
  return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

void report(const Tally& tally) {
  fmt::print("processor time: {:.1f} s in tunectl, and {:.1f} s to compile and run\n",
             processorSeconds(RUSAGE_SELF), processorSeconds(RUSAGE_CHILDREN));
  fmt::print("{} cases agree, from {} nests; {} differ, and {} fail\n", tally.cases, tally.nests,
             std::ranges::count(tally.findings, true, &Finding::isDifference),
             std::ranges::count(tally.findings, false, &Finding::isDifference));
  fmt::print("not counted: {} refused nests, {} refused recipes, {} cases that proved nothing\n",
             tally.refusedNests, tally.illegalRecipes, tally.unprovenCases);
  for (const auto& [kind, count] : tally.casesByStep) fmt::print("{:>12} {}\n", kind, count);
  for (const auto& [flag, count] : tally.casesByFlag) fmt::print("{:>28} {}\n", flag, count);
}

}  // namespace
}  // namespace tunectl::random

int main(int count, char** words) {
  using namespace tunectl::random;
  Goal goal;
  Settings settings;
  bool printsNest = false;
  CLI::App app("Compares random nests under random recipes with their originals, bit for bit");
  app.add_option("--seed", goal.firstSeed, "The first nest's seed; the others count up");
  app.add_option("--last-seed", goal.lastSeed, "Stop after this nest");
  app.add_option("--cases", goal.cases, "Go on until this many cases count");
  app.add_option("--per-step", goal.casesPerStep, "And this many for each kind of step");
  app.add_option("--findings", goal.mostFindings, "Stop after this many faults");
  app.add_option("--jobs", goal.jobs, "Threads")->check(CLI::PositiveNumber);
  app.add_option("--sampled", settings.sampledRecipes, "Recipes a nest from the search's space");
  app.add_option("--blind", settings.blindRecipes, "Recipes a nest of random steps");
  app.add_option("--cc", settings.build, "One compiler and its flags, in place of a random one")
      ->delimiter(' ');
  app.add_option("--keep", goal.keep, "A folder for a program that shows each fault");
  app.add_flag("--cpp", settings.inCpp, "Write the nests in C++");
  app.add_flag("--fortran", settings.inFortran, "Write the nests in Fortran");
  app.add_flag("--cuda", settings.onGpu, "Run kernels, on a GPU or its stand-in");
  app.add_flag("--drop-dependence", settings.dropsDependence, "Hide one from the legality check");
  app.add_flag("--print", printsNest, "Print the first nest, for `tunectl apply`, and stop");
  CLI11_PARSE(app, count, words);
  if (printsNest) {
    const Nest nest = nestFor(goal.firstSeed, settings);
    fmt::print("{}", settings.inFortran ? nest.fortranText : nest.text);
    return 0;
  }
  if (settings.onGpu) tunectl::gpu::chooseDriver();
  const Tally tally = pursue(goal, settings);
  report(tally);
  return tally.findings.empty() ? 0 : 1;
}
