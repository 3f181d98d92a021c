#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "compiler/ir/kernel.h"
#include "search/machine.h"

namespace tunectl::model {
class Program;
}

namespace tunectl::search {

/// The call that the search tunes for, and what it may do.
struct Target {
  ir::Sizes sizes;
  Machine machine;
  int threads = 1;       ///< What `--threads` asks for.
  bool usesIoub = true;  ///< Otherwise tiles start at one size, and memory is taken to be free.
  /// Only steps that reorder, unroll and thread plain loops, for people to read. Where the source's
  /// order has holes, only values for those.
  bool keepsLoopsPlain = false;
  std::vector<int> regions;  ///< The only ones to search, if any are named.
  std::optional<Gpu> gpu;    ///< With one, layouts for it stand beside those for the processor.
  bool isOnGpu = false;      ///< Of the target that those layouts are made for.
};

/// A unit's shape, and the decisions in which it departs from what the models would choose.
struct Genome {
  std::string shape;
  std::map<std::string, int64_t> answers;

  auto operator<=>(const Genome&) const = default;
};

/// How a recipe came about, for each region.
struct RegionChoice {
  std::string layout;
  std::vector<Genome> units;
};
using Choices = std::vector<RegionChoice>;

/// A legal recipe, with the model's estimates.
struct Candidate {
  std::string recipe;
  std::vector<double> predictedTrafficBytes;  ///< Loaded into each cache, innermost first.
  double predictedCycles = 0;
  Choices choices;
  bool usesGpu = false;
};

/// How a trial went.
struct Observation {
  std::string recipe;
  Choices choices;                 ///< Needed only for a recipe that another strategy proposed.
  std::optional<double> score;     ///< Lower is better. Nothing for a failure.
  std::vector<double> nestScores;  ///< By nest number; empty where nests were not timed.
  bool wasTooSlow = false;
};

/// The best candidates by the model alone, best first. For a target with a GPU, this and the next
/// take its layouts alone, where a region has any.
std::vector<Candidate> rank(const model::Program& program, const Target& target, int count);

/// Distinct candidates from the whole space; fewer than `count` where it is that small.
std::vector<Candidate> sample(const model::Program& program, const Target& target, int count,
                              uint64_t seed);

/// Proposes recipes and learns from their scores. The program must outlive it.
class Strategy {
 public:
  /// A blind one draws from the whole space as `sample` does, and learns nothing.
  Strategy(const model::Program& program, Target target, uint64_t seed, bool isBlind = false);
  ~Strategy();

  /// A recipe that was neither proposed nor observed before; nothing once the space runs out.
  /// Several proposals may be open at once. One that is hurried is chosen from fewer.
  std::optional<Candidate> propose(bool isHurried = false);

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
