#pragma once

#include <clang/AST/Decl.h>

#include <optional>
#include <vector>

namespace tunectl::frontend {

/// Holds every value of C's real types.
using Number = long double;

enum class Rounding : uint8_t { ToEachType, Never };

/// What a function of numbers returns, by interpreting it. Nothing where it touches anything but
/// its own scalars, runs for long, or does what C leaves undefined.
std::optional<Number> sampleCall(const clang::FunctionDecl& function,
                                 const std::vector<Number>& arguments, Rounding rounding);

}  // namespace tunectl::frontend
