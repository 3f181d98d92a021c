#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/optimize/hotspot.h"
#include "client/optimize/referee.h"
#include "report/json.h"

namespace tunectl::client {

/// What the original gains by flags alone.
struct FlagTrial {
  std::string flags;
  Referee::Race race;
};

/// What `optimize` found and did.
struct ProgramReport {
  Prospects prospects;
  std::optional<Gain> gain;  ///< Nothing where the original stays.
  std::optional<FlagTrial> flags;
  std::vector<std::string> leftOut;
  double tolerance = 0;
  std::string lock;  ///< Empty where none was written.
  std::string buildCommand;
  double spentSeconds = 0;
};

std::string programText(const ProgramReport& report);
Json programJson(const ProgramReport& report);

}  // namespace tunectl::client
