#include "compiler/codegen/c/region_function.h"

#include <fmt/core.h>

#include "compiler/codegen/c/allocation.h"
#include "compiler/codegen/c/guard.h"
#include "compiler/codegen/c/loop_functions.h"
#include "compiler/codegen/loops/dead_code.h"

namespace tunectl::codegen {
namespace {

constexpr const char* kShortcut =
    R"(/* Keeps short calls as cheap as they were, and folds away where sizes are known. */
__attribute__((__unused__))
static __inline const char *{name}({parameters}) {{
{tests}  return 0;
}}

)";

constexpr const char* kWork = R"(/* Runs the loops, or returns the reason why not. */
__attribute__((__unused__, __noinline__))
static const char *{name}({parameters}) {{
{processor}{guard}{acquire}  TUNECTL_RAN({region});
{loops}{release}  return 0;
}}
)";

/// Those of the names that the host must give, in the region's order.
std::vector<host::Input> inputsAmong(const std::set<std::string>& names, const ir::Region& region) {
  std::vector<host::Input> inputs;
  for (const ir::Symbol& symbol : region.symbols) inputs.push_back({symbol.name, symbol.type});
  for (const ir::Array& array : region.arrays) {
    if (!array.isTemporary) inputs.push_back({array.name, array.element, /*isArray=*/true});
  }
  for (const auto& [address, bytes] : region.watched)
    inputs.insert(inputs.end(), {{address, ir::Scalar::Index}, {bytes, ir::Scalar::Index}});
  std::erase_if(inputs, [&](const host::Input& input) { return !names.contains(input.name); });
  return inputs;
}

Parameters parametersFor(Context& context, const std::vector<host::Input>& inputs,
                         Pointers pointers = Pointers::MayOverlap) {
  Parameters parameters;
  for (const host::Input& input : inputs)
    parameters.push_back(parameterFor(context, input.name, input.type, pointers));
  return parameters;
}

}  // namespace

RegionFunctions printRegion(Context& context, const Loops& loops) {
  const ir::Region& region = context.region();
  const std::set<std::string> inLoops = withStrides(namesIn(loops.body), context.storage);
  const Demands demands(context, loops);
  const Guard guard = guardOf(context);
  const Allocation memory = allocationOf(context, inLoops);

  Parameters inner = parametersFor(context, inputsAmong(inLoops, region), Pointers::Restrict);
  inner.insert(inner.end(), memory.buffers.begin(), memory.buffers.end());
  const LoopFunctions functions = loopFunctionsOf(context, loops, demands, inner);
  std::string text = functions.definitions + guard.functions;

  std::set<std::string> inWork = withStrides(namesIn(guard.code), context.storage);
  inWork.insert(inLoops.begin(), inLoops.end());
  inWork.insert(memory.needs.begin(), memory.needs.end());
  host::Entry entry = {.needs = demands.ofTheBuild(),
                       .work = {context.functionName(), inputsAmong(inWork, region)}};

  // What follows runs on any processor.
  context.printer.printFor({});
  if (const ir::Block tests = shortcutOf(context.plan); !tests.empty()) {
    entry.shortcut = {context.functionName("_shortcut"), inputsAmong(namesIn(tests), region)};
    const Parameters sizes = parametersFor(context, entry.shortcut->inputs);
    text += fmt::format(kShortcut, fmt::arg("name", entry.shortcut->name),
                        fmt::arg("parameters", declarationsOf(sizes)),
                        fmt::arg("tests", context.printer.block(tests, 2)));
  }
  const Parameters outer = parametersFor(context, entry.work.inputs);
  text += fmt::format(kWork, fmt::arg("name", entry.work.name),
                      fmt::arg("parameters", declarationsOf(outer)),
                      fmt::arg("processor", demands.ofTheProcessor()),
                      fmt::arg("guard", context.printer.block(guard.code, 2)),
                      fmt::arg("acquire", memory.acquire), fmt::arg("region", context.number),
                      fmt::arg("loops", functions.call), fmt::arg("release", memory.release));

  for (const host::Check& need : entry.needs)
    text = fmt::format("#if {}\n{}#endif\n", need.condition, text);
  return {text, entry};
}

}  // namespace tunectl::codegen
