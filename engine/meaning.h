#pragma once

#include <set>
#include <string>

namespace tunectl::engine {

class ParsedSource;

/// A hash of a function and of all that it uses. Two functions with one meaning can share tuned
/// code, since every name that either mentions stands for the same thing in both.
///
/// It covers the tokens of the function and of every declaration that it reaches, pragmas and
/// conditionals among them, the definitions of the macros expanded there, the layout of the types,
/// and those flags of the dialect that bear on it. What the system's headers declare counts by name
/// alone. Paths, comments, layout and the rest of the file do not count.
///
/// Stored results are found by this hash, so it must not change between releases.
/// Throws InputError where the file defines no such function.
std::string meaningOf(const ParsedSource& source, const std::string& function, int threads = 1);

/// Of the functions, variables and types that it uses, however indirectly, and its own.
std::set<std::string> namesReachedFrom(const ParsedSource& source, const std::string& function);

}  // namespace tunectl::engine
