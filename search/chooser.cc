#include "search/chooser.h"

#include <algorithm>
#include <numeric>
#include <set>

namespace tunectl::search {

int64_t Chooser::decide(const std::string& key, Decision::Kind kind, int64_t preferred,
                        Options options) {
  if (Decision::isLadder(kind)) std::ranges::sort(options);
  std::set<int64_t> seen;
  std::erase_if(options, [&](int64_t option) { return !seen.insert(option).second; });
  int64_t chosen = preferred;
  if (random_ != nullptr) {
    chosen = options[(*random_)() % options.size()];
  } else if (const auto given = genome_.find(key); given != genome_.end()) {
    if (seen.contains(given->second)) {
      chosen = given->second;
    } else if (Decision::isLadder(kind)) {
      // Another decision has moved the ladder.
      chosen = *std::ranges::min_element(
          options, {}, [&](int64_t size) { return std::abs(size - given->second); });
    }
  }
  if (options.size() > 1) trace_.push_back({key, kind, std::move(options), chosen, preferred});
  return chosen;
}

int64_t Chooser::form(const std::string& key, Options options) {
  const int64_t preferred = options.at(0);
  return decide(key, Decision::Kind::Form, preferred, std::move(options));
}

int64_t Chooser::structure(const std::string& key, Options options) {
  const int64_t preferred = options.at(0);
  return decide(key, Decision::Kind::Structure, preferred, std::move(options));
}

bool Chooser::flag(const std::string& key, bool preferred) {
  return decide(key, Decision::Kind::Form, preferred ? 1 : 0, {0, 1}) != 0;
}

int64_t Chooser::size(const std::string& key, int64_t preferred, Options ladder) {
  ladder.push_back(preferred);
  return decide(key, Decision::Kind::Size, preferred, std::move(ladder));
}

int64_t Chooser::hint(const std::string& key, Options ladder) {
  ladder.push_back(0);
  return decide(key, Decision::Kind::Hint, 0, std::move(ladder));
}

Options indices(size_t count) {
  Options options(count);
  std::iota(options.begin(), options.end(), 0);
  return options;
}

}  // namespace tunectl::search
