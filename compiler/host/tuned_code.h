#pragma once

#include <set>
#include <string>
#include <vector>

namespace tunectl::host {

/// The C that one recipe gives for one function. It only ever adds text to the user's file: each
/// region's own loops stay between `before` and `after`, and run when the guard fails.
///
/// Each piece is whole lines, unindented, ending in "\n", and may hold preprocessor directives.
///
/// The code calls these hooks, each empty unless it is defined before the file is compiled:
///   TUNECTL_RAN(region)                 a region's rewritten loops are about to run
///   TUNECTL_FELL_BACK(region, reason)   its own loops are about to run; `reason` is a string
///   TUNECTL_DEVICE_FAILED(reason)       a GPU or its driver has failed
///   TUNECTL_NEST_BEGIN(nest), TUNECTL_NEST_END(nest)   around each outermost nest
///   TUNECTL_COUNT(assignment)           before each assignment, in counting code only
///   TUNECTL_ENTRY(region, function), TUNECTL_EXPORT(region, function)   in C++, where a site
///                                       names its bridge, and after that is defined
/// Regions, nests and assignments are numbered from 0 through the function.
struct TunedCode {
  struct Wrapper {
    std::string before;
    std::string after;
  };

  std::string helpers;            ///< Goes at Binding::helpersAt.
  std::vector<Wrapper> wrappers;  ///< One per region; both parts empty where it is left alone.
  int nests = 0;
  std::vector<int> countedLines;    ///< The source line of each counted assignment.
  std::set<std::string> functions;  ///< The names that `helpers` defines, other than macros.
};

}  // namespace tunectl::host
