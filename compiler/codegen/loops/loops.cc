#include "compiler/codegen/loops/loops.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "compiler/codegen/loops/build_nest.h"
#include "compiler/codegen/loops/dead_code.h"
#include "compiler/codegen/loops/scan.h"

namespace tunectl::codegen {

std::vector<size_t> timedNests(const model::Plan& plan) {
  std::vector<size_t> places;
  for (size_t i = 0; i < plan.schedule.children.size(); ++i) {
    if (plan.schedule.children[i].isLoop()) places.push_back(i);
  }
  return places;
}

Loops loopsOf(const model::Plan& plan, int firstNest, Storage& storage) {
  const Nest root = buildNest(plan, storage);
  const std::vector<size_t> timed = timedNests(plan);
  ir::Block code;
  size_t place = 0;
  int number = firstNest;
  for (const Nest& nest : root.children) {
    const bool isTimed = std::ranges::count(timed, place++) > 0;
    if (isTimed) code.push_back(ir::textLine(fmt::format("TUNECTL_NEST_BEGIN({});", number)));
    ir::append(code, scan(nest, plan.scop->sizes, storage));
    if (isTimed) code.push_back(ir::textLine(fmt::format("TUNECTL_NEST_END({});", number++)));
  }
  ir::append(code, plan.scop->exitValues);
  std::vector<Outlined> functions = outline(code, storage);
  return {std::move(functions), removeDeadCode(withStackBuffers(std::move(code), storage, false))};
}

std::string toString(const Loops& loops, const Storage& storage) {
  std::string text;
  for (const Buffer& buffer : storage.buffers) {
    if (buffer.onStack) continue;
    text += fmt::format("buffer {}[{}]: {}{}\n", buffer.name, ir::toString(buffer.size),
                        ir::spelling(storage.arrays.at(buffer.name).element),
                        buffer.perThread ? ", for each thread" : "");
  }
  for (const Outlined& function : loops.functions) {
    std::vector<std::string> names;
    for (const ir::Expr& parameter : function.parameters) names.push_back(parameter->name);
    text += fmt::format("function {}({})\n", function.name, fmt::join(names, ", "));
    text += ir::toString(function.body, 2);
  }
  return text + ir::toString(loops.body);
}

}  // namespace tunectl::codegen
