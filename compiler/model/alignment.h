#pragma once

// Where `align` asks for it, the strips of an innermost loop start where one statement's stores are
// aligned. That place is known only as the loop starts, so to the model it is a parameter, the
// *phase*, and the order is proved for every value. No loop around depends on it, and so each run
// of the loop may have its own.

#include "compiler/model/plan.h"

namespace tunectl::model {

/// Why the statement's stores cannot be aligned, as the end of a sentence about it; empty if they
/// can.
std::string obstacleToAligning(const Plan& plan, int statement);

/// The plan's schedule, with a phase in each loop that is aligned.
Schedule withPhases(const Plan& plan);

}  // namespace tunectl::model
