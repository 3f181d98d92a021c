#pragma once

// The text that calls a function with the buffers, in the language of its file.

#include <string>
#include <vector>

#include "compiler/harness/usage.h"

namespace tunectl::harness {

std::string addressOf(size_t buffer);

/// An argument of that type, from the variable at an address. That of a reference is a pointer.
std::string load(clang::QualType type, const std::string& address,
                 const clang::ASTContext& context);
std::string commandLineFor(const clang::ParmVarDecl& parameter);

/// Defines `name`. A method takes its object last. Without an address, the result is dropped.
/// Throws InputError for a function whose address cannot be taken.
std::string entry(const char* name, const clang::FunctionDecl& function,
                  std::vector<std::string> arguments, const std::string& resultAddress);

}  // namespace tunectl::harness
