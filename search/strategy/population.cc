#include "search/strategy/population.h"

#include <span>

namespace tunectl::search {
namespace {

/// Seeds that the model puts this far behind the best are not measured at the start.
constexpr double kHopelessSeed = 4;
/// Those this far behind seldom win, and so take turns with changes to the leader.
constexpr double kDoubtfulSeed = 1.6;
constexpr int kTrialsPerDoubtfulSeed = 3;
/// Ideas cost next to nothing, but making one takes isl some milliseconds.
constexpr int kIdeas = 96;
constexpr int kMostMade = 8;
constexpr size_t kMostInReserve = 16;
constexpr size_t kMostFitted = 128;  ///< A fit takes time by the cube of this.
/// Smaller gains than this are lost in the noise, and not worth a trial.
constexpr double kLeastGain = 0.02;

constexpr double kShareWithKin = 0.6;

Point pointOf(const Variant& variant) {
  // Nests that depart alike do so for one reason.
  std::set<std::pair<std::string, int64_t>> departures;
  for (const Decision& one : variant.trace) {
    if (one.chosen != one.preferred) departures.emplace(one.topic.what, one.chosen);
  }
  return {variant.trace, static_cast<int>(departures.size()), variant.cost.cycles};
}

/// How often each is changed: by the time that its nest takes.
std::vector<double> weightsOf(const std::vector<Decision>& trace) {
  constexpr double kLeastWeight = 0.05;  // The estimate may be wrong.
  double most = 1;
  for (const Decision& one : trace) most = std::max(most, one.cycles.value_or(0));
  return mapped(trace, [&](const Decision& one) {
    return std::max(one.cycles.value_or(most) / most, kLeastWeight);
  });
}

void answer(std::vector<Decision>& trace, size_t place, int64_t option, Genome& genome) {
  Decision& decision = trace[place];
  // Sizes that suited one form mislead in another, so the model chooses them again.
  const std::string& subject = decision.topic.subject;
  for (Decision& later : std::span(trace).subspan(place + 1)) {
    if (!Decision::isStructural(decision.kind) || later.kind == Decision::Kind::Hint ||
        !(subject.empty() || later.topic.subject == subject))
      continue;
    genome.answers.erase(later.topic.key());
    later.chosen = later.preferred;
  }
  decision.chosen = option;
  genome = decision.answering(option, genome);
}

}  // namespace

std::optional<Variant> Population::next(bool isHurried) {
  const bool isTurnOfSeeds =
      proposals_ < kTrialsPerDoubtfulSeed || proposals_ % kTrialsPerDoubtfulSeed == 0;
  ++proposals_;
  if (auto seed = nextSeed(isTurnOfSeeds ? kHopelessSeed : kDoubtfulSeed)) return seed;
  // Once the neighbours have all been tried, it looks further.
  for (const int mostChanges : {2, 3, 5}) {
    if (std::optional<Variant> variant = mostPromising(mostChanges, isHurried)) return variant;
  }
  return nextSeed(kHopelessSeed);
}

std::optional<Variant> Population::nextSeed(double mostBehind) {
  const std::vector<Variant>& seeds = unit_.seeds();
  while (nextSeed_ < seeds.size() &&
         seeds[nextSeed_].cost.cycles <= mostBehind * seeds[0].cost.cycles) {
    const Variant& seed = seeds[nextSeed_++];
    if (seen_.insert(seed.identity).second) return seed;
  }
  return std::nullopt;
}

void Population::record(const Variant& variant, double score) {
  const auto known = std::ranges::find_if(
      ranked_, [&](const auto& entry) { return entry.second.identity == variant.identity; });
  if (known != ranked_.end()) {
    score = (score + known->first) / 2;
    ranked_.erase(known);
  }
  surrogate_.reset();
  seen_.insert(variant.identity);
  ranked_.emplace(std::max(score, std::numeric_limits<double>::min()), variant);
}

/// To the best trials, and to a sample of the others.
const Surrogate& Population::fit() {
  if (surrogate_) return *surrogate_;
  std::vector<std::pair<Point, double>> scores;
  const double share = static_cast<double>(kMostFitted) / 2 / ranked_.size();
  for (const auto& [score, variant] : ranked_) {
    if (ranked_.size() <= kMostFitted || scores.size() < kMostFitted / 2 || chance() < share)
      scores.emplace_back(pointOf(variant), score);
  }
  if (scores.empty()) scores.emplace_back(pointOf(best()), 1);
  return surrogate_.emplace(scores);
}

std::optional<Variant> Population::mostPromising(int mostChanges, bool isHurried) {
  const Surrogate& surrogate = fit();
  const double goal = surrogate.forecast(pointOf(best())).mean - kLeastGain;
  const auto hopeFor = [&](const Point& point) {
    return surrogate.forecast(point).expectedGain(goal);
  };
  std::multimap<double, Idea, std::greater<>> ideas;
  for (int count = 0; count < (isHurried ? kIdeas / 6 : kIdeas); ++count) {
    const Idea idea = mutated(pickParent(), 1 + static_cast<int>(random_() % mostChanges));
    if (!made_.contains(idea.genome)) ideas.emplace(hopeFor(guessAt(idea)), idea);
  }
  std::multimap<double, Variant, std::greater<>> ready;
  for (Variant& variant : std::exchange(reserve_, {})) {
    if (!seen_.contains(variant.identity))
      ready.emplace(hopeFor(pointOf(variant)), std::move(variant));
  }
  // Only making an idea tells what the cost model thinks of it.
  int made = 0;
  while (!ideas.empty() && made < kMostMade) {
    auto [hope, idea] = *ideas.begin();
    ideas.erase(ideas.begin());
    if (!ready.empty() && (isHurried || ready.begin()->first >= hope)) break;
    // Making another idea may have shown that this one's structure is dear.
    if (const double revised = hopeFor(guessAt(idea)); revised < hope) {
      ideas.emplace(revised, std::move(idea));
      continue;
    }
    if (!made_.insert(idea.genome).second) continue;
    ++made;
    std::optional<Variant> variant = unit_.make(idea.genome);
    if (!variant) continue;
    for (const Answer& structure : idea.structures) {
      const double factor = variant->cost.cycles / std::max(idea.guess.predictedCycles, 1.0);
      double& least = costFactors_.try_emplace(structure, factor).first->second;
      least = std::min(least, factor);
    }
    if (!seen_.contains(variant->identity)) ready.emplace(hopeFor(pointOf(*variant)), *variant);
  }
  if (ready.empty()) return std::nullopt;
  Variant chosen = std::move(ready.extract(ready.begin()).mapped());
  for (auto& [hope, variant] : ready) {
    if (reserve_.size() < kMostInReserve) reserve_.push_back(std::move(variant));
  }
  seen_.insert(chosen.identity);
  return chosen;
}

Point Population::guessAt(const Idea& idea) const {
  double factor = 1;
  for (const Answer& structure : idea.structures) {
    if (costFactors_.contains(structure)) factor = std::max(factor, costFactors_.at(structure));
  }
  Point guess = idea.guess;
  guess.predictedCycles *= factor;
  return guess;
}

/// Mostly the best; sometimes a runner-up, or the best of another shape, which may yet overtake it.
const Variant& Population::pickParent() {
  if (ranked_.empty()) return best();
  constexpr double kShareOfBest = 0.6;
  constexpr double kShareOfLeaders = 0.8;
  constexpr size_t kLeaders = 4;
  const double draw = chance();
  if (draw < kShareOfBest) return best();
  if (draw < kShareOfLeaders)
    return std::next(ranked_.begin(), random_() % std::min(ranked_.size(), kLeaders))->second;
  const Variant& seed = unit_.seeds()[random_() % unit_.seeds().size()];
  for (const auto& [score, variant] : ranked_) {
    if (variant.genome.shape == seed.genome.shape) return variant;
  }
  return seed;
}

Population::Idea Population::mutated(const Variant& parent, int changes) {
  Idea idea = {parent.genome, pointOf(parent)};
  std::vector<Decision>& trace = idea.guess.trace;
  const std::vector<double> weights = weightsOf(trace);
  for (int change = 0; change < changes && !trace.empty(); ++change) {
    const size_t place =
        std::discrete_distribution<size_t>(weights.begin(), weights.end())(random_);
    const Decision before = trace[place];
    const int64_t option = another(before);
    if (before.kind == Decision::Kind::Structure)
      idea.structures.emplace_back(before.topic.key(), option);
    // The sweeps of a stencil, or the parts of a statement, mostly want the same.
    const bool takesKin = before.cycles && chance() < kShareWithKin;
    for (size_t other = 0; other < trace.size(); ++other) {
      const Decision& one = trace[other];
      const bool isKin = one.topic.what == before.topic.what && one.chosen == before.chosen &&
                         contains(one.options, option);
      if (other == place || (takesKin && isKin)) answer(trace, other, option, idea.genome);
    }
  }
  idea.guess = pointOf({.trace = trace, .cost = parent.cost});
  return idea;
}

int64_t Population::another(const Decision& decision) {
  Options options = decision.options;
  if (!Decision::isLadder(decision.kind)) {
    std::erase(options, decision.chosen);
    size_t rank = 0;
    while (chance() < 0.5) ++rank;
    return options[rank % options.size()];
  }
  // No tiles at all is one rung above the largest. Offsets and hints, from 0 up, end by 64.
  if (options.front() == 0 && options.back() > 64)
    std::ranges::rotate(options, options.begin() + 1);
  const int64_t count = std::ssize(options);
  const int64_t at = indexOf(options, decision.chosen);
  // Long ladders take longer leaps.
  int64_t step =
      (chance() < 0.5 ? 1 : -1) * (1 + static_cast<int64_t>(random_() % (count > 8 ? 5 : 3)));
  if (at == (step < 0 ? 0 : count - 1)) step = -step;
  return options[std::clamp<int64_t>(at + step, 0, count - 1)];
}

}  // namespace tunectl::search
