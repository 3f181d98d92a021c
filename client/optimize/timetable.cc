#include "client/optimize/timetable.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "report/text.h"

namespace tunectl::client {

Deadline Timetable::end() const {
  constexpr double kGrace = 0.05;
  return secondsFromNow(left() + kGrace * budget_);
}

void Timetable::plan(double buildSeconds, double runSeconds) {
  // As it is, with probes and with other flags; and then twice with forms.
  constexpr int kBuilds = 5;
  // Two to learn its output, a profile, a pair for the flags, two in turns, a check, three pairs.
  constexpr int kRuns = 14;
  constexpr double kSpareSeconds = 6;
  build_ = buildSeconds;
  run_ = runSeconds;
  const double least = kBuilds * build_ + kRuns * run_ + kShortestJobSeconds + kSpareSeconds;
  if (least <= budget_) return;
  constexpr double kNoise = 1.15;  // So that the next try is not refused too.
  throw InputError(
      fmt::format("a budget of {} is too small: a build takes {} and a run {}, and it takes {} and "
                  "{} of them to profile the program and to confirm a gain",
                  formatDuration(budget_), formatSeconds(build_), formatSeconds(run_), kBuilds,
                  kRuns),
      fmt::format("give at least --budget {:.0f}s, or a smaller input", std::ceil(kNoise * least)));
}

bool Timetable::affordsFlagTrial() const {
  constexpr double kEnoughToTune = 30;
  const double trial = build_ + 2 * run_;
  const double capture = build_ + run_;
  return trial < kShortestJobSeconds ||
         left() - trial - capture - secondsToConfirm(1) >= kEnoughToTune;
}

// A form is read once more, and is slower to compile than its original.
double Timetable::secondsToBuild(size_t functions) const {
  return 1.2 * build_ + 1.5 * static_cast<double>(functions);
}

double Timetable::secondsForTurns() const {
  return std::max(2 * run_, std::min(2.0, budget_ / 30));
}

double Timetable::secondsToRace() const {
  return std::max(6 * run_, std::min(budget_ / 10, std::max(20 * run_, 2.0)));
}

double Timetable::secondsToTakeTurns(size_t functions) const {
  return secondsToBuild(functions) + secondsForTurns();
}

double Timetable::secondsToConfirm(size_t functions) const {
  return secondsToBuild(functions) + run_ + secondsToRace();
}

double Timetable::secondsAfterTuning(size_t functions) const {
  // Turns only weed forms out, so they must not cost the time in which those are found.
  constexpr double kMostShareOfTurns = 0.3;
  const double turns = secondsToTakeTurns(functions);
  const double rest = secondsToConfirm(functions);
  return rest + (turns < kMostShareOfTurns * (left() - rest) ? turns : 0);
}

void Timetable::begin(const std::string& step, int64_t job) {
  step_ = step;
  if (listener_) listener_(step, job);
  tick();
}

void Timetable::tick(const std::string& detail) {
  progress_.show(step_, fmt::format("[{} left] {}{}{}", formatDuration(std::max(left(), 0.0)),
                                    step_, detail.empty() ? "" : ": ", detail));
}

}  // namespace tunectl::client
