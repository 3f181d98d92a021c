// for i.1 { for i { A } }  ->  for i.1 { copy in; tile(); copy out }, where tile() works on buffers

#include "compiler/transform/storage/offload.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/analysis/transfers.h"
#include "compiler/transform/operands.h"

namespace tunectl::transform {
namespace {

model::Launch* launchOf(model::Plan& plan, int statement) {
  const auto found = std::ranges::find_if(
      plan.launches, [&](const model::Launch& launch) { return launch.tile.holds(statement); });
  return found == plan.launches.end() ? nullptr : &*found;
}

void spell(Spelling& spelling, Offload& step) {
  spelling.option("memory", step.memory);
  spelling.option("buffers", step.buffers);
  spelling.option("at", step.at);
  spelling.option("tiles", step.tiles);
}

void apply(const Offload& step, model::Plan& plan) {
  if (step.buffers) refuse("with at=, it is for each `local` to say how many buffers it has");
  const LoopRef nest = findLoop(plan, step.at.value());
  const int outer = nest.depth() - 1;
  const int tiles = checked(step.tiles.value_or(0), 0, perfectDepthOf(nest.loop()));
  const model::Scope tile = {outer + tiles, statementsOf(nest.loop())};
  for (const int index : tile.statements) {
    const model::Statement& statement = statementAt(plan, index);
    if (launchOf(plan, index) != nullptr) refuse(statement.name + " is offloaded already");
    if (!std::ranges::all_of(statement.accesses, &model::Access::isRegular))
      refuse("data choose the elements that " + statement.name + " uses");
    if (std::ranges::any_of(model::loopsAround(plan.schedule, index),
                            &model::Schedule::isThreaded)) {
      refuse("one memory serves one tile at a time, so no loop may be parallel");
    }
  }
  plan.launches.push_back({tile, outer, bytesIn(step.memory)});
}

void spell(Spelling& spelling, Local& step) {
  spelling.operand(step.array);
  spelling.operands(step.elements, 0);
  spelling.option("at", step.at);
  spelling.option("buffers", step.buffers);
  spelling.option("keep", step.keep);
}

std::vector<model::Use> usesNamed(const Local& step, const model::Plan& plan,
                                  const model::Scope& tile) {
  std::vector<model::Use> uses;
  std::set<std::string> unknown(step.elements.begin(), step.elements.end());
  for (const int statement : tile.statements) {
    for (const model::Access& access : statementAt(plan, statement).accesses) {
      if (plan.scop->array(access.array()).sourceName() != step.array) continue;
      const std::string name = nameOfElement(*plan.scop, {statement, access});
      if (!step.elements.empty() && std::ranges::count(step.elements, name) == 0) continue;
      const auto serves = [&](const auto& copy) { return copy.serves(statement, access.element); };
      if (std::ranges::any_of(plan.copies, serves))
        refuse(fmt::format("element {} of '{}' has a buffer already", name, step.array));
      unknown.erase(name);
      uses.push_back({statement, access});
    }
  }
  if (uses.empty() || !unknown.empty())
    refuse("the tile has no such element of '" + step.array + "'");
  return uses;
}

void apply(const Local& step, model::Plan& plan) {
  constexpr double kLargestBox = 1e15;
  constexpr int64_t kAlignment = 16;
  model::Launch* launch = launchOf(plan, findStatement(plan, step.at.statement));
  const int depth = step.at.loop.empty() ? 0 : findLoop(plan, step.at).depth();
  if (launch == nullptr || depth < launch->outer || depth > launch->tile.depth)
    refuse("at= must name a loop over offloaded tiles, or the place just outside them");
  const bool keeps = checked(step.keep.value_or(0), 0, 1) == 1;
  const bool isDoubled = checked(step.buffers.value_or(1), 1, 2) == 2;
  if ((keeps || isDoubled) && depth == launch->outer)
    refuse("outside the loops over tiles, there is no next tile");

  const std::vector<model::Use> uses = usesNamed(step, plan, launch->tile);
  const ir::Expr& element = uses[0].access.element;
  if (std::ranges::any_of(uses,
                          [&](const auto& use) { return use.access.array() != element->name; }))
    refuse("the tile has several variables '" + step.array + "', so name their elements");
  model::Copy copy{element->name,
                   {depth, launch->tile.statements},
                   uses,
                   model::Layout::bySubscripts(static_cast<int>(element->operands.size())),
                   model::Memory::Separate};
  const model::Touched touched = touchedIn(plan, copy);
  copy.region = touched.all();
  const double volume = model::volumeOf(copy.region);
  if (volume > kLargestBox) refuse("what a tile touches of '" + step.array + "' has no bound");
  copy.out = analysis::copiable(touched.written);
  copy.in = analysis::copiable(touched.read.unite(copy.out.subtract(touched.surelyWritten)));
  copy.kept = isl::map::empty(copy.in.space());
  if (keeps && analysis::stepOfBox(copy)) {
    const isl::map before = copy.in.unite(copy.out).apply_domain(model::nextVisit(depth));
    copy.kept = copy.in.intersect(before);
    if (!copy.kept.is_empty()) copy.in = analysis::copiable(copy.in.subtract(before));
  }
  copy.isDoubled = isDoubled;

  int64_t& bytes = launch->bytes;
  copy.offset = (bytes + kAlignment - 1) / kAlignment * kAlignment;
  bytes =
      copy.offset + static_cast<int64_t>(volume) * (isDoubled ? 2 : 1) * ir::sizeOf(element->type);
  if (bytes > launch->capacity) refuse(fmt::format("the tile's buffers need {} bytes", bytes));
  plan.copies.push_back(std::move(copy));
}

}  // namespace

int64_t bytesIn(const Sum& memory) {
  static const std::map<std::string, int> shifts = {{"K", 10}, {"M", 20}, {"G", 30}};
  if (memory.terms.empty() && memory.constant >= 1 && memory.constant <= kLargestMemory)
    return memory.constant;
  const auto [count, unit] = memory.terms.empty() ? Term{} : memory.terms[0];
  if (memory.terms.size() > 1 || memory.constant != 0 || !shifts.contains(unit) || count < 1 ||
      count > kLargestMemory >> shifts.at(unit)) {
    refuse("the memory is a number of bytes up to 1024G, such as 65536, 64K or 2M");
  }
  return count << shifts.at(unit);
}

std::string nameOfElement(const model::Scop& scop, const model::Use& use) {
  const model::Statement& statement = scop.statements[use.statement];
  const std::string& array = scop.array(use.access.array()).sourceName();
  std::set<ir::Expr, ir::ExprLess> earlier;
  for (const model::Access& access : statement.accesses) {
    if (ir::same(access.element, use.access.element)) break;
    if (scop.array(access.array()).sourceName() == array) earlier.insert(access.element);
  }
  return fmt::format("{}.{}", statement.name, earlier.size() + 1);
}

const Definition<Offload> Offload::kDefinition = {
    {"offload", Phase::Offload, "offload(memory=65536, buffers=2)"}, spell, apply};
const Definition<Local> Local::kDefinition = {
    {"local", Phase::Storage, "local(a, at=S0.k.1, buffers=2, keep=1)"}, spell, apply};

}  // namespace tunectl::transform
