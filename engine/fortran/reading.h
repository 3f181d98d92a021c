#pragma once

// A Fortran file is tuned as the C that stands for its passages. Each function throws InputError.

#include <string>
#include <vector>

#include "engine/build.h"
#include "engine/parsed_source.h"

namespace tunectl::engine {

/// The file as that C, with all the other files that were read for headers.
v1::Source readFortran(const std::string& path, const std::string& text, const Build& build);

/// Assembly that gives the file's procedures their witnesses.
std::string witnessesOf(const v1::InspectRequest& request);

/// Those to tune for the procedures or passages of these names, in any case. With none named, those
/// of the only procedure that has nests.
std::vector<std::string> passagesNamed(ParsedSource& source, const std::vector<std::string>& names);

}  // namespace tunectl::engine
