#pragma once

#include <functional>
#include <string>

#include "base/deadline.h"
#include "client/progress.h"

namespace tunectl::client {

/// Shares the budget of `optimize` among its steps, and says what is going on and how long is left.
class Timetable {
 public:
  static constexpr double kShortestJobSeconds = 6;

  explicit Timetable(double budgetSeconds) : budget_(budgetSeconds) {}

  double budget() const { return budget_; }
  double spent() const { return secondsSince(start_); }
  double left() const { return budget_ - spent(); }
  /// Whatever still runs then is ended.
  Deadline end() const;

  /// From the first of each. Throws InputError, with the least budget that would do, unless it
  /// fits.
  void plan(double buildSeconds, double runSeconds);
  double runSeconds() const { return run_; }

  /// The trial of flags only informs, so a slow one must not take the time that tuning needs.
  bool affordsFlagTrial() const;

  /// Estimates for the steps that follow the tuning of so many functions.
  double secondsToBuild(size_t functions) const;
  double secondsForTurns() const;
  double secondsToRace() const;
  double secondsToTakeTurns(size_t functions) const;
  double secondsToConfirm(size_t functions) const;  ///< Without turns.
  double secondsAfterTuning(size_t functions) const;

  using Listener = std::function<void(const std::string& step, int64_t job)>;
  void onStep(Listener listener) { listener_ = std::move(listener); }

  /// With the job that it waits for, if any.
  void begin(const std::string& step, int64_t job = 0);
  void tick(const std::string& detail = "");
  void say(const std::string& line) { progress_.say(line); }
  void finish() { progress_.erase(); }

 private:
  double budget_;
  Clock::time_point start_ = Clock::now();
  double build_ = 0;
  double run_ = 0;
  std::string step_;
  Listener listener_;
  Progress progress_;
};

}  // namespace tunectl::client
