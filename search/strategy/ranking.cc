// Candidates by the model alone, and by chance.

#include "search/space/space.h"

namespace tunectl::search {
namespace {

/// How many variants are made, at most, for each candidate that is asked for.
constexpr int kEffort = 6;
constexpr int kStepsPerEffort = 10;  ///< A variant of a large nest takes far longer to make.
/// After this many repeats in a row, the space counts as used up.
constexpr int kMostRepeats = 100;

}  // namespace

std::vector<Candidate> rank(const model::Program& program, const Target& target, int count) {
  Space regions = spaceOf(program, target, Rivals::Dropped);
  std::vector<Selection> start;
  for (Layouts& region : regions) start.push_back(startingPoints(region).front());

  // Best first: the cheapest candidate not yet looked at gives its neighbours, in its dearest unit.
  std::map<std::string, Candidate> found;
  std::multimap<double, std::vector<Selection>> frontier;
  const auto add = [&](const std::vector<Selection>& selections) {
    const Candidate candidate = candidateOf(selections);
    if (found.emplace(candidate.recipe, candidate).second)
      frontier.emplace(candidate.predictedCycles, selections);
  };
  for (size_t region = 0; region < regions.size(); ++region) {
    for (const Selection& selection : startingPoints(regions[region])) {
      std::vector<Selection> selections = start;
      selections[region] = selection;
      add(selections);
    }
  }
  for (int effort = kEffort * count; effort > 0 && !frontier.empty();) {
    std::vector<Selection> selections = frontier.extract(frontier.begin()).mapped();
    Selection& dearest = *std::ranges::max_element(
        selections, {}, [](const Selection& one) { return one.cost().cycles; });
    const auto variant = std::ranges::max_element(
        dearest.variants, {}, [](const Variant& one) { return one.cost.cycles; });
    Unit& unit = dearest.layout->units[variant - dearest.variants.begin()];
    const Variant parent = std::move(*variant);
    for (const Decision& decision : parent.trace) {
      const auto chosen = std::ranges::find(decision.options, decision.chosen);
      for (auto option = decision.options.begin(); option != decision.options.end(); ++option) {
        if (option == chosen ||
            (Decision::isLadder(decision.kind) && std::abs(option - chosen) > 1))
          continue;
        if (effort <= 0) break;
        effort -= std::ssize(found) < count
                      ? 1
                      : 1 + static_cast<int>(parent.steps.size()) / kStepsPerEffort;
        if (auto neighbour = unit.make(decision.answering(*option, parent.genome))) {
          *variant = *std::move(neighbour);
          add(selections);
        }
      }
    }
  }
  found.erase("");
  std::vector<Candidate> candidates;
  for (auto& [recipe, candidate] : found) candidates.push_back(std::move(candidate));
  std::ranges::stable_sort(candidates, {}, [](const Candidate& one) {
    return std::pair(one.predictedCycles, one.recipe.size());
  });
  candidates.resize(std::min<size_t>(candidates.size(), count));
  return candidates;
}

std::vector<Candidate> sample(const model::Program& program, const Target& target, int count,
                              uint64_t seed) {
  Space regions = spaceOf(program, target, Rivals::Dropped);
  std::mt19937_64 random(seed);
  NameSet seen = {""};
  std::vector<Candidate> candidates;
  for (int misses = 0; std::ssize(candidates) < count && misses < kMostRepeats;) {
    Candidate candidate = candidateOf(drawFrom(regions, random));
    const bool isNew = seen.insert(candidate.recipe).second;
    misses = isNew ? 0 : misses + 1;
    if (isNew) candidates.push_back(std::move(candidate));
  }
  return candidates;
}

}  // namespace tunectl::search
