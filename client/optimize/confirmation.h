#pragma once

#include <filesystem>
#include <optional>

#include "client/optimize/hotspot.h"
#include "client/optimize/referee.h"

namespace tunectl::client {

/// The program as it is built with the forms that are kept.
struct Confirmed {
  Built built;
  Gain gain;
};

/// Lets the real program decide. A hotspot whose form does not win there, or changes the output,
/// gets its reason. Nothing where none is left.
std::optional<Confirmed> confirm(const Arguments& arguments, const std::filesystem::path& lock,
                                 Prospects& prospects, UserProgram& program, Referee& referee,
                                 Timetable& timetable);

}  // namespace tunectl::client
