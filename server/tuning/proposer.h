#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "proto/engine_child.h"

namespace tunectl::server {

struct Proposal {
  std::vector<v1::Candidate> candidates;  ///< None once the space has run out, or on failure.
  std::optional<v1::Failure> failure;     ///< The proposer is of no more use.
};

/// One job's search, in an engine of its own. All that it knows it was told, so a new one that is
/// told every stored trial takes over from a lost one.
class Proposer {
 public:
  /// The first proposal starts the engine. Neither this nor the destructor waits for a process.
  Proposer(v1::KernelSpec spec, v1::Machine machine, v1::Roof roof, uint64_t seed,
           v1::Strategy strategy, bool isConfined);
  ~Proposer();

  /// Takes as long as the search does. Each observation is told once.
  Proposal propose(const v1::ProposeRequest& request);

  /// Makes a proposal under way in another thread fail at once.
  void abort();

 private:
  void start();

  v1::KernelSpec spec_;
  v1::Machine machine_;
  v1::Roof roof_;  ///< Empty where none was measured.
  uint64_t seed_;
  v1::Strategy strategy_;
  bool isConfined_;

  std::mutex mutex_;  ///< Lets `abort` read what only the proposing thread sets.
  bool isAborted_ = false;
  std::unique_ptr<EngineChild> engine_;
};

}  // namespace tunectl::server
