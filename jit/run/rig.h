#pragma once

#include <optional>
#include <span>
#include <vector>

#include "jit/code/linker.h"
#include "jit/data/workload.h"
#include "jit/run/rotation.h"

namespace tunectl::jit {

/// The cost of one call.
struct Sample {
  double seconds = 0;
  std::vector<double> nestSeconds;
  meter::Values metrics;
};

void addSample(const Sample& sample, v1::Measurement& measurement);

/// An object in this process.
struct Callable {
  /// A global that the object places itself, and its buffer.
  struct Mirror {
    void* buffer;
    void* global;
    size_t bytes;
  };

  Entry entry;
  void* parallelRegion;  ///< `kParallelRegion` of its OpenMP library; null if it has none.
  std::vector<Mirror> mirrors;
};

/// A child's own copy of a workload, with its pages touched.
class Rig {
 public:
  Rig(const Workload& workload, int threads);

  /// Also starts the threads, or the GPU.
  Callable load(const Object& object);

  /// The first call, whose results stay in the arena. A cut-off of 0 is none. It has metrics if it
  /// lasts long enough.
  Sample callOnce(const Callable& kernel, int nests, double cutOffSeconds);

  /// Gives these parts of the arena their inputs back.
  void restore(const Callable& kernel, std::span<const Window> changed);

  /// A hash of the memory that `callOnce` allocated and did not free.
  uint64_t survivors() const { return survivors_; }

  /// The mean of as many calls as fill a millisecond. Before each, outside the timed part, the
  /// parts of the arena that a call changes get their inputs back.
  Sample sample(const Callable& kernel, int nests, std::span<const Window> changed);

  /// The same with metrics, over as many calls as the meters need.
  Sample meteredSample(const Callable& kernel, int nests, std::span<const Window> changed);
  bool hasMeters() const { return instruments_.windowSeconds() > 0; }

  /// Whether the kernel is running. Safe in a signal handler.
  static bool isCalling();

 private:
  double timedCall(const Callable& kernel) const;
  double meteredCall(const Callable& kernel);

  const Workload& workload_;
  int threads_;
  meter::Instruments instruments_;
  std::optional<Rotation> rotation_;  ///< For cold calls.
  uint64_t survivors_ = 0;
};

}  // namespace tunectl::jit
