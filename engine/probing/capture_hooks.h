#pragma once

#include "proto/profile.pb.h"

namespace tunectl::engine {

class ParsedSource;

/// The file with C that offers each of the request's `captures` to client/preload/recorder. That C
/// does nothing in a program that lacks the library.
v1::InstrumentReply withCaptureHooks(ParsedSource& source, v1::InstrumentRequest request);

}  // namespace tunectl::engine
