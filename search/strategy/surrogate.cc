#include "search/strategy/surrogate.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <numbers>

namespace tunectl::search {
namespace {

// Before any trial: how the logarithm of a score follows that of the prediction, and what it loses
// for each decision that goes against the models.
constexpr double kSlope = 0.8;
constexpr double kDepartureLoss = 0.07;

// Standard deviations of that logarithm, by cause.
constexpr double kSlopeDeviation = 0.2;
constexpr double kHintDeviation = 0.05;
constexpr double kDecisionDeviation = 0.11;
/// The models see most of what a structure changes, and one choice of structure moves several.
constexpr double kStructureDeviation = 0.13;
constexpr double kForkDeviation = 0.25;
constexpr double kInteractionDeviation = 0.2;
constexpr double kNoiseDeviation = 0.05;
/// How much of an interaction is lost when one decision changes.
constexpr double kInteractionDecay = 0.35;
/// How much of a change it is to change a hint.
constexpr double kHintDistance = 0.1;
/// A hint behaves alike over this many times as many rungs as a size does.
constexpr double kHintSmoothness = 4;
/// Worse scores count as this many times the best. How bad a poor variant is matters to nobody.
constexpr double kWorstRatio = 3;

struct Feature {
  size_t key;
  Decision::Kind kind;
  int64_t value;
  double logValue;
};

struct Features {
  std::vector<Feature> decisions;  ///< By key.
  double logCycles;
  double prior;
  double reach = 0;  ///< The distance to a variant that shares no decision.
};

/// From 0 to 1. A size of 0 stands for none, which is like no other.
double likeness(const Feature& a, const Feature& b) {
  if (a.value == b.value) return 1;
  if (!Decision::isLadder(a.kind) || a.value <= 0 || b.value <= 0) return 0;
  const double apart = std::abs(a.logValue - b.logValue);
  return std::exp(a.kind == Decision::Kind::Hint ? -apart / kHintSmoothness : -apart);
}

double deviationOf(Decision::Kind kind) {
  if (kind == Decision::Kind::Hint) return kHintDeviation;
  if (kind == Decision::Kind::Fork) return kForkDeviation;
  return kind == Decision::Kind::Structure ? kStructureDeviation : kDecisionDeviation;
}

double reachOf(Decision::Kind kind) { return kind == Decision::Kind::Hint ? kHintDistance : 1; }

double covariance(const Features& a, const Features& b) {
  double alone = 0;
  double distance = (a.reach + b.reach) / 2;
  auto other = b.decisions.begin();
  for (const Feature& one : a.decisions) {
    while (other != b.decisions.end() && other->key < one.key) ++other;
    if (other == b.decisions.end() || other->key != one.key) continue;
    const double alike = likeness(one, *other);
    alone += std::pow(deviationOf(one.kind), 2) * alike;
    distance -= reachOf(one.kind) * alike;
  }
  const double level = 1;
  return level + alone + std::pow(kSlopeDeviation, 2) * a.logCycles * b.logCycles +
         std::pow(kInteractionDeviation, 2) * std::exp(-kInteractionDecay * distance);
}

}  // namespace

double Forecast::expectedGain(double goal) const {
  if (deviation <= 0) return std::max(goal - mean, 0.0);
  const double z = (goal - mean) / deviation;
  const double density = std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi);
  return deviation * (z * std::erfc(-z / std::numbers::sqrt2) / 2 + density);
}

/// Scores and predictions are relative to those of the best trial.
struct Surrogate::Fit {
  double bestScore;
  double bestCycles;
  std::vector<Features> trials;
  Eigen::LLT<Eigen::MatrixXd> factor;
  Eigen::VectorXd weights;

  Features featuresOf(const Point& point) const {
    Features features{.logCycles = std::log(std::max(point.predictedCycles, 1.0) / bestCycles)};
    features.prior = kSlope * features.logCycles + kDepartureLoss * point.departures;
    for (const Decision& one : point.trace) {
      features.decisions.push_back({std::hash<std::string>()(one.topic.key()), one.kind, one.chosen,
                                    std::log(std::max(static_cast<double>(one.chosen), 1.0))});
    }
    std::ranges::stable_sort(features.decisions, {}, &Feature::key);
    const auto repeats = std::ranges::unique(features.decisions, {}, &Feature::key);
    features.decisions.erase(repeats.begin(), repeats.end());
    for (const Feature& one : features.decisions) features.reach += reachOf(one.kind);
    return features;
  }

  Eigen::VectorXd covariances(const Features& features) const {
    Eigen::VectorXd all(trials.size());
    for (Eigen::Index i = 0; i < all.size(); ++i) all[i] = covariance(features, trials[i]);
    return all;
  }
};

Surrogate::Surrogate(const std::vector<std::pair<Point, double>>& scores)
    : fit_(std::make_unique<Fit>()) {
  const auto& best = *std::ranges::min_element(scores, {}, &std::pair<Point, double>::second);
  fit_->bestScore = best.second;
  fit_->bestCycles = std::max(best.first.predictedCycles, 1.0);
  const Eigen::Index count = std::ssize(scores);
  Eigen::VectorXd residuals(count);
  for (Eigen::Index i = 0; i < count; ++i) {
    const Features& features = fit_->trials.emplace_back(fit_->featuresOf(scores[i].first));
    residuals[i] = std::log(std::min(scores[i].second / best.second, kWorstRatio)) - features.prior;
  }
  Eigen::MatrixXd matrix(count, count);
  for (Eigen::Index i = 0; i < count; ++i) matrix.col(i) = fit_->covariances(fit_->trials[i]);
  matrix.diagonal().array() += std::pow(kNoiseDeviation, 2);
  fit_->weights = fit_->factor.compute(matrix).solve(residuals);
}

Surrogate::~Surrogate() = default;

Forecast Surrogate::forecast(const Point& point) const {
  const Features features = fit_->featuresOf(point);
  const Eigen::VectorXd near = fit_->covariances(features);
  const double explained = fit_->factor.matrixL().solve(near).squaredNorm();
  return {std::log(fit_->bestScore) + features.prior + near.dot(fit_->weights),
          std::sqrt(std::max(covariance(features, features) - explained, 0.0))};
}

}  // namespace tunectl::search
