#pragma once

#include <string>
#include <vector>

namespace tunectl::codegen {

struct Parameter {
  std::string type;
  std::string name;
  std::string argument;  ///< C text, where the user's function passes it.
};
using Parameters = std::vector<Parameter>;

/// Each gives what stands between a function's parentheses.
std::string declarationsOf(const Parameters& parameters);
std::string namesOf(const Parameters& parameters);
std::string argumentsOf(const Parameters& parameters);

}  // namespace tunectl::codegen
