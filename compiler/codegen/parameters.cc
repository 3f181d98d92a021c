#include "compiler/codegen/parameters.h"

#include <functional>

namespace tunectl::codegen {
namespace {

std::string listed(const Parameters& parameters,
                   const std::function<std::string(const Parameter&)>& format) {
  std::string list;
  for (const Parameter& one : parameters) list += (list.empty() ? "" : ", ") + format(one);
  return list;
}

}  // namespace

std::string declarationsOf(const Parameters& parameters) {
  if (parameters.empty()) return "void";
  return listed(parameters, [](const Parameter& one) {
    return one.type + (one.type.ends_with('*') ? "" : " ") + one.name;
  });
}

std::string namesOf(const Parameters& parameters) { return listed(parameters, &Parameter::name); }

std::string argumentsOf(const Parameters& parameters) {
  return listed(parameters, &Parameter::argument);
}

}  // namespace tunectl::codegen
