#include "compiler/codegen/loops/loops.h"

#include <fmt/format.h>

#include "compiler/codegen/loops/build_nest.h"
#include "compiler/codegen/loops/dead_code.h"
#include "compiler/codegen/loops/scan.h"
#include "compiler/codegen/loops/steady.h"
#include "compiler/codegen/vectors/lanes.h"
#include "compiler/model/program.h"

namespace tunectl::codegen {

namespace {

using Kind = Stmt::Kind;

Block asFunction(Block code) {
  if (anyOf(code, [](const Expr& node) { return node->name == kStream; }))
    code.push_back(ir::textLine("TUNECTL_FENCE();"));
  return removeDeadCode(std::move(code));
}

/// Through a pointer, a compiler must keep the branch of `if (x[i] > 0) count++`. In a local it can
/// make that a choice. It is stored only if it has changed, since other threads may share it.
Block withScalarsInLocals(Block code, const Scop& scop) {
  const auto isUnsureStore = [](const model::Access* access) {
    return access->isWrite && !access->isCertain;
  };
  for (const Array& array : scop.arrays) {
    if (!array.isVariable || array.isTemporary || !array.strides.empty() ||
        array.element > Scalar::Double ||
        std::ranges::none_of(accessesTo(scop, array.name), isUnsureStore))
      continue;
    const Expr home = ir::element(array.name, array.element, {});
    const Expr local = ir::variable(array.name + "_now#", array.element);
    code = redirected(code, home, local);
    const Expr before = ir::variable(array.name + "_before#", array.element);
    code.insert(code.begin(), {declare(before, home), declare(local, before)});
    code.push_back(storeIfChanged(home, local, before));
  }
  return code;
}

/// Replaces each Outlined statement by a call, and adds the functions, callees first.
void outlineInto(Block& code, const Storage& storage, std::vector<Outlined>& functions) {
  for (Stmt& stmt : code) {
    outlineInto(stmt.body, storage, functions);
    outlineInto(stmt.otherwise, storage, functions);
    if (stmt.kind != Kind::Outlined) continue;
    const bool isTeam = stmt.value != nullptr;
    // A team shares the buffers that its loop does not declare, and a tile has its own.
    if (!isTeam) stmt.body = withStackBuffers(std::move(stmt.body), storage, false);
    Outlined made{fmt::format("{}{}#function", isTeam ? "team" : "tile", functions.size())};
    made.body = asFunction(std::move(stmt.body));
    auto free = freeIn(made.body, storage);
    for (const Outlined& callee : functions) free.erase(callee.name);
    for (const auto& [name, type] : free) made.parameters.push_back(ir::variable(name, type));

    std::vector<Expr> arguments = {ir::variable(made.name, Scalar::Int)};
    if (isTeam) arguments.insert(arguments.begin(), stmt.value);
    extend(arguments, made.parameters);
    stmt = invocation(isTeam ? "TUNECTL_TEAM" : "TUNECTL_LAUNCH", arguments);
    functions.push_back(std::move(made));
  }
}

}  // namespace

std::vector<size_t> timedNests(const Plan& plan) {
  const std::vector<Schedule>& nests = plan.schedule.children;
  return filtered(indices<size_t>(nests.size()),
                  [&](size_t place) { return nests[place].isLoop(); });
}

Loops loopsOf(const Plan& plan, int firstNest, Storage& storage) {
  return loopsOf(plan, buildNest(plan, storage), firstNest, storage);
}

Loops loopsOf(const Plan& plan, const Nest& root, int firstNest, Storage& storage) {
  const std::vector<size_t> timed = timedNests(plan);
  Block code;
  size_t place = 0;
  int number = firstNest;
  for (const Nest& nest : root.children) {
    const bool isTimed = contains(timed, place++);
    if (isTimed) code.push_back(ir::textLine(fmt::format("TUNECTL_NEST_BEGIN({});", number)));
    append(code, scan(nest, plan.scop->sizes, storage));
    if (isTimed) code.push_back(ir::textLine(fmt::format("TUNECTL_NEST_END({});", number++)));
  }
  append(code, plan.scop->exitValues);
  std::vector<Outlined> functions;
  outlineInto(code, storage, functions);
  if (functions.empty() && plan.grids.empty())
    code = withScalarsInLocals(std::move(code), *plan.scop);
  return {std::move(functions), asFunction(withStackBuffers(std::move(code), storage, false))};
}

std::string toString(const Loops& loops, const Storage& storage) {
  std::string text;
  for (const Buffer& buffer : storage.buffers) {
    if (buffer.onStack) continue;
    text += fmt::format("buffer {}[{}]: {}{}\n", buffer.name, ir::toString(buffer.size),
                        spelling(storage.arrays.at(buffer.name).element),
                        buffer.perThread ? ", for each thread" : "");
  }
  for (const Outlined& function : loops.functions) {
    const Names names = mapped(function.parameters, &ir::Node::name);
    text += fmt::format("function {}({})\n", function.name, fmt::join(names, ", "));
    text += ir::toString(function.body, 2);
  }
  return text + ir::toString(loops.body);
}

}  // namespace tunectl::codegen
