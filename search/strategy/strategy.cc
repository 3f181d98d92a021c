// Starts from the model's choices and climbs by measurement. One trial varies every unit that
// matters at once, since each nest is timed apart; whenever the units' bests change, their
// combination is tried.

#include <cmath>
#include <numeric>

#include "search/strategy/population.h"

namespace tunectl::search {
namespace {

/// A unit that takes less than this share of its region's time is left alone.
constexpr double kNegligibleShare = 0.015;
/// A region that takes less than this share of all keeps the models' choice.
constexpr double kUnseenShare = 0.002;
/// After this many repeats in a row, the space counts as used up.
constexpr int kProposalAttempts = 12;
/// A unit that takes this share of its region's time is blamed for a trial that was cut off.
constexpr double kDominantShare = 0.7;
/// How near to the fastest a layout counts that has only failed, and the weight that none loses.
constexpr double kNearnessOfFailure = 0.3;
constexpr double kLeastWeight = 0.01;
/// How near one counts whose next shape the models put level with the leader.
constexpr double kTrustInSeeds = 0.85;
/// For the surrogate, a variant that was cut off counts as this many times the best.
constexpr double kTooSlow = 3;

}  // namespace

class Strategy::State {
 public:
  State(const model::Program& program, Target target, uint64_t seed, bool isBlind)
      : target_(std::move(target)),
        random_(seed),
        isBlind_(isBlind),
        regions_(spaceOf(program, target_)) {
    for (Layouts& region : regions_)
      layouts_.push_back(mapped(startingPoints(region), &Selection::layout));
  }

  std::optional<Candidate> propose(bool isHurried) {
    for (int attempt = 0; attempt < kProposalAttempts; ++attempt) {
      isHurried_ = isHurried && attempt < kProposalAttempts / 2;
      std::vector<Selection> selections = select(/*mayCombine=*/attempt == 0);
      Candidate candidate = candidateOf(selections, /*withThresholds=*/true);
      if (const auto earlier = untraced_.extract(candidate.recipe)) {
        learn(selections, earlier.mapped());
        attempt = 0;
      }
      if (!seen_.insert(candidate.recipe).second) continue;
      open_.emplace(candidate.recipe, std::move(selections));
      return candidate;
    }
    return std::nullopt;
  }

  void observe(const Observation& observation) {
    seen_.insert(observation.recipe);
    const auto proposal = open_.extract(observation.recipe);
    if (isBlind_) return;
    if (proposal) return learn(proposal.mapped(), observation);
    const auto rebuilt = selectionsOf(regions_, observation.choices);
    if (rebuilt && candidateOf(*rebuilt, /*withThresholds=*/true).recipe == observation.recipe)
      return learn(*rebuilt, observation);
    if (rebuilt) suggested_.push_back(*rebuilt);
    untraced_.emplace(observation.recipe, observation);
  }

  void suggest(const Choices& choices) {
    if (const auto rebuilt = selectionsOf(regions_, choices)) suggested_.push_back(*rebuilt);
  }

 private:
  std::vector<Selection> select(bool mayCombine) {
    if (isBlind_) return drawFrom(regions_, random_);
    std::vector<Selection> selections;
    if (!suggested_.empty()) {
      selections = std::move(suggested_.front());
      suggested_.pop_front();
      return selections;
    }
    double total = 0;
    for (const auto& layouts : layouts_) total += scoreOf(fastest(layouts));
    for (const auto& layouts : layouts_) {
      // Nothing would show a change to it to be bad, and other calls may spend their time there.
      if (total < kUnmeasured && scoreOf(*layouts.front()) < kUnseenShare * total) {
        selections.push_back(firstOf(*layouts.front()));
      } else {
        selections.push_back(mayCombine && hasScores_ ? bestOf(layouts)
                                                      : vary(pickLayout(layouts)));
      }
    }
    return selections;
  }

  void learn(const std::vector<Selection>& selections, const Observation& observation) {
    if (observation.score) credit(selections, observation);
    if (observation.wasTooSlow) blame(selections);
  }

  void credit(const std::vector<Selection>& selections, const Observation& observation) {
    hasScores_ = true;
    const std::vector<double>& nests = observation.nestScores;
    const double predicted = candidateOf(selections).predictedCycles;
    size_t next = 0;
    for (const Selection& selection : selections) {
      // A region that the recipe leaves alone has no nests of its own to time.
      const bool isTimed = !selection.steps().empty();
      for (size_t i = 0; i < selection.variants.size(); ++i) {
        const Variant& variant = selection.variants[i];
        double score = *observation.score * variant.cost.cycles / std::max(predicted, 1.0);
        if (isTimed && next + variant.nests <= nests.size()) {
          score = std::accumulate(nests.begin() + next, nests.begin() + next + variant.nests, 0.0);
          next += variant.nests;
        }
        populationOf(selection.layout->units[i]).record(variant, score);
      }
    }
  }

