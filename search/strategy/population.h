#pragma once

#include <limits>
#include <set>

#include "search/space/space.h"
#include "search/strategy/surrogate.h"

namespace tunectl::search {

inline constexpr double kUnmeasured = std::numeric_limits<double>::infinity();

/// The variants of one unit that have been proposed, how they did, and which to try next.
class Population {
 public:
  Population(Unit& unit, std::mt19937_64& random) : unit_(unit), random_(random) {}

  double bestScore() const { return ranked_.empty() ? kUnmeasured : ranked_.begin()->first; }
  const Variant& best() const {
    return ranked_.empty() ? unit_.seeds().front() : ranked_.begin()->second;
  }

  /// A variant not proposed before, if one can be found: the models' own choices first.
  std::optional<Variant> next(bool isHurried);

  /// What the models predict for the first of their choices that is yet to be proposed.
  double cyclesOfNextSeed() const {
    return nextSeed_ < unit_.seeds().size() ? unit_.seeds()[nextSeed_].cost.cycles : kUnmeasured;
  }

  void record(const Variant& variant, double score);

 private:
  using Answer = std::pair<std::string, int64_t>;
  /// A genome that has not been made yet, with a guess at what the rules will make of it.
  struct Idea {
    Genome genome;
    Point guess;                     ///< With its parent's cost.
    std::vector<Answer> structures;  ///< That it changes.
  };

  double chance() { return std::uniform_real_distribution<>()(random_); }
  std::optional<Variant> nextSeed(double mostBehind);
  const Surrogate& fit();
  Point guessAt(const Idea& idea) const;
  const Variant& pickParent();
  Idea mutated(const Variant& parent, int changes);
  int64_t another(const Decision& decision);
  std::optional<Variant> mostPromising(int mostChanges, bool isHurried);

  Unit& unit_;
  std::mt19937_64& random_;
  int proposals_ = 0;
  size_t nextSeed_ = 0;
  std::set<Genome> made_;
  /// The least by which each change of structure has multiplied a predicted cost.
  std::map<Answer, double> costFactors_;
  NameSet seen_;
  std::multimap<double, Variant> ranked_;
  std::optional<Surrogate> surrogate_;  ///< Until the next score.
  std::vector<Variant> reserve_;        ///< Made, but not yet proposed.
};

}  // namespace tunectl::search
