#include "compiler/analysis/operations.h"

#include <algorithm>
#include <cmath>

#include "compiler/analysis/counting.h"
#include "compiler/analysis/operands.h"
#include "compiler/model/program.h"

namespace tunectl::analysis {
namespace {

/// No processor divides in less than this many times an addition's latency.
constexpr double kDivisionLatency = 3;

bool isOperation(const Expr& node) {
  return node->type != ir::Scalar::Index && (node->op == Op::Call || isComparison(node->op) ||
                                             (node->op >= Op::Add && node->op <= Op::BitXor));
}

bool isSum(const Expr& node) { return node->op == Op::Add || node->op == Op::Subtract; }

/// Other divisions become multiplications or shifts.
bool needsDivider(const Expr& node, bool relaxed) {
  if (node->op == Op::Call) return node->name.find("sqrt") != std::string::npos;
  if (node->op != Op::Divide || isInteger(node->type) || relaxed) return false;
  const Expr& divisor = node->operands[1];
  const Expr& bare = divisor->op == Op::Cast ? divisor->operands[0] : divisor;
  if (bare->op != Op::Integer && bare->op != Op::Literal) return true;
  const double value = bare->op == Op::Integer ? static_cast<double>(bare->value)
                                               : std::strtod(bare->name.c_str(), nullptr);
  int exponent = 0;
  return std::abs(std::frexp(value, &exponent)) != 0.5;
}

/// Those that every instance runs.
ExprSet certainOperations(const Statement& statement) {
  ExprSet found;
  const std::function<void(const Expr&)> collect = [&](const Expr& node) {
    if (isOperation(node)) found.insert(node);
    for (size_t i = 0; i < (branches(node) ? 1 : node->operands.size()); ++i)
      collect(node->operands[i]);
  };
  for (const Stmt& stmt : statement.code) {
    if (stmt.value) collect(stmt.value);
  }
  return found;
}

/// How many times its operands differ, at the least.
double distinctValues(const Scop& scop, const Statement& statement, const Expr& node,
                      const Sizes& values) {
  const bool changes = anyOf(node, [&](const Expr& part) { return mayChange(scop, part); });
  isl::set instances = poly::fixParameters(statement.domain, values);
  for (int i = statement.depth() - 1; i >= 0 && !changes; --i) {
    if (!mentions(node, statement.iterators[i])) instances = poly::projectOut(instances, i, 1);
  }
  return valueAt(count(instances, values), values);
}

/// Vectors hold integers in the width that they have in memory.
double integerWidth(const Statement& statement) {
  int narrowest = sizeOf(ir::Scalar::Long);
  for (const Access& access : statement.accesses)
    narrowest = std::min(narrowest, sizeOf(access.element->type));
  return narrowest / 4.0;
}

/// From a read to the value of the expression; nothing if it does not use that read.
std::optional<double> latencyFrom(const Expr& read, const Expr& expr, bool relaxed,
                                  const std::map<std::string, double>& locals) {
  if (same(expr, read)) return 0;
  if (expr->op == Op::Variable && locals.contains(expr->name)) return locals.at(expr->name);
  std::optional<double> longest;
  for (const Expr& operand : expr->operands) {
    std::optional<double> own = latencyFrom(read, operand, relaxed, locals);
    if (own && isSum(expr) && operand->op == Op::Multiply) --*own;
    longest = std::max(longest, own);
  }
  if (!longest || expr->op == Op::Element) return std::nullopt;
  const bool isPlain = isSum(expr) || expr->op == Op::Multiply || expr->op == Op::Divide;
  return *longest + (needsDivider(expr, relaxed) ? kDivisionLatency : isPlain ? 1 : 0);
}

/// From a read to what the statement writes to the same array.
double latencyOf(const Statement& statement, const Dataflow::Read& read, bool relaxed) {
  std::map<std::string, double> locals;
  double longest = 0;
  for (const Stmt& stmt : statement.code) {
    if (stmt.kind != Stmt::Kind::Assign) continue;
    const std::optional<double> latency = latencyFrom(read.element, stmt.value, relaxed, locals);
    if (stmt.target->name == read.element->name) longest = latency.value_or(0);
    locals.erase(stmt.target->name);
    if (latency && stmt.target->op == Op::Variable) locals[stmt.target->name] = *latency;
  }
  // Sums may then be rearranged, so that the late term comes last.
  return relaxed || isInteger(read.element->type) ? std::min(longest, 1.0) : longest;
}

/// { instance -> the instance of the same statement whose value it reads }
isl::map recurrenceOf(const Dataflow& graph, const Dataflow::Node& node,
                      const Dataflow::Read& read) {
  const isl::map edges = read.source.extract_map(node.instances.space().map_from_set());
  return poly::fixParameters(edges.wrap(), graph.values).unwrap();
}

/// { x -> y : y is in the iteration of the innermost loop just before x's }
isl::map neighboursIn(const Plan& plan, int statement, const std::vector<const Schedule*>& loops) {
  const std::vector<isl::aff> now = valuesOf(loops, statement);
  std::vector<isl::aff> before = now;
  before.back() = before.back().add_constant(-1);
  const int depth = plan.statement(statement).depth();
  return poly::mapping(depth, before).apply_range(poly::mapping(depth, now).reverse());
}

}  // namespace

Polynomial operationsOf(const Scop& scop, const Sizes& values) {
  Polynomial total;
  for (const int index : scop.running()) {
    const Statement& statement = scop.statements[index];
    long operations = 0;
    ExprSet known;
    visitStatements(statement.code, [&](const Stmt& stmt) {
      if (!stmt.value) return;
      ir::visit(stmt.value, [&](const Expr& node) {
        operations += isOperation(node) && known.insert(node).second ? 1 : 0;
      });
      if (!stmt.target) return;
      std::erase_if(known, [&](const Expr& earlier) { return hasPart(earlier, stmt.target); });
    });
    if (operations > 0) total += count(statement.domain, values) * operations;
  }
  return total;
}

bool loopsOnData(const Statement& statement) {
  return hasStatement(statement.code,
                      [](const Stmt& stmt) { return stmt.kind == Stmt::Kind::While; });
}

std::string unitFor(ir::Scalar type) {
  if (isInteger(type)) return "integer";
  return type == ir::Scalar::Float || type == ir::Scalar::ComplexFloat ? "float" : "double";
}

void addLeastArithmetic(const Scop& scop, const Sizes& values,
                        std::map<std::string, Arithmetic>& byUnit) {
  for (const int index : scop.running()) {
    const Statement& statement = scop.statements[index];
    std::map<Expr, double, ir::ExprLess> times;
    for (const Expr& node : certainOperations(statement))
      times.emplace(withoutOffsets(node), distinctValues(scop, statement, node, values));
    for (const auto& [node, often] : times) {
      const ir::Scalar type = node->operands.empty() ? node->type : node->operands[0]->type;
      Arithmetic& work = byUnit[unitFor(type)];
      const double weight = isInteger(type) ? integerWidth(statement) : 1;
      if (needsDivider(node, scop.relaxed)) {
        work.divisions += often;
        continue;
      }
      if (node->op == Op::Multiply && !isInteger(type)) work.multiplies += often;
      double fused = 0;
      for (const Expr& operand : node->operands) {
        const bool multiplies =
            operand->op == Op::Multiply ||
            (operand->op == Op::Divide && !hasOp(operand->operands[1], Op::Element) &&
             !needsDivider(operand, scop.relaxed));
        if (isSum(node) && multiplies && times.contains(operand))
          fused = std::max(fused, times.at(operand));
      }
      work.steps += weight * std::max(0.0, often - fused);
    }
  }
}

Chain unavoidableChain(const Scop& scop, const Dataflow& graph) {
  Chain longest;
  for (const Dataflow::Node& node : graph.nodes) {
    for (const Dataflow::Read& read : node.reads) {
      if (read.accumulates && (scop.relaxed || isInteger(read.element->type))) continue;
      const isl::map edges = recurrenceOf(graph, node, read);
      if (edges.is_empty() || !edges.is_injective()) continue;
      // The edges form disjoint paths, and the longest is no shorter than their mean.
      const double links = valueAt(count(edges.domain(), {}), {});
      const double paths = valueAt(count(edges.range().subtract(edges.domain()), {}), {});
      const double length = latencyOf(*node.statement, read, scop.relaxed) * links / paths;
      if (length > longest.length) longest = {length, unitFor(read.element->type)};
    }
  }
  return longest;
}

Chain chainInOrder(const Plan& plan, const Dataflow& graph) {
  std::map<const Schedule*, Chain> byLoop;
  for (const Dataflow::Node& node : graph.nodes) {
    const int index = static_cast<int>(node.statement - plan.scop->statements.data());
    auto loops = plan.around(index);
    double copies = 1;
    for (; !loops.empty() && loops.back()->isInRegisterTile(); loops.pop_back())
      copies *= loops.back()->count;
    if (loops.empty()) continue;
    const isl::map neighbours = neighboursIn(plan, index, loops);
    for (const Dataflow::Read& read : node.reads) {
      const isl::map edges = recurrenceOf(graph, node, read);
      const isl::set waiting = edges.intersect(poly::withSpaceOf(neighbours, edges)).domain();
      const double length = latencyOf(*node.statement, read, plan.scop->relaxed) *
                            roughCount(poly::withoutFloors(waiting), {}) / copies;
      Chain& chain = byLoop[loops.back()];
      if (length > chain.length) chain = {length, unitFor(read.element->type)};
    }
  }
  Chain all;
  double longest = 0;
  for (const auto& [loop, chain] : byLoop) {
    all.length += chain.length;
    if (chain.length > longest) std::tie(longest, all.unit) = std::tie(chain.length, chain.unit);
  }
  return all;
}

}  // namespace tunectl::analysis