  void blame(const std::vector<Selection>& selections) {
    for (const Selection& selection : selections) {
      for (size_t i = 0; i < selection.variants.size(); ++i) {
        Population& population = populationOf(selection.layout->units[i]);
        if (population.bestScore() > kDominantShare * scoreOf(*selection.layout) &&
            selection.variants[i].identity != population.best().identity) {
          population.record(selection.variants[i], kTooSlow * population.bestScore());
        }
      }
    }
  }

  Population& populationOf(Unit& unit) {
    return populations_.try_emplace(&unit, unit, random_).first->second;
  }

  double scoreOf(Layout& layout) {
    double sum = 0;
    for (Unit& unit : layout.units) sum += populationOf(unit).bestScore();
    return sum;
  }

  Layout& fastest(const std::vector<Layout*>& layouts) {
    return *std::ranges::min(layouts, {}, [&](Layout* layout) { return scoreOf(*layout); });
  }

  /// With the next of the models' choices for its dearest unit.
  double cyclesOfNextSeeds(Layout& layout) {
    const auto cyclesOf = [&](Unit& unit) { return populationOf(unit).best().cost.cycles; };
    double all = 0;
    for (Unit& unit : layout.units) all += cyclesOf(unit);
    Unit& dearest = *std::ranges::max_element(layout.units, {}, cyclesOf);
    return std::max(all - cyclesOf(dearest) + populationOf(dearest).cyclesOfNextSeed(), 1.0);
  }

  Selection bestOf(const std::vector<Layout*>& layouts) {
    Selection selection{&fastest(layouts)};
    for (Unit& unit : selection.layout->units)
      selection.variants.push_back(populationOf(unit).best());
    return selection;
  }

  /// Each once, in the model's order; then by how near each has come to the fastest, which
  /// counts for more with every visit. One poor shape does not condemn the others of its layout.
  Layout& pickLayout(const std::vector<Layout*>& layouts) {
    std::vector<double> weights;
    const double least = scoreOf(fastest(layouts));
    const double leading = bestOf(layouts).cost().cycles;
    for (Layout* layout : layouts) {
      const int visits = visits_[layout];
      if (visits == 0) return *layout;
      const double nearness = scoreOf(*layout) < kUnmeasured
                                  ? std::max(least, 1e-12) / std::max(scoreOf(*layout), 1e-12)
                                  : kNearnessOfFailure;
      const double promise = kTrustInSeeds * std::min(1.0, leading / cyclesOfNextSeeds(*layout));
      weights.push_back(std::pow(std::max(nearness, promise), 2 + visits / 2.0) + kLeastWeight);
    }
    return *layouts[std::discrete_distribution<size_t>(weights.begin(), weights.end())(random_)];
  }

  Selection vary(Layout& layout) {
    ++visits_[&layout];
    const double total = scoreOf(layout);
    Selection selection{&layout};
    for (Unit& unit : layout.units) {
      Population& population = populationOf(unit);
      const bool matters =
          total == kUnmeasured || population.bestScore() >= kNegligibleShare * total;
      selection.variants.push_back(
          (matters ? population.next(isHurried_) : std::nullopt).value_or(population.best()));
    }
    return selection;
  }

  Target target_;
  std::mt19937_64 random_;
  bool isBlind_;
  Space regions_;
  std::vector<std::vector<Layout*>> layouts_;  ///< By region, in the model's order.
  std::map<const Unit*, Population> populations_;
  std::map<const Layout*, int> visits_;
  NameSet seen_ = {""};
  std::map<std::string, std::vector<Selection>> open_;
  /// Trials whose choices do not lead to them. Each counts once the search comes by its recipe.
  std::map<std::string, Observation> untraced_;
  std::deque<std::vector<Selection>> suggested_;
  bool hasScores_ = false;
  bool isHurried_ = false;
};

Strategy::Strategy(const model::Program& program, Target target, uint64_t seed, bool isBlind)
    : state_(std::make_unique<State>(program, std::move(target), seed, isBlind)) {}
Strategy::~Strategy() = default;

std::optional<Candidate> Strategy::propose(bool isHurried) { return state_->propose(isHurried); }
void Strategy::observe(const Observation& observation) { state_->observe(observation); }
void Strategy::suggest(const Choices& choices) { state_->suggest(choices); }

}  // namespace tunectl::search
