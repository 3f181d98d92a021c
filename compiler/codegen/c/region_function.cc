#include "compiler/codegen/c/region_function.h"

#include <fmt/format.h>

#include "compiler/codegen/c/demands.h"
#include "compiler/codegen/c/guard.h"
#include "compiler/codegen/loops/dead_code.h"
#include "compiler/host/call_site.h"
#include "compiler/model/inspector.h"
#include "compiler/model/program.h"

namespace tunectl::codegen {
namespace {

constexpr const char* kShortcut =
    R"(/* Keeps short calls as cheap as they were, and folds away where sizes are known. */
__attribute__((__unused__))
{inlining}{linkage} const char *{name}({parameters}) {{
{tests}  return 0;
}}

)";

constexpr const char* kWork = R"(/* Runs the loops, or returns the reason why not. */
__attribute__((__unused__, __noinline__))
{linkage} const char *{name}({parameters}) {{
{processor}{guard}{acquire}{before}{loops}{release}{after}  return 0;
}}
)";

/// Adds the variables that the strides of these arrays need.
NameSet withStrides(NameSet names, const Storage& storage) {
  for (const auto& [name, array] : storage.arrays) {
    for (const Expr& stride : array.strides) {
      if (stride && names.contains(name)) names.merge(namesIn(stride));
    }
  }
  return names;
}

/// Pointers are `restrict` once the guard has found that they can be.
enum class Pointers : uint8_t { MayOverlap, Restrict };

/// For a variable, or the address of an array.
Parameter parameterFor(Context& context, const std::string& name, Scalar type, Pointers pointers) {
  const std::string& identifier = context.printer.identifier(name);
  const auto found = context.storage.arrays.find(name);
  if (found == context.storage.arrays.end()) return {std::string(spelling(type)), identifier};
  const Array& array = found->second;
  const bool isReadOnly = !array.isTemporary && !isWritten(*context.plan.scop, name) &&
                          !context.storage.columns.contains(name);
  std::string text = fmt::format("{}{}", isReadOnly ? "const " : "", spelling(array.element));
  // The rows of a field are really pointers to its struct.
  const char* row = array.group.empty() ? " *const" : " *__attribute__((__may_alias__)) const";
  for (int level = 0; level < model::pointerLevels(array); ++level) text += row;
  return {text + (pointers == Pointers::Restrict ? " *__restrict" : " *"), identifier};
}

std::string declarationsOf(const Parameters& parameters) {
  Names declarations;
  for (const auto& [type, name] : parameters)
    declarations.push_back(fmt::format("{}{}{}", type, type.ends_with('*') ? "" : " ", name));
  return parameters.empty() ? "void" : fmt::to_string(fmt::join(declarations, ", "));
}

/// Those of the names that the host must give, in the region's order.
std::vector<host::Input> inputsAmong(const NameSet& names, Context& context) {
  std::vector<host::Input> inputs = host::inputsOf(context.region());
  std::erase_if(inputs, [&](const host::Input& input) { return !names.contains(input.name); });
  for (host::Input& input : inputs)
    input.parameterType = parameterFor(context, input.name, input.type, Pointers::MayOverlap).type;
  return inputs;
}

Parameters parametersFor(Context& context, const std::vector<host::Input>& inputs,
                         Pointers pointers = Pointers::MayOverlap) {
  return mapped(inputs, [&](const host::Input& input) {
    return parameterFor(context, input.name, input.type, pointers);
  });
}

constexpr int kBufferAlignment = 64;

int mostThreads(const Schedule& node) {
  int most = node.isThreaded ? node.count : 0;
  for (const Schedule& child : node.children) most = std::max(most, mostThreads(child));
  return most;
}

