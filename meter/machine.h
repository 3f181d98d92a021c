#pragma once

#include "proto/kernel.pb.h"

namespace tunectl::meter {

/// This machine, as far as the process may use it. Throws SystemError.
v1::Machine describeMachine();

/// On a processor with two kinds of core, binds this thread and all that it starts to the fast
/// kind. Neither times nor counts compare across kinds.
void keepToPerformanceCores();

}  // namespace tunectl::meter
