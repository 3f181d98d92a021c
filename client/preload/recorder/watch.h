#pragma once

// In a fork of the program: takes away the right to touch its memory, and gives each page back when
// the call faults on it, once the record has a copy.

#include "client/preload/recorder/desk.h"

namespace tunectl::capture {

/// Comes first.
void recordInto(Desk& desk, int slot);

/// Ends the fork.
[[noreturn]] void finish(State outcome);

/// Finds the program's memory, and lists it in the record. Memory that is mapped later is not
/// watched. Nor is that of a library, unless it holds `code` or one of the record's roots.
void findMemory(const void* code);

bool isWatched(const void* address);

/// The caller must be the only thread, and its stack must not be watched.
void startWatching();

}  // namespace tunectl::capture
