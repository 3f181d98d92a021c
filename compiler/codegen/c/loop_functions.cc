#include "compiler/codegen/c/loop_functions.h"

#include <fmt/core.h>

namespace tunectl::codegen {
namespace {

std::string versionOf(Context& context, const Loops& loops, const Demands& demands,
                      const Parameters& parameters, bool isFused) {
  CPrinter& printer = context.printer;
  const std::string version = isFused ? "_fused_" : "_";
  const auto function = [&](const std::string& name, const Parameters& own, const ir::Block& body) {
    printer.printFor({demands.target(), isFused});
    const std::string code = printer.functionBody(body);
    const int bits = printer.widestVectorBits();
    return fmt::format("{}{}\nstatic void {}({}) {{\n{}{}}}\n\n", demands.attributes(isFused),
                       bits > 256 ? fmt::format(" TUNECTL_WIDE({})", bits) : "", name,
                       declarationsOf(own), demands.opening(isFused), code);
  };
  std::string text;
  for (const Outlined& part : loops.functions) {
    const std::string name = context.functionName(version + CPrinter::stemOf(part.name));
    printer.spell(part.name, name);
    Parameters own;
    for (const ir::Expr& variable : part.parameters)
      own.push_back(parameterFor(context, variable->name, variable->type, Pointers::Restrict));
    text += function(name, own, part.body);
  }
  return text + function(context.functionName(version + "loops"), parameters, loops.body);
}

}  // namespace

LoopFunctions loopFunctionsOf(Context& context, const Loops& loops, const Demands& demands,
                              const Parameters& parameters) {
  const std::string plain = versionOf(context, loops, demands, parameters, /*isFused=*/false);
  const std::string name = context.functionName("_loops");
  const std::string arguments = namesOf(parameters);
  if (!demands.hasFusedVersion()) return {plain, fmt::format("  {}({});\n", name, arguments)};
  return {fmt::format("#if TUNECTL_FUSING != 1\n{}#endif\n#if TUNECTL_FUSING != 0\n"
                      "/* The same, for a build that fuses multiply-adds. */\n{}#endif\n",
                      plain, versionOf(context, loops, demands, parameters, /*isFused=*/true)),
          fmt::format("#if TUNECTL_FUSING == 0\n  {0}({2});\n"
                      "#elif TUNECTL_FUSING == 1\n  {1}({2});\n"
                      "#else\n  (TUNECTL_FUSES() ? {1} : {0})({2});\n#endif\n",
                      name, context.functionName("_fused_loops"), arguments)};
}

}  // namespace tunectl::codegen
