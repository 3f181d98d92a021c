#include "compiler/host/call_site.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "base/hash.h"
#include "compiler/ir/syntax.h"

namespace tunectl::host {
namespace {

using Arguments = std::map<std::string, std::string>;

std::string invocationOf(const std::string& function, const std::vector<Input>& inputs,
                         const Arguments& arguments) {
  std::vector<std::string> texts;
  for (const Input& input : inputs)
    texts.push_back(fmt::format("({})({})", input.parameterType, arguments.at(input.name)));
  return fmt::format("{}({})", function, fmt::join(texts, ", "));
}

/// An expression for the first reason that a function of the entry gives.
std::string reasonOf(const Entry& entry, const Arguments& arguments) {
  const std::string work = invocationOf(entry.work.name, entry.work.inputs, arguments);
  if (!entry.shortcut) return work;
  return fmt::format("({} ?:\n     {})",
                     invocationOf(entry.shortcut->name, entry.shortcut->inputs, arguments), work);
}

/// The site knows only what an address is.
std::vector<Input> untyped(std::vector<Input> inputs) {
  for (Input& input : inputs)
    input.parameterType = input.isArray ? "void *" : ir::spelling(input.type);
  return inputs;
}

TunedCode::Wrapper wrapperAround(const std::string& call, const Entry& entry,
                                 const std::vector<Check>& needs, const CallSite& site,
                                 size_t region) {
  const std::string reason = entry.work.name + "_reason";
  const auto declared = [&](const std::string& why) {
    return fmt::format("const char *{} = {};\n", reason, ir::stringLiteral(why));
  };
  std::string text = "{\nTUNECTL_QUIET\n#if !TUNECTL_AVAILABLE\n" +
                     declared("it needs gcc 9 or clang, optimisation, C99 and 64 bits");
  for (const std::vector<Check>* checks : {&needs, &site.preprocessorChecks}) {
    for (const Check& check : *checks)
      text += fmt::format("#elif !({})\n{}", check.condition, declared(check.reason));
  }
  text += fmt::format("#else\n{}const char *{} =\n", site.prologue, reason);
  for (const Check& check : site.checks)
    text += fmt::format("    !({}) ? {} :\n", check.condition, ir::stringLiteral(check.reason));
  text += fmt::format("    {};\n", call);
  if (!site.epilogue.empty()) text += fmt::format("if (!{}) {{\n{}\n}}\n", reason, site.epilogue);
  text += fmt::format("#endif\nif ({0}) {{\nTUNECTL_FELL_BACK({1}, {0});\nTUNECTL_LOUD\n", reason,
                      region);
  return {text, "}}\n"};
}

std::string bridgeTo(const Entry& entry, const std::string& head,
                     const std::vector<Input>& inputs) {
  Arguments arguments;
  std::vector<std::string> parameters;
  for (const Input& input : inputs) {
    arguments[input.name] = fmt::format("tunectl_{}", parameters.size());
    parameters.push_back(fmt::format("{} {}", input.parameterType, arguments[input.name]));
  }
  std::string text = fmt::format("__attribute__((__unused__))\n{}({}) {{\n#if 0\n", head,
                                 fmt::join(parameters, ", "));
  for (const Check& need : entry.needs)
    text +=
        fmt::format("#elif !({})\n  return {};\n", need.condition, ir::stringLiteral(need.reason));
  return text + fmt::format("#else\n  return {};\n#endif\n}}\n", reasonOf(entry, arguments));
}

}  // namespace

std::string identifierFor(const std::string& function) {
  const auto isPlain = [](unsigned char c) {
    return std::isalnum(c) || c == '_' || c == '$' || c > 127;
  };
  if (std::ranges::all_of(function, isPlain)) return function;
  std::string identifier;
  for (const char c : function) {
    if (isPlain(c) || !identifier.ends_with('_')) identifier += isPlain(c) ? c : '_';
  }
  // Instances and overloads may differ in their punctuation alone.
  return fmt::format("{:.40}{}{:.4}", identifier, identifier.ends_with('_') ? "" : "_",
                     sha256(function));
}

std::vector<Input> inputsOf(const ir::Region& region) {
  std::vector<Input> inputs;
  for (const ir::Symbol& symbol : region.symbols) inputs.push_back({symbol.name, symbol.type});
  for (const ir::Array& array : region.arrays) {
    if (!array.isTemporary) inputs.push_back({array.name, array.element, /*isArray=*/true});
  }
  for (const auto& [address, bytes] : region.watched)
    inputs.insert(inputs.end(), {{address, ir::Scalar::Index}, {bytes, ir::Scalar::Index}});
  return inputs;
}

Call callOf(const Entry& entry, const Binding& binding, const ir::Kernel& kernel, size_t region) {
  const CallSite& site = binding.sites[region];
  if (binding.language == Language::C) {
    Entry plain = entry;
    plain.work.inputs = untyped(entry.work.inputs);
    if (plain.shortcut) plain.shortcut->inputs = untyped(plain.shortcut->inputs);
    return {wrapperAround(reasonOf(plain, site.arguments), entry, entry.needs, site, region)};
  }
  const std::vector<Input> inputs = untyped(inputsOf(kernel.regions[region]));
  const std::string name = entry.work.name + "_bridge";
  const std::string call =
      invocationOf(fmt::format("TUNECTL_ENTRY({}, ::{})", region, name), inputs, site.arguments);
  const std::string head = fmt::format("{} const char *{}", binding.linkage(), name);
  return {wrapperAround(call, entry, {}, site, region),
          bridgeTo(entry, head, inputs) + fmt::format("TUNECTL_EXPORT({}, {})\n", region, name),
          name};
}

std::string whereChecksPass(const CallSite& site, const std::string& statements) {
  std::string opening;
  std::string closing;
  for (const Check& check : site.preprocessorChecks) {
    opening += fmt::format("#if {}\n", check.condition);
    closing += "#endif\n";
  }
  for (const Check& check : site.checks) opening += fmt::format("if ({})\n", check.condition);
  return fmt::format("{}{{ {} }}\n{}", opening, statements, closing);
}

}  // namespace tunectl::host
