#include "search/rules/chooser.h"

#include <algorithm>
#include <set>

namespace tunectl::search {

Genome Decision::answering(int64_t option, Genome genome) const {
  if (shapes.empty()) {
    genome.answers[topic.key()] = option;
  } else {
    genome.shape = shapes[option];
  }
  return genome;
}

int64_t Chooser::decide(const Topic& topic, Decision::Kind kind, int64_t preferred,
                        Options options) {
  if (Decision::isLadder(kind)) {
    options.push_back(preferred);
    std::ranges::sort(options);
  }
  std::set<int64_t> seen;
  std::erase_if(options, [&](int64_t option) { return !seen.insert(option).second; });
  int64_t chosen = preferred;
  if (isRandom()) {
    chosen = options[(*random_)() % options.size()];
  } else if (const auto given = genome_.answers.find(topic.key()); given != genome_.answers.end()) {
    // Another decision may have moved a ladder, or taken an alternative away.
    const int64_t nearest =
        std::ranges::min(options, {}, [&](int64_t size) { return std::abs(size - given->second); });
    if (nearest == given->second || Decision::isLadder(kind)) chosen = nearest;
  }
  if (options.size() > 1) trace_.push_back({topic, kind, std::move(options), chosen, preferred});
  return chosen;
}

std::optional<size_t> Chooser::shape(const std::vector<std::string>& names) {
  const int64_t chosen = isRandom() ? static_cast<int64_t>((*random_)() % names.size())
                                    : indexOf(names, genome_.shape);
  if (chosen == std::ssize(names)) return std::nullopt;
  const Options options = indices<int64_t>(names.size());
  if (names.size() > 1)
    trace_.push_back({{"", "shape"}, Decision::Kind::Structure, options, chosen, 0, names});
  return chosen;
}

}  // namespace tunectl::search
