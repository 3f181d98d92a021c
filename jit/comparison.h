#pragma once

#include <map>
#include <optional>

#include "jit/baseline.h"
#include "jit/builder.h"
#include "jit/race.h"
#include "jit/shared_library.h"

namespace tunectl::jit {

/// The original and a tuned form as other compilers build them, at the full sizes. Its calls throw
/// RunFailure, whose text is a whole sentence.
class Comparison {
 public:
  /// Both must outlive it. It takes the baseline's kind of data.
  Comparison(const Builder& builder, const Baseline& explored);

  /// Builds both, checks one against the other, and takes the first time of each. An empty text
  /// is for the original alone. They replace any earlier builds of the same entrant.
  v1::RunReply add(int entrant, const Command& compiler, const std::string& text);

  // For an entrant that has been added.
  v1::RunReply retime(int entrant, bool tuned) const;
  Duel duel(int entrant, const Goal& goal) const;

 private:
  struct Pair {
    Object original;
    std::optional<Object> tuned;
    v1::Measurement baseline;
  };

  const Workload& workload() const { return full_ ? *full_ : explored_.workload; }
  Pair build(const Command& compiler, const std::string& text, bool strict) const;
  std::string checkStrictly(const Command& compiler, const std::string& text) const;

  const Builder& builder_;
  const Baseline& explored_;
  std::optional<Workload> full_;  ///< Where the explored one is reduced.
  std::optional<Reference> reference_;
  std::map<int, Pair> pairs_;  ///< By entrant.
};

}  // namespace tunectl::jit
