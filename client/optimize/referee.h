#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "client/optimize/checked_files.h"
#include "client/optimize/gain.h"
#include "client/optimize/stable_text.h"
#include "client/optimize/timetable.h"
#include "client/program/user_program.h"

namespace tunectl::client {

/// Knows the original program's output and time, and holds other builds to them. It leaves the
/// checked files as the original wrote them.
class Referee {
 public:
  /// Builds the original, runs it twice, and plans the timetable. Throws InputError where it fails,
  /// where that does not fit, or where nothing of its output is stable.
  Referee(const Arguments& arguments, UserProgram& program, Timetable& timetable);

  const Built& original() const { return original_; }
  /// The relative error that a printed number may have.
  double tolerance() const;
  /// For a run of another build, which may hang.
  Deadline runDeadline() const;

  /// Runs it once, and says how its output differs; nothing if it does not. Throws Overdue where
  /// the budget ends first.
  std::optional<std::string> faultOf(const Built& built);

  struct Race {
    Gain gain;
    std::optional<std::string> fault;  ///< The first, as `faultOf` gives it.
  };
  /// Runs it and the original in turns: so many pairs, and then until the gain is plain or those
  /// seconds are up. The budget's end stops it at any point.
  Race race(const Built& built, int leastPairs, double seconds);

  /// Has the files that the program writes be those of this build, if they may be another's.
  void leaveOutputOf(const Built& built);

  /// What is not compared, in words.
  std::vector<std::string> leftOut() const;

 private:
  using Output = std::map<std::string, std::optional<std::string>>;  ///< Nothing if not written.

  std::pair<Run, Output> observe(const Built& built, Deadline deadline,
                                 const Environment& added = {});
  double patience() const;
  double runOriginal(Deadline deadline);
  bool learnClocks();
  void learn(Output output);
  void requireSubstance() const;
  std::optional<std::string> judge(const Run& run, const Output& output);
  std::optional<std::string> differenceOf(const Output& output) const;

  const Arguments& arguments_;
  UserProgram& program_;
  Timetable& timetable_;
  CheckedFiles checked_;
  Built original_;
  std::map<std::string, StableText> expected_;  ///< By file, or under the name of standard output.
  int lastFaithfulRun_ = 0;
};

}  // namespace tunectl::client
