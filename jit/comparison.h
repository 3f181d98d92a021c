#pragma once

#include <map>
#include <optional>

#include "jit/baseline.h"
#include "jit/builder.h"
#include "proto/runner.pb.h"

namespace tunectl::jit {

/// The original and a tuned form as other compilers build them, at the full sizes. Its calls throw
/// RunFailure, whose text is a whole sentence.
class Comparison {
 public:
  /// Both must outlive it. It takes the baseline's kind of data.
  Comparison(const Builder& builder, const Baseline& explored);

  /// Builds both, checks one against the other, and takes the first time of each.
  v1::RunReply add(const v1::CompareRequest& request);
  v1::RunReply retime(const v1::RetimeRequest& request) const;

 private:
  struct Pair {
    Object original;
    std::optional<Object> tuned;
  };

  const Workload& workload() const { return full_ ? *full_ : explored_.workload; }
  Pair build(const v1::CompareRequest& request, bool contraction) const;
  std::string checkStrictly(const v1::CompareRequest& request) const;

  const Builder& builder_;
  const Baseline& explored_;
  std::optional<Workload> full_;  ///< Where the explored one is reduced.
  std::optional<Reference> reference_;
  std::map<std::string, Pair> pairs_;  ///< By compiler.
};

}  // namespace tunectl::jit
