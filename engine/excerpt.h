#pragma once

#include <string>

#include "engine/parsed_source.h"

namespace tunectl::engine {

/// Cuts from `text`, which is the source's file with any tuning, one function's definition and
/// the helpers that were generated for it. Throws InputError where there is no such function.
std::string excerptOf(const ParsedSource& source, const std::string& text,
                      const std::string& function);

}  // namespace tunectl::engine
