#pragma once

#include <string>
#include <vector>

#include "report/json.h"

/// What `optimize` found, in the words and shapes that the terminal and the dashboard share.
namespace tunectl {

/// A nest or a rest with less of the run is not listed.
inline constexpr double kLeastListedShare = 0.005;

/// 1 where the original stays.
double speedupOf(const v1::ProgramReport& report);

/// Sentences on the whole program, the weightiest first.
std::vector<std::string> verdictsOf(const v1::ProgramReport& report);

/// What there is to say of a nest besides its share and its gain, a phrase each.
std::vector<std::string> notesOn(const v1::ProgramReport::Nest& nest);

/// The share of the run that no listed nest has; 0 where that is too small to list.
double restOf(const v1::ProgramReport& report);

/// What `optimize --json` prints. The record is done.
Json programJson(const v1::ProgramRecord& record);

}  // namespace tunectl
