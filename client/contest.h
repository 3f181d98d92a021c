#pragma once

#include <optional>
#include <string>
#include <vector>

#include "proto/runner.pb.h"

namespace tunectl::client {

/// One compiler's builds of the original and of one tuned form.
struct Entrant {
  std::string compiler;
  v1::Outcome outcome = v1::OUTCOME_OK;
  std::string verdict;       ///< How the results agree, or else what failed.
  v1::Measurement original;  ///< One sample for each round; none after a failure.
  v1::Measurement tuned;     ///< No samples where there is no tuned form.
  std::string difference;    ///< Of results that the command rounds in another way.
};

struct Contest {
  v1::PrepareRequest preparation;
  std::vector<std::string> tunedTexts;  ///< An empty one where the original is the answer.
  std::vector<std::string> compilers;
  std::optional<int> rounds;  ///< Unless it is given, slow builds drop out early.
};

/// Builds, checks and times on this machine, with a line of progress for each step. In each round
/// every build runs once, so that a change in the machine's load falls on all alike. Gives the
/// entrants of each tuned text.
std::vector<std::vector<Entrant>> hold(const Contest& contest);

}  // namespace tunectl::client
