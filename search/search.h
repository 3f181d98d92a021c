#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "compiler/ir/kernel.h"

namespace tunectl {
class Compiler;
}

namespace tunectl::search {

/// What the search knows of the machine and of the call that it tunes for.
struct Target {
  ir::Sizes sizes;
  std::vector<int64_t> cacheBytes;  ///< Data caches, innermost first.
  int vectorBytes = 16;
  int vectorRegisters = 16;
  int threads = 1;       ///< What `--threads` asks for.
  int cores = 1;         ///< What a nest that is parallel in the source gets.
  bool usesIoub = true;  ///< Otherwise tiles start at one size, and memory is taken to be free.
  /// Only steps that xfor loops can express. Where they have holes, only values for those.
  bool keepsToXfor = false;
};

/// How a recipe came about: for each region its layout, and each unit's departures from the models.
struct RegionChoice {
  std::string layout;
  std::vector<std::map<std::string, int64_t>> units;
};
using Choices = std::vector<RegionChoice>;

/// A legal recipe, with the model's estimates.
struct Candidate {
  std::string recipe;
  std::vector<double> predictedTrafficBytes;  ///< Loaded into each cache, innermost first.
  double predictedCycles = 0;
  Choices choices;
};

/// How a trial went.
struct Observation {
  std::string recipe;
  Choices choices;                 ///< Needed only for a recipe that another strategy proposed.
  std::optional<double> score;     ///< Lower is better. Nothing for a failure.
  std::vector<double> nestScores;  ///< By nest number; empty where nests were not timed.
  bool wasTooSlow = false;
};

/// The best candidates by the model alone, best first.
std::vector<Candidate> rank(const Compiler& compiler, const Target& target, int count);

/// Distinct candidates from the whole space; fewer than `count` where it is that small.
std::vector<Candidate> sample(const Compiler& compiler, const Target& target, int count,
                              uint64_t seed);

/// Proposes recipes and learns from their scores. The compiler must outlive it.
class Strategy {
 public:
  /// A blind one draws from the whole space as `sample` does, and learns nothing.
  Strategy(const Compiler& compiler, Target target, uint64_t seed, bool isBlind = false);
  ~Strategy();

  /// A recipe that was neither proposed nor observed before; nothing once the space runs out.
  /// Several proposals may be open at once.
  std::optional<Candidate> propose();

  /// Takes any finished trial, also one that an earlier process proposed.
  void observe(const Observation& observation);

  /// Has these tried next. They may come from other sizes or another machine: what they leave open,
  /// the models choose afresh. Those that do not fit this space are dropped.
  void suggest(const Choices& choices);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace tunectl::search
