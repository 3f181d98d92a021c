#include "compiler/codegen/c/parameters.h"

#include <fmt/format.h>

#include <ranges>

#include "compiler/model/inspector.h"
#include "compiler/model/program.h"

namespace tunectl::codegen {

Parameter parameterFor(Context& context, const std::string& name, ir::Scalar type,
                       Pointers pointers) {
  const std::string& identifier = context.printer.identifier(name);
  const auto found = context.storage.arrays.find(name);
  if (found == context.storage.arrays.end()) return {std::string(ir::spelling(type)), identifier};
  const ir::Array& array = found->second;
  const bool isReadOnly = !array.isTemporary && !model::isWritten(*context.plan.scop, name);
  std::string text = fmt::format("{}{}", isReadOnly ? "const " : "", ir::spelling(array.element));
  // The rows of a field are really pointers to its struct.
  const char* row = array.group.empty() ? " *const" : " *__attribute__((__may_alias__)) const";
  for (int level = 0; level < model::pointerLevels(array); ++level) text += row;
  return {text + (pointers == Pointers::Restrict ? " *__restrict" : " *"), identifier};
}

std::string declarationsOf(const Parameters& parameters) {
  std::vector<std::string> declarations;
  for (const auto& [type, name] : parameters)
    declarations.push_back(fmt::format("{}{}{}", type, type.ends_with('*') ? "" : " ", name));
  return parameters.empty() ? "void" : fmt::to_string(fmt::join(declarations, ", "));
}

std::string namesOf(const Parameters& parameters) {
  return fmt::to_string(fmt::join(std::views::transform(parameters, &Parameter::name), ", "));
}

}  // namespace tunectl::codegen
