#pragma once

#include <map>
#include <unordered_set>

#include "compiler/harness/inputs.h"
#include "jit/data/recording.h"

namespace tunectl::jit {

/// What recorded memory holds, found by following typed pointers from the arguments and globals.
/// C does not say where an array ends, so each is taken to go on until the next object starts. A
/// mistake in that shows when the call is replayed, since it then leaves other results.
class Typing {
 public:
  /// The recording has a root for each buffer that is no pointee. Both must outlive it.
  Typing(const Recording& recording, const harness::Inputs& inputs);

  /// For each address at which the type changes, the buffer that starts there, or kUntyped.
  const std::map<uint64_t, int>& objects() const { return objects_; }

  /// Whether the word at this address is a pointer, which must move with what it leads to. Where
  /// types do not say, as in a list or behind a `void *`, its value does.
  bool holdsPointer(uint64_t address, uint64_t word) const;

 private:
  void addObject(uint64_t address, int buffer);
  void follow(const harness::Buffer& buffer, const harness::Cell& cell, uint64_t origin);

  const Recording& recording_;
  const harness::Inputs& inputs_;
  std::map<uint64_t, int> objects_;
  std::vector<std::unordered_set<uint64_t>> origins_;  ///< By buffer. Several may share one.
  std::unordered_set<uint64_t> pointers_;
};

}  // namespace tunectl::jit
