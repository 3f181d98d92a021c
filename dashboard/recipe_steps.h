#pragma once

#include <string>

#include "report/json.h"

/// Recipes for the page, which never reads their text. One that this release cannot parse is a
/// single step with no words and no knobs.
namespace tunectl::dashboard {

/// Each step's `text`, and its `words` unless it is of a later release.
Json stepsJson(const std::string& recipe);

/// The numbers that a heat map can take as its axes, by names such as "tile of S0.k".
Json knobsJson(const std::string& recipe);

}  // namespace tunectl::dashboard
