#include "compiler/host/call_site.h"

#include <fmt/format.h>

#include "compiler/ir/syntax.h"

namespace tunectl::host {
namespace {

std::string callOf(const Function& function, const CallSite& site) {
  std::vector<std::string> arguments;
  for (const Input& input : function.inputs) {
    arguments.push_back(fmt::format("({})({})", input.isArray ? "void *" : ir::spelling(input.type),
                                    site.arguments.at(input.name)));
  }
  return fmt::format("{}({})", function.name, fmt::join(arguments, ", "));
}

/// An expression for the first reason that a check or a function gives.
std::string firstReason(const Entry& entry, const CallSite& site) {
  std::string text;
  for (const Check& check : site.checks)
    text += fmt::format("    !({}) ? {} :\n", check.condition, ir::stringLiteral(check.reason));
  const std::string work = callOf(entry.work, site);
  if (!entry.shortcut) return text + "    " + work;
  return fmt::format("{}    ({} ?:\n     {})", text, callOf(*entry.shortcut, site), work);
}

}  // namespace

TunedCode::Wrapper wrapperFor(const Entry& entry, const CallSite& site, size_t region) {
  const std::string reason = entry.work.name + "_reason";
  const auto declared = [&](const std::string& why) {
    return fmt::format("const char *{} = {};\n", reason, ir::stringLiteral(why));
  };
  std::string text = "{\nTUNECTL_QUIET\n#if !TUNECTL_AVAILABLE\n" +
                     declared("it needs gcc 9 or clang, optimisation, C99 and 64 bits");
  for (const std::vector<Check>* checks : {&entry.needs, &site.preprocessorChecks}) {
    for (const Check& check : *checks)
      text += fmt::format("#elif !({})\n{}", check.condition, declared(check.reason));
  }
  text += fmt::format("#else\n{}const char *{} =\n{};\n", site.prologue, reason,
                      firstReason(entry, site));
  if (!site.epilogue.empty()) text += fmt::format("if (!{}) {{\n{}\n}}\n", reason, site.epilogue);
  text += fmt::format("#endif\nif ({0}) {{\nTUNECTL_FELL_BACK({1}, {0});\nTUNECTL_LOUD\n", reason,
                      region);
  return {text, "}}\n"};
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
