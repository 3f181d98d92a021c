#pragma once

#include "client/connection.h"
#include "client/lock/lock_file.h"
#include "client/optimize/capturing.h"
#include "client/optimize/hotspot.h"
#include "client/optimize/timetable.h"

namespace tunectl::client {

/// Gives each target a result: one that the server or the lock has already, or else that of a job,
/// as far as these seconds go. A hotspot that then has no faster form gets its reason.
void tuneTargets(const Arguments& arguments, Connection& connection, const LockFile& lock,
                 Prospects& prospects, Capturing capturing, Timetable& timetable, double seconds);

}  // namespace tunectl::client
