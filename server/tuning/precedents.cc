#include "server/tuning/precedents.h"

#include <algorithm>
#include <cmath>

#include "proto/records.h"

namespace tunectl::server {
namespace {

constexpr size_t kMostSuggested = 3;

std::optional<v1::Job> tunedBest(db::Store& store, const v1::Job& job, v1::Objective objective) {
  std::optional<v1::Job> best = store.best(job.key(), job.machine().machine_class(), objective);
  return best && isTuned(best->result()) ? best : std::nullopt;
}

v1::Candidate winnerOf(db::Store& store, const v1::Job& job) {
  return store.finishedTrials(job.id(), job.result().trial() - 1, 1).at(0).candidate();
}

/// Each factor of e in a size counts as one, and so does another machine class.
double distance(const v1::Job& a, const v1::Job& b) {
  double sum = a.machine().machine_class() == b.machine().machine_class() ? 0 : 1;
  sum += a.key().threads() == b.key().threads() ? 0 : 1;
  const auto logOf = [](const v1::Size& size) {
    return std::log(std::max(static_cast<double>(size.value()), 1.0));
  };
  for (const v1::Size& ours : a.key().sizes()) {
    for (const v1::Size& theirs : b.key().sizes()) {
      if (ours.name() == theirs.name()) sum += std::abs(logOf(ours) - logOf(theirs));
    }
  }
  return sum;
}

}  // namespace

std::map<v1::Objective, std::string> storedRecipes(db::Store& store, const v1::Job& job) {
  std::map<v1::Objective, std::string> recipes;
  for (const v1::Objective objective : kObjectives) {
    if (const auto best = tunedBest(store, job, objective))
      recipes[objective] = winnerOf(store, *best).recipe();
  }
  return recipes;
}

std::vector<v1::Candidate> storedCandidates(db::Store& store, const v1::Job& job) {
  std::vector<v1::Candidate> candidates;
  for (const v1::Objective objective : kObjectives) {
    const std::optional<v1::Job> best = tunedBest(store, job, objective);
    if (!best || job.options().strategy() != v1::STRATEGY_GUIDED) continue;
    const bool isOwn = objective == job.options().objective();
    candidates.insert(isOwn ? candidates.begin() : candidates.end(), winnerOf(store, *best));
  }
  return candidates;
}

std::vector<v1::Choices> choicesElsewhere(db::Store& store, const v1::Job& job) {
  if (job.options().strategy() != v1::STRATEGY_GUIDED) return {};
  std::vector<v1::Job> others = store.bests(job.key().meaning(), job.options().objective());
  std::erase_if(others, [&](const v1::Job& other) {
    return !isTuned(other.result()) ||
           (variantOf(other.key()) == variantOf(job.key()) && distance(job, other) == 0);
  });
  std::ranges::sort(others, {}, [&](const v1::Job& other) {
    return std::pair(distance(job, other), -other.id());
  });
  std::vector<v1::Choices> choices;
  for (const v1::Job& other : others) {
    if (choices.size() < kMostSuggested) choices.push_back(winnerOf(store, other).choices());
  }
  return choices;
}

}  // namespace tunectl::server
