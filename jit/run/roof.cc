#include "jit/run/roof.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>

#include "base/deadline.h"
#include "jit/child/mapping.h"
#include "jit/code/linker.h"
#include "jit/run/roof_loops.h"
#include "jit/runtime/libraries.h"
#include "meter/machine.h"

namespace tunectl::jit {
namespace {

/// Many short samples, of which the best counts: some of them will be undisturbed.
constexpr double kProbeSeconds = 5e-4;
constexpr int kRounds = 8;
constexpr int kWaysToRead = 4;
constexpr int64_t kHugePage = 2 << 20;

/// Each thread's data for reads into each cache: several times that cache, and well within the
/// next.
std::vector<int64_t> workingSets(const v1::Machine& machine, int threads) {
  constexpr int64_t kBeyond = 4;
  constexpr int64_t kSmallest = 128 << 10;
  const auto& caches = machine.cache_bytes();
  std::vector<int64_t> sets;
  for (int i = 0; i < caches.size(); ++i) {
    const int64_t sharing = i + 1 == caches.size() ? threads : 1;
    const int64_t room = i + 1 == caches.size() ? machine.memory_bytes() / 4 / threads
                                                : std::max(caches[i + 1] / 2, caches[i] * 3 / 2);
    sets.push_back(std::max(kSmallest, std::min(kBeyond * caches[i] / sharing, room)));
  }
  return sets;
}

class Gauge {
 public:
  Gauge(Entry entry, int threads, int64_t bytesEach)
      : entry_(entry), pitch_(roundUp(bytesEach, kHugePage)) {
    data_ = static_cast<char*>(std::aligned_alloc(kHugePage, pitch_ * threads));
    if (data_ == nullptr) throw std::bad_alloc();
    madvise(data_, pitch_ * threads, MADV_HUGEPAGE);
    run({.data = data_, .pitch = pitch_});
  }

  /// Takes one more sample, and returns the best rate so far.
  double rateOf(const std::string& loop, int64_t bytes = 0) {
    Best& best = bests_[{loop, bytes}];
    for (;; best.turns *= 2) {
      const auto [done, seconds] = run({loop.c_str(), best.turns, data_, pitch_, bytes});
      if (seconds >= kProbeSeconds / 2) best.rate = std::max(best.rate, done / seconds);
      if (seconds >= kProbeSeconds) return best.rate;
    }
  }

 private:
  struct Best {
    long turns = 1;
    double rate = 0;
  };

  std::pair<double, double> run(RoofRequest request) const {
    void* const argument = &request;
    const Clock::time_point start = Clock::now();
    entry_(&argument);
    return {request.done, secondsSince(start)};
  }

  Entry entry_;
  int64_t pitch_;
  char* data_;  ///< Goes with the child.
  std::map<std::pair<std::string, int64_t>, Best> bests_;
};

v1::Roof takeRound(Gauge& gauge, int threads, const std::vector<int64_t>& sets) {
  v1::Roof roof;
  roof.set_threads(threads);
  for (const std::string type : {"double", "float", "integer"}) {
    v1::Roof::Rates& rates = *roof.add_rates();
    rates.set_type(type);
    if (type != "integer") {
      rates.set_multiplies(gauge.rateOf(type + "_multiplies"));
      rates.set_divisions(gauge.rateOf(type + "_divisions"));
    }
    rates.set_steps(std::max(rates.multiplies(), gauge.rateOf(type + "_mix")));
    rates.set_latency_seconds(threads / gauge.rateOf(type + "_latency"));
  }
  for (const int64_t bytes : sets) {
    double best = 0;
    for (int way = 0; way < kWaysToRead; ++way)
      best = std::max(best, gauge.rateOf(fmt::format("read_{}", way), bytes));
    roof.add_bytes_per_second(best);
  }
  return roof;
}

}  // namespace

v1::Roof measureRoof(int threads) {
  const v1::Machine machine = meter::describeMachine();
  v1::Source source;
  source.set_directory("/");
  source.mutable_main()->set_path("roof.c");
  source.mutable_main()->set_text(fmt::format("#define VECTOR {}\n#define REGISTERS {}\n{}",
                                              machine.vector_bytes(), machine.vector_registers(),
                                              kRoofLoops));
  const Limits limits{.seconds = 60, .memoryBytes = machine.memory_bytes()};
  const Object object = compile(source, {.entry = "tunectl_roof"}, limits);
  const std::vector<int64_t> sets = workingSets(machine, threads);
  v1::Roof roof;
  roof.ParseFromString(runInChild(limits, [&] {
    limitThreads(threads);
    Gauge gauge(Program(object, {}).entry(), threads, sets.empty() ? 1 : std::ranges::max(sets));
    for (int round = 1; round < kRounds; ++round) takeRound(gauge, threads, sets);
    return takeRound(gauge, threads, sets).SerializeAsString();
  }));
  return roof;
}

}  // namespace tunectl::jit
