#pragma once

#include <map>
#include <thread>
#include <vector>

#include "client/intercept/probes.h"

namespace tunectl::client {

/// What the probes of one run showed. Threads that are in some nest share the time that passes.
struct Samples {
  struct Nest {
    long calls = 0;
    double seconds = 0;        ///< With the nests that run inside it, as are the next two.
    double threadSeconds = 0;  ///< Not shared.
    std::map<std::vector<long>, double> byValues;
  };

  std::vector<Nest> nests;
  std::map<std::vector<int>, double> stacks;  ///< Seconds, by the nests entered, outermost first.
  double seconds = 0;
};

/// Looks at a probed program's threads a thousand times a second, from now until `finish`.
class Sampler {
 public:
  /// `valueCounts` says how many each probe records. `phase` is for probes that take turns.
  Sampler(const Probes& probes, std::vector<int> valueCounts, int phase = 0);
  Sampler(const Sampler&) = delete;
  Sampler& operator=(const Sampler&) = delete;
  ~Sampler();

  Samples finish();

 private:
  struct Stack;

  char* slotAt(long index) const;
  long slotsUsed() const;
  Stack stackIn(long index) const;
  void sample(double seconds, bool sweeps);
  void stop();

  std::filesystem::path path_;
  std::vector<int> valueCounts_;
  size_t slotBytes_;
  size_t bytes_;
  char* board_ = nullptr;
  Samples samples_;
  std::jthread thread_;
};

}  // namespace tunectl::client
