#pragma once

#include <string>
#include <vector>

#include "engine/parsed_source.h"
#include "engine/stored_code.h"
#include "proto/engine.pb.h"

namespace tunectl::engine {

/// The Fortran file with calls of this code, and with no other tuning; and its C (base/parts.h).
std::string splicedFortran(ParsedSource& source, const std::vector<TunedFunction>& passages,
                           const v1::SpliceRequest& request);

/// What the user's compiler builds of a trial: the reference with calls of this code, and their C.
std::vector<std::string> referenceWith(ParsedSource& source, const std::string& passage,
                                       const host::TunedCode& code);

}  // namespace tunectl::engine
