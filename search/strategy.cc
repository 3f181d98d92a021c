// Starts from the model's choices and climbs by measurement. One trial varies every unit that
// matters at once, since each nest is timed apart; whenever the units' bests change, their
// combination is tried.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "compiler/codegen/compiler.h"
#include "search/space.h"

namespace tunectl::search {
namespace {

constexpr double kUnmeasured = std::numeric_limits<double>::infinity();
/// A unit that takes less than this share of its region's time is left alone.
constexpr double kNegligibleShare = 0.015;
/// Seeds that the model puts this far behind the best are not measured at the start.
constexpr double kHopelessSeed = 4;
constexpr int kMutationAttempts = 24;
constexpr int kProposalAttempts = 12;

/// The variants of one unit that have been proposed, and how they did.
class Population {
 public:
  Population(Unit& unit, std::mt19937_64& random) : unit_(unit), random_(random) {}

  double bestSeconds() const { return ranked_.empty() ? kUnmeasured : ranked_.begin()->first; }
  const Variant& best() const {
    return ranked_.empty() ? unit_.seeds().front() : ranked_.begin()->second;
  }

  /// A variant not proposed before, if one can be found.
  std::optional<Variant> next() {
    const std::vector<Variant>& seeds = unit_.seeds();
    while (nextSeed_ < seeds.size()) {
      const Variant& seed = seeds[nextSeed_++];
      if (seed.cost.cycles <= kHopelessSeed * seeds[0].cost.cycles &&
          seen_.insert(seed.steps).second)
        return seed;
    }
    for (int attempt = 0; attempt < kMutationAttempts; ++attempt) {
      const Variant& parent = pickParent();
      if (parent.trace.empty()) break;
      std::optional<Variant> child = unit_.make(mutated(parent, 1 + attempt / 8));
      if (!child || seen_.contains(child->steps)) continue;
      // The model is rough: it only makes a much dearer child less likely.
      const double ratio = parent.cost.cycles / child->cost.cycles;
      if (attempt < kMutationAttempts / 2 && ratio < 1 && chance() > std::pow(ratio, 1.5)) continue;
      seen_.insert(child->steps);
      return child;
    }
    return std::nullopt;
  }

  void record(const Variant& variant, double seconds) {
    const auto known = std::ranges::find_if(
        ranked_, [&](const auto& entry) { return entry.second.steps == variant.steps; });
    if (known != ranked_.end()) {
      seconds = (seconds + known->first) / 2;
      ranked_.erase(known);
    } else if (!ranked_.empty() && seconds < bestSeconds()) {
      noteGain(variant);
    }
    ranked_.emplace(seconds, variant);
  }

 private:
  double chance() { return std::uniform_real_distribution<>()(random_); }

  /// Mostly the best; sometimes a runner-up, or the best of another shape, which may yet overtake
  /// it.
  const Variant& pickParent() {
    if (ranked_.empty()) return unit_.seeds()[random_() % unit_.seeds().size()];
    const double draw = chance();
    if (draw < 0.65) return best();
    if (draw < 0.8)
      return std::next(ranked_.begin(), random_() % std::min<size_t>(ranked_.size(), 4))->second;
    const Variant& seed = unit_.seeds()[random_() % unit_.seeds().size()];
    for (const auto& [seconds, variant] : ranked_) {
      if (variant.genome.at("shape") == seed.genome.at("shape"))
        return seconds < 2.5 * bestSeconds() ? variant : best();
    }
    return seed;
  }

  /// A size that gained by moving one way is worth moving further.
  void noteGain(const Variant& winner) {
    for (const Decision& now : winner.trace) {
      const auto before = std::ranges::find(best().trace, now.key, &Decision::key);
      if (now.kind != Decision::Kind::Size || before == best().trace.end() ||
          before->chosen == now.chosen || !winner.genome.contains(now.key)) {
        continue;
      }
      momentum_ = {now.key, now.chosen > before->chosen ? 1 : -1};
    }
  }

  Genome mutated(const Variant& parent, int changes) {
    Genome genome = parent.genome;
    for (int change = 0; change < changes; ++change) {
      // Decisions that have been changed least go first.
      const auto priority = [&](const Decision& decision) {
        if (momentum_ && momentum_->first == decision.key) return -1.0;
        const double choices =
            std::min<double>(static_cast<double>(decision.options.size()) - 1, 3);
        return (changed_[decision.key] + 2 * chance()) / choices;
      };
      std::vector<double> priorities;
      std::ranges::transform(parent.trace, std::back_inserter(priorities), priority);
      const Decision& decision =
          parent.trace[std::ranges::min_element(priorities) - priorities.begin()];
      ++changed_[decision.key];
      // Sizes that suited one form mislead in another, so the model chooses them again.
      if (decision.kind == Decision::Kind::Structure) {
        const std::string owner = decision.key.substr(0, decision.key.find(' ') + 1);
        for (const Decision* later = &decision; later <= &parent.trace.back(); ++later) {
          if (later->key.starts_with(owner)) genome.erase(later->key);
        }
      }
      genome[decision.key] = another(decision);
    }
    return genome;
  }

  int64_t another(const Decision& decision) {
    Options options = decision.options;
    if (decision.kind != Decision::Kind::Size) {
      std::erase(options, decision.chosen);
      size_t rank = 0;
      while (chance() < 0.5) ++rank;
      return options[rank % options.size()];
    }
    // No tiles at all is one rung above the largest.
    if (options.front() == 0 && options.back() > 64)
      std::ranges::rotate(options, options.begin() + 1);
    const int64_t count = std::ssize(options);
    const int64_t at = std::ranges::find(options, decision.chosen) - options.begin();
    int64_t step =
        (chance() < 0.5 ? 1 : -1) * (1 + static_cast<int64_t>(random_() % (count > 8 ? 4 : 2)));
    if (momentum_ && momentum_->first == decision.key)
      step = std::exchange(momentum_, std::nullopt)->second * (count > 8 ? 2 : 1);
    if (at == (step < 0 ? 0 : count - 1)) step = -step;
    return options[std::clamp<int64_t>(at + step, 0, count - 1)];
  }

