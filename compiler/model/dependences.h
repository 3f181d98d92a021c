#pragma once

#include "compiler/model/scop.h"

namespace tunectl::model {

/// Instances of two statements that touch one element, one of them writing, in the original order.
struct Dependence {
  enum class Kind { Flow, Anti, Output };
  Kind kind;
  std::string array;
  isl::set pairs;  ///< { [the source's iterators..., the sink's...] }
  /// Of one statement, which names no other element of the array, as a sum does. Lanes take turns.
  bool isUpdate = false;
  /// Of one statement, which reads all that it needs of the array before it writes any. Its lanes
  /// all do so too.
  bool readsAhead = false;
};

/// Whether no read of the array can follow a write within one instance.
bool readsBeforeItWrites(const Statement& statement, const std::string& array);

/// A region's dependences, computed for a pair of statements when first asked for.
class Dependences {
 public:
  struct Between {
    std::vector<Dependence> each;
    std::optional<isl::set> all;  ///< Their union; nothing if there are none.
    /// Pairs that fold terms into one element: they may run in any order, but not at once.
    std::vector<Dependence> folds;
  };

  Between& between(const Scop& scop, int source, int sink);

 private:
  /// What one statement reads, writes or folds into of one array: { instance -> element }
  using Touches = std::map<std::tuple<std::string, bool, std::optional<Op>>, isl::map>;
  const Touches& touches(const Scop& scop, int statement);

  std::map<int, Touches> touches_;
  std::map<std::pair<int, int>, Between> known_;
};

inline Dependences::Between& dependencesOf(const Scop& scop, int source, int sink) {
  return scop.dependences->between(scop, source, sink);
}

/// Over pairs of instances: a loop's value for the sink, less its value for the source.
isl::aff distance(const Schedule& loop, int source, int sink);
isl::aff distance(const isl::aff& ofSource, const isl::aff& ofSink);

/// Those of the pairs that lie within one iteration of each of these loops.
isl::set tiedIn(const Loops& loops, isl::set pairs, int source, int sink);
/// The dependent pairs that do; nothing if there are none.
std::optional<isl::set> pairsWithin(const Scop& scop, const Loops& loops, int source, int sink);

/// The pairs of instances in which `source` comes first.
isl::set orderedPairs(const Scop& scop, const Schedule& root, int source, int sink);

Loops commonLoops(const Schedule& root, int a, int b);
bool precedesInText(const Schedule& root, int a, int b);

isl::set isZero(const isl::aff& aff);
isl::set isNegative(const isl::aff& aff);

}  // namespace tunectl::model
