#pragma once

#include <optional>
#include <string>

#include "client/optimize/hotspot.h"
#include "client/optimize/referee.h"

namespace tunectl::client {

/// What the original gains by flags alone.
struct FlagTrial {
  std::string flags;
  Referee::Race race;
};

/// All but the lock and the command that builds with it. There is no gain where the original stays.
v1::ProgramReport reportOf(const Prospects& prospects, const std::optional<Gain>& gain,
                           const std::optional<FlagTrial>& flags, const Referee& referee);

}  // namespace tunectl::client
