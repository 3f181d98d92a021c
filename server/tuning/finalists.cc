#include "server/tuning/finalists.h"

#include <algorithm>
#include <sstream>

namespace tunectl::server {
namespace {

/// How far behind the leader a finalist may be. Another compiler reorders them more than noise
/// does, and those of unlike shapes most.
constexpr double kClose = 1.15;
constexpr double kCloseForAnotherCompiler = 1.5;
constexpr double kCloseForAnotherShape = 2;
constexpr size_t kMostConsidered = 200;

/// The layouts of its regions, and the kinds of step that it takes.
std::set<std::string> shapeOf(const v1::Candidate& candidate) {
  std::set<std::string> shape;
  for (const v1::Choices::Region& region : candidate.choices().regions()) {
    shape.insert(region.layout());
  }
  std::istringstream steps(candidate.recipe());
  for (std::string step; std::getline(steps >> std::ws, step, ';');) {
    shape.insert(step.substr(0, step.find('(')));
  }
  return shape;
}

}  // namespace

std::vector<int> closestTo(v1::Objective objective, const TrialLog& trials, const v1::Job& job,
                           size_t most) {
  std::vector<int> numbers;
  const auto best = trials.ranking(objective, job, most);
  for (const auto& [score, number] : best) {
    if (score <= kClose * best[0].first) numbers.push_back(number);
  }
  return numbers;
}

std::vector<int> unlikeFinalists(const TrialLog& trials, const v1::Job& job, size_t most,
                                 const std::set<int>& raced) {
  std::set<std::set<std::string>> shapes;
  for (const int number : raced) shapes.insert(shapeOf(trials.at(number).candidate()));
  auto best = trials.ranking(job.options().objective(), job, kMostConsidered);
  std::erase_if(best, [&](const auto& entry) { return raced.contains(entry.second); });

  std::vector<int> unlike;
  std::vector<int> alike;
  for (const auto& [score, number] : best) {
    if (score > kCloseForAnotherShape * best[0].first) break;
    if (shapes.insert(shapeOf(trials.at(number).candidate())).second) {
      unlike.push_back(number);
    } else if (score <= kCloseForAnotherCompiler * best[0].first) {
      alike.push_back(number);
    }
  }
  // One place stays with the runner-up, which only noise may have put behind.
  const size_t first = std::min(unlike.size(), most - 1);
  unlike.insert(unlike.begin() + static_cast<ptrdiff_t>(first), alike.begin(), alike.end());
  unlike.resize(std::min(unlike.size(), most));
  return unlike;
}

std::optional<v1::Sides> sidesOf(const TrialLog& trials, const v1::Job& job) {
  if (job.key().target() != v1::TARGET_CUDA) return std::nullopt;
  v1::Sides sides;
  sides.set_cpu_seconds(job.baseline().seconds());
  for (const auto& [seconds, number] : trials.ranking(v1::OBJECTIVE_TIME, job, trials.size())) {
    const v1::Candidate& candidate = trials.at(number).candidate();
    if (!candidate.uses_gpu()) sides.set_cpu_seconds(std::min(sides.cpu_seconds(), seconds));
    if (!candidate.uses_gpu() || sides.gpu_seconds() > 0) continue;
    sides.set_gpu_seconds(seconds);
    sides.set_gpu_recipe(candidate.recipe());
  }
  return sides.gpu_seconds() > 0 ? std::optional(sides) : std::nullopt;
}

}  // namespace tunectl::server
