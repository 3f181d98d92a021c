#include "compiler/codegen/cuda/device_function.h"

#include <fmt/format.h>

#include <sstream>

#include "compiler/codegen/cuda/cuda_text.h"
#include "compiler/codegen/cuda/host_loops.h"
#include "compiler/codegen/cuda/nvrtc.h"
#include "compiler/codegen/loops/dead_code.h"
#include "compiler/ir/syntax.h"
#include "compiler/model/device.h"

namespace tunectl::codegen {
namespace {

/// A branch may keep the original from elements that do not exist, and a mirror takes them in.
std::string testsOfReading(Context& context, Allocation& memory) {
  std::string tests;
  for (const Copy& mirror : context.plan.copies) {
    if (mirror.memory != model::Memory::Device ||
        mirror.in.is_subset(certainIn(context.plan, mirror)))
      continue;
    const Array& array = context.plan.array(mirror.array);
    const isl::set elements = poly::withoutFloors(mirror.in.range());
    const int size = sizeOf(array.element);
    Expr first = cast(Scalar::Index, ir::variable(array.name, Scalar::Long));
    Expr last = plus(first, size - 1);
    for (int i = 0; i < std::ssize(array.strides); ++i) {
      const Expr step = times(array.strides[i], size);
      const Expr low = times(model::toExpr(poly::minimum(elements, i), {}, integer(0)), step);
      const Expr high = times(model::toExpr(poly::maximum(elements, i), {}, integer(0)), step);
      const bool isDownwards = step->op == Op::Integer && step->value < 0;
      first = plus(first, isDownwards ? high : low);
      last = plus(last, isDownwards ? low : high);
    }
    const Expr test = ir::call("TUNECTL_IS_READABLE", Scalar::Int, {first, last});
    memory.needs.merge(namesIn(test));
    tests += fmt::format(
        "  if (!{}) return {};\n", context.printer.expression(test),
        ir::stringLiteral("not all of " + array.name + " may be read, to send it to a GPU"));
  }
  return tests;
}

Allocation onDevice(Context& context, const NameSet& onHost) {
  CPrinter& printer = context.printer;
  const std::string run = printer.identifier(kRun);
  const std::string table = printer.identifier("buffers#");
  const std::string reason = printer.identifier("reason#");
  Allocation made = {.buffers = {{"TUNECTL_CUDA_RUN *", run}}};
  if (!context.plan.scop->relaxed)
    made.acquire =
        "  if (!TUNECTL_ROUNDS_AS_GPU()) return \"a GPU does not round as this thread does\";\n";
  made.acquire += testsOfReading(context, made);
  std::string entries = "{8, 0, 8, 1}";
  std::string twins;
  int number = 0;
  for (const DeviceBuffer& buffer : context.storage.onDevice) {
    made.acquire += made.addStridesOf(buffer, printer);
    const Scalar type = context.storage.arrays.at(buffer.name).element;
    Names fields;
    for (const Expr& elements : {buffer.size, buffer.in.first, buffer.in.end}) {
      made.needs.merge(namesIn(elements));
      fields.push_back(printer.expression(times(elements, sizeOf(type))));
    }
    entries +=
        fmt::format(",\n      {{{}, {:d}}}", fmt::join(fields, ", "), onHost.contains(buffer.name));
    ++number;
    if (!onHost.contains(buffer.name)) continue;
    made.buffers.push_back({fmt::format("{} *", spelling(type)), printer.identifier(buffer.name)});
    twins += fmt::format("  {0}{1} = ({0})TUNECTL_CUDA_TWIN({2}, {3});\n", made.buffers.back().type,
                         made.buffers.back().name, run, number);
  }
  made.acquire += fmt::format(
      "  TUNECTL_CUDA_BUFFER {1}[] = {{\n      {3}}};\n  TUNECTL_CUDA_RUN {0}[1];\n"
      "  const char *{2} = TUNECTL_CUDA_OPEN({0}, {1});\n  if ({2}) return {2};\n{4}",
      run, table, reason, entries, twins);
  made.release =
      fmt::format("  {1} = TUNECTL_CUDA_CLOSE({0});\n  if ({1}) return {1};\n", run, reason);
  return made;
}

/// As lines of one string literal, with the text that it came from before it, for people to read.
std::string literalOf(const std::string& cudaText, const std::string& ptx) {
  std::string literal;
  const auto add = [&](const std::string& text, const char* start) {
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) {
      std::ranges::replace(line, '\t', ' ');
      const size_t first = line.find_first_not_of(' ');
      if (first == std::string::npos || line.compare(first, 2, "//") == 0) continue;
      literal += "\n    " + ir::stringLiteral(start + line);
      literal.insert(literal.size() - 1, "\\n");
    }
  };
  add(cudaText, "// ");
  add(ptx, "");
  return literal;
}

}  // namespace

RegionFunctions printRegionForDevice(Context& context, int firstNest) {
  const DeviceLoops loops = deviceLoopsOf(context.plan, firstNest, context.storage);
  const bool isRelaxed = context.plan.scop->relaxed;
  const auto definitions = [&](const std::string& version, bool isFused) {
    const std::string name = context.functionName(version + "ptx");
    context.printer.spell(kPtx, name);
    const std::string text = cudaTextOf(loops.kernels, context.storage, isFused, isRelaxed);
    return fmt::format("{} const char *{}(void) {{\n  return{};\n}}\n\n", context.linkage, name,
                       literalOf(text, ptxOf(text, /*mayFuse=*/isRelaxed)));
  };
  const Accelerator gpu = {{"TUNECTL_HAS_CUDA", "kernels for a GPU need Linux on x86-64 or Arm"},
                           onDevice(context, namesIn(loops.host.body)),
                           definitions};
  return printRegion(context, loops.host, &gpu);
}

}  // namespace tunectl::codegen
