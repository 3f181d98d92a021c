#pragma once

#include "compiler/codegen/c/context.h"

namespace tunectl::codegen {

struct Parameter {
  std::string type;
  std::string name;
};
using Parameters = std::vector<Parameter>;

/// Pointers are `restrict` once the guard has found that they can be.
enum class Pointers : uint8_t { MayOverlap, Restrict };

/// For a variable, or the address of an array.
Parameter parameterFor(Context& context, const std::string& name, ir::Scalar type,
                       Pointers pointers);

/// Each gives what stands between a function's parentheses.
std::string declarationsOf(const Parameters& parameters);
std::string namesOf(const Parameters& parameters);

}  // namespace tunectl::codegen
