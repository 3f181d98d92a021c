#pragma once

// The regions that the front end finds in a passage's C, as places in Fortran.

#include <functional>
#include <optional>

#include "compiler/fortran/host/host_text.h"
#include "compiler/host/binding.h"
#include "compiler/host/tuned_code.h"

namespace tunectl::fortran {

/// Null where there is none of that name.
const v1::FortranPassage* findPassage(const v1::FortranSource& source, const std::string& name);

/// Whole statements, with room for a line before and after them.
struct Site {
  v1::LineRange lines;
  v1::LineRange linesInReference;
  std::set<std::string> written;
  bool escapes = false;
};

/// For offsets in the C. Nothing where they are not those of a site.
std::optional<Site> siteAt(const v1::FortranPassage& passage, size_t begin, size_t end);

/// Leaves the regions that have a site, and of their checks those that Fortran does not make
/// itself. Adds the notes on the procedure's other loops. Throws InputError where no region is
/// left.
void bindToFortran(host::BoundKernel& bound, const std::string& path,
                   const v1::FortranPassage& passage, const v1::FortranSource& source);

/// C that runs before the guard of a region.
using Opening = std::function<std::string(int region)>;

/// Has each region call its tuned loops.
void addTunedCalls(HostText& text, const v1::FortranPassage& passage, const host::Binding& binding,
                   const host::TunedCode& code, bool isInReference,
                   const Opening& opening = nullptr);

/// Appends those of the passage's types that some C does not yet declare.
void addTypesOf(const v1::FortranPassage& passage, std::string& text);

}  // namespace tunectl::fortran
