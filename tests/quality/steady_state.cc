#include "tests/quality/steady_state.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

namespace tunectl::quality {
namespace {

using ir::Op;
using Kind = ir::Stmt::Kind;

/// By name and lanes.
using Counts = std::map<std::pair<std::string, int>, int>;

/// Empty for what costs no instruction of its own.
std::string nameOf(const ir::Node& node) {
  if (node.type == ir::Scalar::Index) return "";
  if (ir::isComparison(node.op)) return "compare";
  switch (node.op) {
    case Op::Element: return "load";
    case Op::Add:
    case Op::Subtract: return "add";
    case Op::Multiply: return "multiply";
    case Op::Divide: return "divide";
    case Op::Fused: return "fma";
    case Op::Call: return "call";
    case Op::Min:
    case Op::Max: return "extreme";
    case Op::Select: return "branch";
    case Op::Compose: return "gather";
    case Op::Lane: return "extract";
    case Op::Shuffle: return "shuffle";
    case Op::Cast: return node.lanes > 1 ? "convert" : "";
    case Op::Integer:
    case Op::Literal:
    case Op::Variable:
    case Op::Broadcast:
    case Op::Reinterpret: return "";
    default: return "bits";
  }
}

/// Without the statements inside it.
void count(const ir::Stmt& stmt, Counts& counts) {
  if (stmt.kind == Kind::If || stmt.kind == Kind::While) ++counts[{"branch", 1}];
  if (stmt.kind == Kind::Assign && stmt.target->op == Op::Element)
    ++counts[{"store", stmt.target->lanes}];
  if (!stmt.value || stmt.kind == Kind::Prefetch) return;
  ir::visit(stmt.value, [&](const ir::Expr& node) {
    if (const std::string name = nameOf(*node); !name.empty()) ++counts[{name, node->lanes}];
  });
}

bool isArithmetic(const std::string& name) {
  return name == "add" || name == "multiply" || name == "divide" || name == "fma";
}

bool isIndex(const ir::Expr& expr) { return expr && expr->type == ir::Scalar::Index; }

/// Runs the Index part of the code. Where data decide, it takes the first arm.
class Walk {
 public:
  explicit Walk(ir::Sizes sizes) : values_(std::move(sizes)) {}

  /// By innermost loop.
  std::map<const ir::Stmt*, double> work;

  /// Returns false after a `continue`.
  bool run(const ir::Block& code, const ir::Stmt* loop, int64_t times) {
    for (const ir::Stmt& stmt : code) {
      if (stmt.kind == Kind::Continue) return false;
      if (stmt.kind == Kind::For) {
        runFor(stmt);
      } else if (stmt.kind == Kind::While) {
        while (valueOf(stmt.value) != 0) {
          run(stmt.body, &stmt, 1);
          run(stmt.otherwise, &stmt, 1);
        }
      } else if (stmt.kind == Kind::If || stmt.kind == Kind::Scope) {
        const bool isTaken = !isIndex(stmt.value) || valueOf(stmt.value) != 0;
        if (!run(isTaken ? stmt.body : stmt.otherwise, loop, times)) return false;
      } else if (isIndex(stmt.target) && stmt.value) {
        values_[stmt.target->name] = valueOf(stmt.value);
      } else {
        work[loop] += static_cast<double>(times * elementsOf(stmt));
      }
    }
    return true;
  }

 private:
  int64_t valueOf(const ir::Expr& expr) const { return ir::evaluate(expr, values_).value(); }

  void runFor(const ir::Stmt& loop) {
    const int64_t first = valueOf(loop.value);
    const int64_t last = valueOf(loop.last);
    int64_t& counter = values_[loop.target->name] = first;
    if (first > last) return;
    if (std::ranges::all_of(loop.body, [](const ir::Stmt& stmt) { return stmt.body.empty(); })) {
      run(loop.body, &loop, (last - first) / loop.step + 1);
      return;
    }
    for (; counter <= last; counter += loop.step) run(loop.body, &loop, 1);
  }

  /// How many it computes or stores.
  int64_t elementsOf(const ir::Stmt& stmt) {
    const auto [known, isNew] = elements_.try_emplace(&stmt);
    if (!isNew) return known->second;
    Counts counts;
    count(stmt, counts);
    for (const auto& [what, number] : counts) {
      if (isArithmetic(what.first) || what.first == "store") known->second += number * what.second;
    }
    return known->second;
  }

  ir::Sizes values_;
  std::map<const ir::Stmt*, int> elements_;
};

}  // namespace

SteadyState steadyStateOf(const ir::Block& loops, const ir::Sizes& sizes) {
  Walk walk(sizes);
  walk.run(loops, nullptr, 1);
  double total = 0;
  for (const auto& [loop, work] : walk.work) total += work;
  walk.work.erase(nullptr);
  const auto [hottest, work] =
      *std::ranges::max_element(walk.work, {}, [](const auto& loop) { return loop.second; });

  Counts counts;
  ir::visitStatements(hottest->body, [&](const ir::Stmt& stmt) { count(stmt, counts); });
  SteadyState state{.share = work / total};
  std::vector<std::string> parts;
  for (const auto& [what, number] : counts) {
    const auto& [name, lanes] = what;
    parts.push_back(
        fmt::format("{} {}{}", number, name, lanes > 1 ? fmt::format("<{}>", lanes) : ""));
    if (lanes > 1 && isArithmetic(name)) state.vectorArithmetic += number;
  }
  state.operations = fmt::to_string(fmt::join(parts, ", "));
  return state;
}

}  // namespace tunectl::quality
