// for i.1 { for i { A } }  ->  for i.1 { copy in; tile(); copy out }, where tile() works on buffers

#include "compiler/analysis/transfers.h"
#include "compiler/transform/operands.h"

namespace tunectl::transform {
namespace {

model::Launch* launchOf(Plan& plan, int statement) {
  const auto found = std::ranges::find_if(
      plan.launches, [&](const model::Launch& launch) { return launch.tile.holds(statement); });
  return found == plan.launches.end() ? nullptr : &*found;
}

void apply(const Offload& step, Plan& plan) {
  if (step.buffers) refuse("with at=, it is for each `local` to say how many buffers it has");
  const LoopRef nest = findLoop(plan, step.at.value());
  const int outer = nest.depth() - 1;
  const int tiles = checked(step.tiles.value_or(0), 0, perfectDepthOf(nest.loop()));
  const model::Scope tile = {outer + tiles, statementsOf(nest.loop())};
  for (const int index : tile.statements) {
    const Statement& statement = plan.statement(index);
    if (launchOf(plan, index) != nullptr) refuse("{} is offloaded already", statement.name);
    if (!std::ranges::all_of(statement.accesses, &Access::isRegular))
      refuse("data choose the elements that {} uses", statement.name);
    if (std::ranges::any_of(plan.around(index), &Schedule::isThreaded)) {
      refuse("one memory serves one tile at a time, so no loop may be parallel");
    }
  }
  model::Launch& launch = plan.launches.emplace_back(model::Launch{tile, outer, step.bytes()});
  if (step.rows.has_value() != step.width.has_value()) refuse("rows= and width= go together");
  constexpr int64_t kLargestSide = 1 << 16;
  if (step.rows)
    launch.slab = {checked(*step.rows, 1, kLargestSide), checked(*step.width, 1, kLargestSide)};
}

void apply(const Local& step, Plan& plan) {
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

  const std::vector<Use> uses = Local::usesNamed(plan, launch->tile, step.array, step.elements);
  const Expr& element = uses[0].access.element;
  const auto layout = model::Layout::bySubscripts(uses[0].access.rank());
  Copy copy{element->name, {depth, launch->tile.statements}, uses, layout, model::Memory::Separate};
  const model::Touched touched = touchedIn(plan, copy);
  copy.region = touched.all();
  if (model::volumeOf(copy.region) > kLargestBox)
    refuse("what a tile touches of '{}' has no bound", step.array);
  copy.slab = launch->slab;
  if (copy.slab && keeps)
    refuse("transfers of one size fill the whole buffer, so it keeps nothing");
  if (copy.slab && copy.slab->bytes % sizeOf(element->type) != 0)
    refuse("the width of a transfer cuts an element of '{}'", step.array);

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
  bytes = copy.offset + (isDoubled ? 2 : 1) * bytesOf(copy, sizeOf(element->type));
  if (bytes > launch->capacity) refuse("the tile's buffers need {} bytes", bytes);
  plan.copies.push_back(std::move(copy));
}

}  // namespace

int64_t Offload::bytes() const {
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

std::string Local::nameOf(const Scop& scop, const Use& use) {
  const Statement& statement = scop.statements[use.statement];
  const std::string& array = scop.array(use.access.array()).sourceName();
  ExprSet earlier;
  for (const Access& access : statement.accesses) {
    if (same(access.element, use.access.element)) break;
    if (scop.array(access.array()).sourceName() == array) earlier.insert(access.element);
  }
  return fmt::format("{}.{}", statement.name, earlier.size() + 1);
}

std::vector<Use> Local::usesNamed(const Plan& plan, const model::Scope& scope,
                                  const std::string& array, const Names& elements) {
  std::vector<Use> uses;
  NameSet unknown(elements.begin(), elements.end());
  for (const int statement : scope.statements) {
    for (const Access& access : plan.statement(statement).accesses) {
      if (plan.array(access.array()).sourceName() != array) continue;
      const std::string name = nameOf(*plan.scop, {statement, access});
      if (!elements.empty() && !contains(elements, name)) continue;
      if (plan.hasCopyFor({statement, access}))
        refuse("element {} of '{}' has a buffer already", name, array);
      unknown.erase(name);
      uses.push_back({statement, access});
    }
  }
  if (uses.empty() || !unknown.empty()) refuse("the tile has no such element of '{}'", array);
  const auto isOfFirst = [&](const Use& use) {
    return use.access.array() == uses[0].access.array();
  };
  if (!std::ranges::all_of(uses, isOfFirst))
    refuse("the tile has several variables '{}', so name their elements", array);
  return uses;
}

const Definition<Offload> Offload::kDefinition(Phase::Offload, "offload(memory=65536, buffers=2)",
                                               apply, option("memory", &Offload::memory),
                                               option("buffers", &Offload::buffers),
                                               option("at", &Offload::at),
                                               option("tiles", &Offload::tiles),
                                               option("rows", &Offload::rows),
                                               option("width", &Offload::width));
const Definition<Local> Local::kDefinition(Phase::Storage, "local(a, at=S0.k.1, buffers=2, keep=1)",
                                           apply, operand(&Local::array),
                                           operands(&Local::elements, 0), option("at", &Local::at),
                                           option("buffers", &Local::buffers),
                                           option("keep", &Local::keep));

}  // namespace tunectl::transform
