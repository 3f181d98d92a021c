#pragma once

#include "report/json.h"

/// A job's trials, for other programs.
namespace tunectl {

/// As in RFC 4180. What was not measured is an empty field, and no text starts as a formula does.
std::string trialsCsv(const std::vector<v1::Trial>& trials);

/// The results format T4, version 1.0.0, which autotuners share.
Json trialsT4(const v1::Job& job, const std::vector<v1::Trial>& trials);

}  // namespace tunectl
