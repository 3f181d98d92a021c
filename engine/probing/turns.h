#pragma once

#include "compiler/host/tuned_code.h"

namespace tunectl::engine {

/// Has each rewritten region take turns with its own loops, as `TUNECTL_TURN(probe)` says. Those
/// are timed by that probe, and the tuned ones by the next.
host::TunedCode takingTurns(host::TunedCode code, int probe);

}  // namespace tunectl::engine
