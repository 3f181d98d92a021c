#include "server/standings.h"

#include <algorithm>
#include <optional>

namespace tunectl::server {
namespace {

/// How far behind a user of long standing a newcomer starts.
constexpr double kWelcomeSeconds = 15;

}  // namespace

double Standings::of(const std::string& user) const {
  const auto found = seconds_.find(user);
  return found == seconds_.end() ? entry_ : found->second;
}

void Standings::pass(double seconds, const Present& present) {
  if (present.empty()) *this = {};
  std::optional<double> foremost;
  for (const auto& [user, presence] : present) {
    double& standing = seconds_.try_emplace(user, entry_).first->second;
    standing += presence.busyWorkers * seconds;
    if (presence.busyWorkers > 0) foremost = std::max(foremost.value_or(standing), standing);
  }
  if (!foremost) return;
  pace_ = std::max(pace_, *foremost - kWelcomeSeconds);
  // One who has waited long for a turn is far behind the pace, and must not keep a newcomer out.
  entry_ = std::min(pace_, *foremost);
  for (const auto& [user, presence] : present)
    seconds_[user] = std::max(seconds_[user], entry_ - presence.stakeSeconds);
  std::erase_if(seconds_, [&](const auto& entry) {
    return !present.contains(entry.first) && entry.second <= entry_;
  });
}

}  // namespace tunectl::server
