#pragma once

// A Fortran file is tuned as the C that stands for its passages. Each function throws InputError.

#include <string>
#include <vector>

#include "engine/build.h"
#include "engine/parsed_source.h"

namespace tunectl::engine {

/// The file as that C, with the sources of its modules and its included files for headers.
v1::Source readFortran(const std::string& path, const std::string& text, const Build& build);

/// Those to tune for the procedures or passages of these names, in any case. With none named, those
/// of the only procedure that has nests.
std::vector<std::string> passagesNamed(ParsedSource& source, const std::vector<std::string>& names);

}  // namespace tunectl::engine