  Unit& unit_;
  std::mt19937_64& random_;
  size_t nextSeed_ = 0;
  std::set<std::vector<std::string>> seen_;
  std::multimap<double, Variant> ranked_;
  std::map<std::string, int> changed_;
  std::optional<std::pair<std::string, int>> momentum_;
};

}  // namespace

class Strategy::State {
 public:
  State(const Compiler& compiler, Target target, uint64_t seed)
      : target_(std::move(target)), random_(seed), regions_(spaceOf(compiler.program(), target_)) {
    for (RegionSpace& region : regions_) {
      auto& layouts = layouts_.emplace_back();
      for (const Selection& selection : startingPoints(region)) layouts.push_back(selection.layout);
    }
  }

  std::optional<Candidate> propose() {
    for (int attempt = 0; attempt < kProposalAttempts; ++attempt) {
      std::vector<Selection> selections;
      const bool combines = attempt == 0 && observed_ > 0;
      for (const auto& layouts : layouts_)
        selections.push_back(combines ? bestOf(layouts) : vary(pickLayout(layouts)));
      Candidate candidate = candidateOf(selections, /*withThresholds=*/true);
      if (!seen_.insert(candidate.recipe).second) continue;
      open_.emplace(candidate.recipe, std::move(selections));
      return candidate;
    }
    return std::nullopt;
  }

  void observe(const std::string& recipe, const std::optional<Timing>& timing) {
    seen_.insert(recipe);
    const auto proposal = open_.extract(recipe);
    if (!proposal || !timing) return;
    ++observed_;
    const std::vector<double>& nests = timing->nestSeconds;
    const double predicted = candidateOf(proposal.mapped()).predictedCycles;
    size_t next = 0;
    for (const Selection& selection : proposal.mapped()) {
      // A region that the recipe leaves alone has no nests of its own to time.
      const bool isTimed = !selection.steps().empty();
      for (size_t i = 0; i < selection.variants.size(); ++i) {
        const Variant& variant = selection.variants[i];
        double seconds = timing->seconds * variant.cost.cycles / std::max(predicted, 1.0);
        if (isTimed && next + variant.nests <= nests.size()) {
          seconds =
              std::accumulate(nests.begin() + next, nests.begin() + next + variant.nests, 0.0);
          next += variant.nests;
        }
        populationOf(selection.layout->units[i]).record(variant, seconds);
      }
    }
  }

 private:
  Population& populationOf(Unit& unit) {
    return populations_.try_emplace(&unit, unit, random_).first->second;
  }

  double secondsOf(Layout& layout) {
    double sum = 0;
    for (Unit& unit : layout.units) sum += populationOf(unit).bestSeconds();
    return sum;
  }

  Layout& fastest(const std::vector<Layout*>& layouts) {
    return *std::ranges::min(layouts, {}, [&](Layout* layout) { return secondsOf(*layout); });
  }

  Selection bestOf(const std::vector<Layout*>& layouts) {
    Selection selection{&fastest(layouts)};
    for (Unit& unit : selection.layout->units)
      selection.variants.push_back(populationOf(unit).best());
    return selection;
  }

  /// Each once, in the model's order; then by how near each has come to the fastest.
  Layout& pickLayout(const std::vector<Layout*>& layouts) {
    std::vector<double> weights;
    const double least = secondsOf(fastest(layouts));
    for (Layout* layout : layouts) {
      const int visits = visits_[layout];
      if (visits == 0) return *layout;
      const double nearness = secondsOf(*layout) < kUnmeasured
                                  ? std::max(least, 1e-12) / std::max(secondsOf(*layout), 1e-12)
                                  : 0.3;
      weights.push_back(std::pow(nearness, 2 + visits / 2.0) + 0.01);
    }
    return *layouts[std::discrete_distribution<size_t>(weights.begin(), weights.end())(random_)];
  }

  Selection vary(Layout& layout) {
    ++visits_[&layout];
    const double total = secondsOf(layout);
    Selection selection{&layout};
    for (Unit& unit : layout.units) {
      Population& population = populationOf(unit);
      const bool matters =
          total == kUnmeasured || population.bestSeconds() >= kNegligibleShare * total;
      selection.variants.push_back(
          (matters ? population.next() : std::nullopt).value_or(population.best()));
    }
    return selection;
  }

  Target target_;
  std::mt19937_64 random_;
  std::deque<RegionSpace> regions_;
  std::vector<std::vector<Layout*>> layouts_;  ///< By region, in the model's order.
  std::map<const Unit*, Population> populations_;
  std::map<const Layout*, int> visits_;
  std::set<std::string> seen_ = {""};
  std::map<std::string, std::vector<Selection>> open_;
  int observed_ = 0;
};

Strategy::Strategy(const Compiler& compiler, Target target, uint64_t seed)
    : state_(std::make_unique<State>(compiler, std::move(target), seed)) {}
Strategy::~Strategy() = default;

std::optional<Candidate> Strategy::propose() { return state_->propose(); }

void Strategy::observe(const std::string& recipe, const std::optional<Timing>& timing) {
  state_->observe(recipe, timing);
}

}  // namespace tunectl::search
