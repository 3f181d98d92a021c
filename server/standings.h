#pragma once

#include <map>
#include <string>

namespace tunectl::server {

/// How many seconds of one machine class's workers each user has had. Only differences mean
/// anything, and they are bounded, so that nobody saves time up by staying away.
class Standings {
 public:
  /// A user who has an unfinished job.
  struct Presence {
    int busyWorkers = 0;
    double stakeSeconds = 0;  ///< How far behind they must be allowed to fall, to earn a turn.
  };
  using Present = std::map<std::string, Presence>;

  double of(const std::string& user) const;
  void pass(double seconds, const Present& present);

 private:
  std::map<std::string, double> seconds_;
  double pace_ = 0;   ///< Follows the foremost user, and never goes back.
  double entry_ = 0;  ///< Where a newcomer stands.
};

}  // namespace tunectl::server
