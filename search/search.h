#pragma once

#include <cstdint>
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
  int threads = 1;  ///< What `--threads` asks for.
  int cores = 1;    ///< What a nest that is parallel in the source gets.
};

/// A legal recipe, with the model's estimates.
struct Candidate {
  std::string recipe;
  std::vector<double> predictedTrafficBytes;  ///< Loaded into each cache, innermost first.
  double predictedCycles = 0;
};

struct Timing {
  double seconds = 0;
  std::vector<double> nestSeconds;  ///< By nest number; empty where nests were not timed.
};

/// The best candidates by the model alone, best first.
std::vector<Candidate> rank(const Compiler& compiler, const Target& target, int count);

/// Distinct candidates from the whole space; fewer than `count` where it is that small.
std::vector<Candidate> sample(const Compiler& compiler, const Target& target, int count,
                              uint64_t seed);

/// Proposes recipes and learns from their times. The compiler must outlive it.
class Strategy {
 public:
  Strategy(const Compiler& compiler, Target target, uint64_t seed);
  ~Strategy();

  /// A recipe that was neither proposed nor observed before; nothing once the space runs out.
  /// Several proposals may be open at once.
  std::optional<Candidate> propose();

  /// Takes any finished trial, also one that an earlier process proposed. A failure has no timing.
  void observe(const std::string& recipe, const std::optional<Timing>& timing);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace tunectl::search
