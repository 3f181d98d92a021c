#pragma once

#include <map>
#include <optional>

#include "jit/user_build.h"

namespace tunectl::jit {

/// The original and a tuned form as other compilers build them, at the full sizes. Its calls throw
/// RunFailure, whose text is a whole sentence.
class Comparison {
 public:
  /// Both must outlive it. It takes the baseline's kind of data.
  Comparison(const Builder& builder, const Baseline& explored);

  /// Builds both, checks one against the other, and takes the first time of each. An empty text
  /// is for the original alone. Results that differ only by a liberty that the command takes with
  /// floating point are no failure, unless it has contraction off or a target that cannot fuse:
  /// the reply's `detail` then says how they differ.
  v1::RunReply add(int entrant, const std::string& shellCommand, const std::string& text);

  /// For an entrant that has been added.
  v1::RunReply retime(int entrant, bool tuned) const;

 private:
  struct Pair {
    Object original;
    std::optional<Object> tuned;
  };

  const Workload& workload() const { return full_ ? *full_ : explored_.workload; }
  bool optimises(UserBuild& build) const;
  Trial timeOnce(UserBuild& build, const std::string& text) const;
  void check(UserBuild& build, const std::string& text, v1::RunReply& reply) const;

  const Builder& builder_;
  const Baseline& explored_;
  std::optional<Workload> full_;  ///< Where the explored one is reduced.
  std::optional<Reference> reference_;
  std::map<int, Pair> pairs_;  ///< By entrant.
};

}  // namespace tunectl::jit
