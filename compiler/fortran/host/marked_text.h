#pragma once

// What tunectl adds to a Fortran file lies between comment lines that hold the markers of
// compiler/splice/markers.h.

#include <set>
#include <string>
#include <vector>

#include "compiler/splice/markers.h"

namespace tunectl::fortran {

struct MarkedLine {
  std::string text;      ///< With its ending.
  std::string function;  ///< Whose tuning it is.
  bool isAdded = false;
};

/// Throws InputError where markers are damaged.
std::vector<MarkedLine> markedLinesOf(const std::string& path, std::string_view text);

/// With empty lines for tunectl's, so that the others keep their numbers.
std::string withTuningBlanked(const std::string& path, std::string_view text);

/// Without the tuning of these functions, or of any if none is named.
std::string untuned(const std::string& path, std::string_view text,
                    const std::set<std::string>& functions = {});

std::string marked(const splice::Label& label, const std::string& lines);

/// Under the name of its source, and a checksum that shows an edit. `comment` starts each line.
std::string headed(const std::string& text, const std::string& source, const std::string& comment);

}  // namespace tunectl::fortran
