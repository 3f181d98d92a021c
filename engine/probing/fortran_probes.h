#pragma once

#include "engine/parsed_source.h"
#include "proto/profile.pb.h"

namespace tunectl::engine {

/// The Fortran file with calls around each nest, and the C that they lead to (base/parts.h).
v1::InstrumentReply probedFortran(ParsedSource& source);

/// `hooked` is its C with the hooks that capture these passages.
std::string capturingFortran(ParsedSource& source, const std::set<std::string>& passages,
                             const std::string& hooked);

/// What follows the hook at the start of a passage's function.
std::string bodyForCapture(const v1::FortranPassage& passage);

}  // namespace tunectl::engine
