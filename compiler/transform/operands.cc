#include "compiler/transform/operands.h"

namespace tunectl::transform {

namespace {

constexpr double kSteepestLoop = 4096;

double slopeOf(const isl::aff& value) {
  const poly::Terms terms = poly::terms(value);
  double sum = 0;
  for (const int64_t factor : terms.variables) sum += std::abs(factor);
  for (const auto& [inside, factor] : terms.floors) {
    sum += std::abs(factor) * slopeOf(inside);
  }
  return sum / terms.denominator;
}

}  // namespace

int checked(int64_t number, int64_t least, int64_t most) {
  if (number < least || number > most)
    refuse("expected a number from {} to {}, not '{}'", least, most, number);
  return static_cast<int>(number);
}

int findStatement(const Plan& plan, const std::string& name) {
  for (const int index : statementsOf(plan.schedule)) {
    if (plan.statement(index).name == name) return index;
  }
  refuse("no statement {} runs in this region", name);
}

std::vector<std::pair<std::string, Access>> numberedReads(const Scop& scop, int statement) {
  std::vector<std::pair<std::string, Access>> reads;
  std::map<std::string, int> counts;
  for (const Access& access : scop.statements[statement].accesses) {
    const std::string& array = scop.array(access.array()).sourceName();
    if (!access.isWrite) reads.emplace_back(fmt::format("{}.{}", array, ++counts[array]), access);
  }
  return reads;
}

std::vector<Access> findReads(const Scop& scop, int statement, const std::string& name) {
  std::vector<Access> found;
  for (const auto& [numbered, access] : numberedReads(scop, statement)) {
    if (name == numbered || name == scop.array(access.array()).sourceName())
      found.push_back(access);
  }
  return found;
}

LoopRef findLoop(Plan& plan, const LoopName& name, bool orRegisterTile) {
  if (name.loop.empty()) refuse("expected a loop such as S0.i, not '{}'", name.statement);
  LoopRef found{findStatement(plan, name.statement), {&plan.schedule}};
  Names names;
  for (Schedule* loop : loopsAround<Schedule>(plan.schedule, found.statement)) {
    found.path.push_back(loop);
    if (names.emplace_back(loop->rows.at(found.statement).name) != name.loop) continue;
    if (loop->isInRegisterTile() && !orRegisterTile)
      refuse("loop {} is part of a register tile", name.loop);
    return found;
  }
  refuse("{} has no loop '{}'; its loops are: {}", name.statement, name.loop,
         fmt::join(names, ", "));
}

Site findSite(Plan& plan, const LoopName& at) {
  if (!plan.launches.empty()) refuse("an offloaded tile has its buffers already");
  const Site found = {findStatement(plan, at.statement),
                      at.loop.empty() ? 0 : findLoop(plan, at).depth()};
  const auto loops = plan.around(found.statement);
  if (found.depth >= std::ssize(loops) || loops[found.depth]->isInRegisterTile()) {
    refuse("there is no loop inside {}{}{} to use the copy", at.statement,
           at.loop.empty() ? "" : ".", at.loop);
  }
  return found;
}

int perfectDepthOf(const Schedule& loop) {
  if (!loop.isRolled()) return 0;
  return 1 + (loop.children.size() == 1 ? perfectDepthOf(loop.children[0]) : 0);
}

void requirePerfect(const LoopRef& outer, const LoopRef& inner) {
  for (int depth = outer.depth(); depth < inner.depth(); ++depth) {
    if (inner.path[depth]->children.size() == 1) continue;
    refuse("loop {} holds more than loop {}; distribute it first",
           inner.path[depth]->rows.at(inner.statement).name,
           inner.path[depth + 1]->rows.at(inner.statement).name);
  }
}

void sortIntoBand(std::vector<LoopRef>& loops) {
  std::ranges::sort(loops, {}, &LoopRef::depth);
  if (std::ranges::adjacent_find(loops, {}, &LoopRef::depth) != loops.end())
    refuse("a loop is named twice");
  requirePerfect(loops.at(0), loops.back());
}

void requireGentle(const isl::aff& value) {
  if (slopeOf(value) <= kSteepestLoop) return;
  refuse("the factors of a loop's iterators add up to more than {}", kSteepestLoop);
}

std::optional<Span> constantSpan(const Plan& plan, const Schedule& loop) {
  isl::val lowest = isl::val::infty(poly::context());
  isl::val highest = lowest.neg();
  for (const auto& [statement, row] : loop.rows) {
    const isl::set values = plan.statement(statement).domain.apply(row.value.as_map());
    lowest = lowest.min(values.dim_min_val(0));
    highest = highest.max(values.dim_max_val(0));
  }
  const auto first = poly::integer(lowest);
  const auto reach = poly::integer(highest.sub(lowest));
  return first && reach && *reach < INT64_MAX ? std::optional(Span{*first, *reach + 1})
                                              : std::nullopt;
}

std::string freshLoopName(const Plan& plan, int statement, const std::string& base,
                          const std::string& suffix) {
  const auto loops = plan.around(statement);
  for (int number = 1;; ++number) {
    const bool numbered = number > 1 || suffix.empty();
    std::string name = base + "." + suffix + (numbered ? std::to_string(number) : "");
    const auto named = [&](const Schedule* loop) { return loop->rows.at(statement).name == name; };
    if (std::ranges::none_of(loops, named)) return name;
  }
}

}  // namespace tunectl::transform