/// Takes all buffers from one zeroed block, so that the padding of packs is never indeterminate.
Allocation fromHeap(const Plan& plan, const Storage& storage, const NameSet& used,
                    CPrinter& printer) {
  const std::string threads =
      fmt::format("TUNECTL_MAX(TUNECTL_THREADS, {})", mostThreads(plan.schedule));
  const std::string heap = printer.identifier("heap#");
  Allocation made;
  std::string sizes;
  std::string pointers;
  std::string total = std::to_string(kBufferAlignment);
  std::string next = fmt::format("({0} + (-(long){0} & {1}))", heap, kBufferAlignment - 1);
  for (const Buffer& buffer : storage.buffers) {
    if (buffer.onStack || !used.contains(buffer.name)) continue;
    made.needs.merge(namesIn(buffer.size));
    const std::string type(spelling(storage.arrays.at(buffer.name).element));
    const std::string name = printer.identifier(buffer.name);
    const std::string size = printer.identifier(buffer.sizeVariable);
    sizes += fmt::format("  const long {} = {}{};\n", size, printer.expression(buffer.size),
                         buffer.perThread ? " * " + threads : "");
    sizes += made.addStridesOf(buffer, printer);
    total += fmt::format(" + {} * sizeof({})", size, type);
    pointers += fmt::format("  {0} *{1} = ({0} *){2};\n", type, name, next);
    next = fmt::format("({} + {})", name, size);
    made.buffers.push_back({type + " *__restrict", name});
  }
  if (sizes.empty()) return made;
  made.acquire = fmt::format(
      "{0}  char *{1} = (char *)__builtin_calloc({2}, 1);\n"
      "  if (!{1}) return \"there is no memory for its buffers\";\n"
      "  TUNECTL_IN_HUGE_PAGES({1}, {2});\n{3}",
      sizes, heap, total, pointers);
  made.release = fmt::format("  __builtin_free({});\n", heap);
  return made;
}

void addLocalMemory(const Storage& storage, const NameSet& used, CPrinter& printer,
                    Allocation& made) {
  const std::string memory = printer.identifier("local#");
  made.acquire += fmt::format(
      "  char *{0} = (char *)TUNECTL_LOCAL_ALLOC({1});\n  if (!{0}) {{\n{2}"
      "    return \"there is no local memory for its tiles\";\n  }}\n",
      memory, std::max<int64_t>(storage.localBytes, 1),
      made.release.empty() ? "" : "  " + made.release);
  made.release += fmt::format("  TUNECTL_LOCAL_FREE({});\n", memory);
  for (const auto& [buffer, offset] : storage.localOffsets) {
    if (!used.contains(buffer)) continue;
    const std::string type(spelling(storage.arrays.at(buffer).element));
    made.buffers.push_back({type + " *", printer.identifier(buffer)});
    made.acquire += fmt::format("  {0} *{1} = ({0} *)({2} + {3});\n", type,
                                made.buffers.back().name, memory, offset);
  }
}

std::string versionOf(Context& context, const Loops& loops, const Demands& demands,
                      const Parameters& parameters, const Accelerator* accelerator, bool isFused) {
  CPrinter& printer = context.printer;
  const std::string version = isFused ? "_fused_" : "_";
  const auto function = [&](const std::string& name, const Parameters& own, const Block& body) {
    printer.printFor({demands.target(), isFused, context.plan.scop->relaxed});
    const std::string code = printer.functionBody(body);
    const int bits = printer.widestVectorBits();
    return fmt::format("{}{}\n{} void {}({}) {{\n{}{}}}\n\n", demands.attributes(isFused),
                       bits > 256 ? fmt::format(" TUNECTL_WIDE({})", bits) : "", context.linkage,
                       name, declarationsOf(own), demands.opening(isFused), code);
  };
  std::string text = accelerator ? accelerator->definitions(version, isFused) : "";
  for (const Outlined& part : loops.functions) {
    const std::string name = context.functionName(version + CPrinter::stemOf(part.name));
    printer.spell(part.name, name);
    Parameters own;
    for (const Expr& variable : part.parameters)
      own.push_back(parameterFor(context, variable->name, variable->type, Pointers::Restrict));
    text += function(name, own, part.body);
  }
  return text + function(context.functionName(version + "loops"), parameters, loops.body);
}

struct LoopFunctions {
  std::string definitions;
  std::string call;  ///< Statements, for a function in which the parameters have the same names.
};

