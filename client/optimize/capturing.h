#pragma once

#include <map>
#include <optional>

#include "client/optimize/hotspot.h"
#include "client/optimize/timetable.h"
#include "client/preload/captures.h"
#include "client/program/user_program.h"

namespace tunectl::client {

/// Gives targets typical calls from the program to be tuned on, or the reason why they have none.
class Capturing {
 public:
  /// Both must outlive it. `mayLeave` says whether the server may be sent the program's data.
  Capturing(UserProgram& program, const Built& original, bool mayLeave)
      : program_(program), original_(original), mayLeave_(mayLeave) {}

  /// Whether a job that has ended went without a call which it might get now.
  bool mayImprove(const v1::Job& job) const;

  /// Builds and runs the program once more, unless that would take over a third of these seconds.
  /// Each target that gets no call gets its `whySeeded`.
  void take(const Profile& profile, std::vector<Target*> targets, Timetable& timetable,
            double seconds);

  /// Empty where it has none.
  std::string_view callFor(const Target& target) const;

 private:
  void record(const Profile& profile, const std::vector<Target*>& targets, Timetable& timetable,
              Deadline deadline);

  UserProgram& program_;
  const Built& original_;
  bool mayLeave_;
  std::optional<Captures> captures_;
  std::map<const Target*, int> slots_;
};

}  // namespace tunectl::client
