#pragma once

#include <set>
#include <string>
#include <vector>

namespace tunectl::engine {

/// Of a command's options, those that say what C means and that no later one overrides, each in one
/// spelling that both gcc and Clang take. Defaults are left out. The result is its own dialect.
std::vector<std::string> dialectOf(const std::vector<std::string>& options, bool isClang);

/// Whether a dialect lets the compiler rearrange floating point.
bool isFastMath(const std::vector<std::string>& dialect);

/// What a function has that a dialect may bear on.
struct Sensitivity {
  bool toFloatingPoint = false;
  bool toDoubleConstants = false;
  bool toHalfPrecision = false;
  std::set<std::string> toLibraryCalls;  ///< Of these functions, which compilers know.
};

/// The flags of a dialect that can change what such a function computes, sorted. Those that show in
/// a parse anyway, such as -fwrapv and -fshort-enums, are not among them.
std::vector<std::string> flagsBearingOn(const Sensitivity& sensitivity,
                                        const std::vector<std::string>& dialect);

}  // namespace tunectl::engine