/// Where the bits depend on whether the build fuses multiply-adds, there is a version for each
/// case, and the call chooses.
LoopFunctions loopFunctionsOf(Context& context, const Loops& loops, const Demands& demands,
                              const Parameters& parameters, const Accelerator* accelerator) {
  const std::string plain =
      versionOf(context, loops, demands, parameters, accelerator, /*isFused=*/false);
  const std::string name = context.functionName("_loops");
  const std::string arguments =
      fmt::to_string(fmt::join(mapped(parameters, &Parameter::name), ", "));
  if (!demands.hasFusedVersion()) return {plain, fmt::format("  {}({});\n", name, arguments)};
  return {fmt::format(
              "#if TUNECTL_FUSING != 1\n{}#endif\n#if TUNECTL_FUSING != 0\n"
              "/* The same, for a build that fuses multiply-adds. */\n{}#endif\n",
              plain, versionOf(context, loops, demands, parameters, accelerator, /*isFused=*/true)),
          fmt::format("#if TUNECTL_FUSING == 0\n  {0}({2});\n"
                      "#elif TUNECTL_FUSING == 1\n  {1}({2});\n"
                      "#else\n  (TUNECTL_FUSES() ? {1} : {0})({2});\n#endif\n",
                      name, context.functionName("_fused_loops"), arguments)};
}

}  // namespace

std::string Allocation::addStridesOf(const Buffer& buffer, CPrinter& printer) {
  std::string declarations;
  for (const auto& [stride, value] : buffer.strides) {
    declarations += fmt::format("  const long {} = {};\n", printer.identifier(stride),
                                printer.expression(value));
    buffers.push_back({"long", printer.identifier(stride)});
    needs.merge(namesIn(value));
  }
  return declarations;
}

RegionFunctions printRegion(Context& context, const Loops& loops, const Accelerator* accelerator) {
  const NameSet inLoops = withStrides(namesIn(loops.body), context.storage);
  const Demands demands(context, loops);
  const Guard guard = guardOf(context);
  Allocation memory = accelerator
                          ? accelerator->memory
                          : fromHeap(context.plan, context.storage, inLoops, context.printer);
  if (!context.plan.launches.empty())
    addLocalMemory(context.storage, inLoops, context.printer, memory);

  Parameters inner = parametersFor(context, inputsAmong(inLoops, context), Pointers::Restrict);
  extend(inner, memory.buffers);
  const LoopFunctions functions = loopFunctionsOf(context, loops, demands, inner, accelerator);
  std::string text = functions.definitions + guard.functions;

  NameSet inWork = withStrides(namesIn(guard.code), context.storage);
  inWork.insert(inLoops.begin(), inLoops.end());
  inWork.insert(memory.needs.begin(), memory.needs.end());
  host::Entry entry = {.needs = demands.ofTheBuild(),
                       .work = {context.functionName(), inputsAmong(inWork, context)}};

  if (accelerator) entry.needs.push_back(accelerator->need);
  // Only at its end is it known whether an accelerator has done the work.
  const std::string ran = fmt::format("  TUNECTL_RAN({});\n", context.number);
  // What follows runs on any processor.
  context.printer.printFor({});
  if (const Block tests = shortcutOf(context.plan); !tests.empty()) {
    entry.shortcut = {context.functionName("_shortcut"), inputsAmong(namesIn(tests), context)};
    const Parameters sizes = parametersFor(context, entry.shortcut->inputs);
    text += fmt::format(kShortcut, fmt::arg("name", entry.shortcut->name),
                        fmt::arg("linkage", context.linkage),
                        fmt::arg("inlining", demands.keepsSums() ? "TUNECTL_APART " : ""),
                        fmt::arg("parameters", declarationsOf(sizes)),
                        fmt::arg("tests", context.printer.block(tests, 2)));
  }
  const Parameters outer = parametersFor(context, entry.work.inputs);
  text += fmt::format(
      kWork, fmt::arg("linkage", context.linkage), fmt::arg("name", entry.work.name),
      fmt::arg("parameters", declarationsOf(outer)),
      fmt::arg("processor", demands.ofTheProcessor()),
      fmt::arg("guard", context.printer.block(guard.code, 2)), fmt::arg("acquire", memory.acquire),
      fmt::arg("before", accelerator ? "" : ran), fmt::arg("after", accelerator ? ran : ""),
      fmt::arg("loops", functions.call), fmt::arg("release", memory.release));

  for (const host::Check& need : entry.needs)
    text = fmt::format("#if {}\n{}#endif\n", need.condition, text);
  return {text, entry};
}

}  // namespace tunectl::codegen
