#pragma once

#include "base/files.h"
#include "proto/kernel.pb.h"

namespace tunectl::jit {

/// A source's headers, written out for a compiler on a machine that may not have the user's files.
class SourceTree {
 public:
  /// Throws RunFailure for a flag that does more than say what the source means: flags come from
  /// whoever submits, and some make a compiler run programs.
  SourceTree(const v1::Source& source, const TemporaryFolder& folder);

  /// The source's flags, pointed at the copies, for a main file that lies anywhere.
  const std::vector<std::string>& flags() const { return flags_; }

 private:
  std::vector<std::string> flags_;
};

}  // namespace tunectl::jit
