#include <fmt/format.h>

#include <algorithm>

#include "compiler/ir/linear.h"
#include "compiler/model/plan.h"

namespace tunectl::model {
namespace {

std::string keywordOf(const Schedule& loop) {
  if (loop.role == Role::Jam) return "unrolled";
  if (loop.spread != Spread::None) return loop.spread == Spread::Blocks ? "blocks" : "threads";
  if (loop.role == Role::Lane) return fmt::format("vector{}", loop.width);
  const std::string threads = loop.count > 0 ? fmt::format("parallel{}", loop.count) : "parallel";
  if (loop.role == Role::Tile) return loop.isThreaded ? threads + " tiles" : "tiles";
  return loop.isThreaded ? threads : "for";
}

/// Names the statements only where they differ.
std::string rowsText(const Schedule& loop, const Scop& scop) {
  NameSet distinct;
  Names each;
  for (const auto& [index, row] : loop.rows) {
    const Statement& statement = scop.statements[index];
    const std::string value = ir::toString(toExpr(row.value, statement.iterators));
    const std::string text = value == row.name ? value : row.name + " = " + value;
    distinct.insert(text);
    each.push_back(statement.name + "." + text);
  }
  return distinct.size() == 1 ? *distinct.begin() : fmt::format("{}", fmt::join(each, " | "));
}

std::string copyText(const Copy& copy, const Plan& plan) {
  if (copy.isKeyedByLoops()) {
    const auto& [statement, access] = copy.uses[0];
    return fmt::format("pack {} for {}", ir::toString(simplify(access.element)),
                       plan.statement(statement).name);
  }
  if (copy.memory == Memory::Shared) return "share " + copy.array;
  if (copy.memory == Memory::Device) {
    return fmt::format("mirror {}{}{}", copy.array, copy.in.is_empty() ? "" : ", in",
                       copy.out.is_empty() ? "" : ", out");
  }
  if (copy.memory != Memory::Separate) return "stage " + copy.array;
  return fmt::format("local {}: {}{} elements at byte {}", copy.array,
                     copy.isDoubled ? "twice " : "", volumeOf(copy.region), copy.offset);
}

std::string statementText(int index, const Plan& plan, int indent) {
  const Statement& statement = plan.statement(index);
  const Block code = mapExpressions(statement.code, ir::simplify);
  std::string text = statement.name;
  if (const auto hints = plan.hints.find(index); hints != plan.hints.end()) {
    const auto& [prefetch, unroll, streams, aligns, overlaps] = hints->second;
    text += fmt::format(" (prefetch {}, unroll {}{}{}{})", prefetch, unroll,
                        streams ? ", streamed" : "", aligns ? ", aligned" : "",
                        overlaps ? ", overlapped" : "");
  }
  const bool isOneLine = std::ranges::count(ir::toString(code), '\n') == 1;
  return text + (isOneLine ? ": " + ir::toString(code) : ":\n" + ir::toString(code, indent + 2));
}

std::string treeBelow(const Schedule& parent, const Plan& plan, int depth) {
  const std::string margin(2 * static_cast<size_t>(depth), ' ');
  std::string text;
  for (const Schedule& child : parent.children) {
    for (const Copy& copy : plan.copies) {
      if (copy.scope.depth == depth && child.holds(copy.scope.statements.front()))
        text += margin + copyText(copy, plan) + '\n';
    }
    for (const Grid& grid : plan.grids) {
      if (grid.scope.depth == depth && child.holds(grid.scope.statements.front()))
        text += fmt::format("{}kernel, in blocks of {}\n", margin, grid.threadCount());
    }
    if (child.isLeaf()) {
      text += margin + statementText(child.statement, plan, 2 * depth);
    } else {
      text += fmt::format("{}{} {}\n", margin, keywordOf(child), rowsText(child, *plan.scop));
      text += treeBelow(child, plan, depth + 1);
    }
    if (parent.hasBarrierAfter(child)) text += margin + "barrier\n";
  }
  return text;
}

}  // namespace

std::string treeOf(const Plan& plan) { return treeBelow(plan.schedule, plan, 0); }

std::string toString(const Plan& plan) {
  std::string text;
  for (const int index : statementsOf(plan.schedule)) {
    const Statement& statement = plan.statement(index);
    text += fmt::format("{}({}) where {}\n", statement.name, fmt::join(statement.iterators, ", "),
                        ir::toString(toCondition(statement.domain, statement.iterators)));
  }
  text += treeOf(plan);
  if (plan.leastWork > 0) text += fmt::format("threshold {}\n", plan.leastWork);
  return text +
         fmt::format("target {}\n", kInstructionSetNames.at(static_cast<size_t>(plan.target)));
}

}  // namespace tunectl::model
