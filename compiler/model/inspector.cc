#include "compiler/model/inspector.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/model/affine.h"
#include "compiler/model/program.h"

namespace tunectl::model {
namespace {

using ir::Block;
using ir::Expr;
using ir::Op;
using Kind = ir::Stmt::Kind;

class Slicer {
 public:
  explicit Slicer(std::set<Expr, ir::ExprLess> watched) : watched_(std::move(watched)) {}

  Block run(const Block& code) {
    for (;;) {
      const size_t known = locals_.size();
      Block sliced = slice(code, false);
      ir::visitExpressions(sliced, [&](const Expr& node) {
        if (node->op == Op::Variable && node->type != ir::Scalar::Index) locals_.insert(node->name);
      });
      if (locals_.size() == known) return sliced;
    }
  }

 private:
  /// Jumps are kept only `withJumps`: inside a loop that is kept for another reason.
  Block slice(const Block& code, bool withJumps) const {
    Block result;
    for (const ir::Stmt& stmt : code) {
      Block header;
      for (const Expr& expr : {stmt.value, stmt.target}) {
        if (expr) ir::append(header, track(expr));
      }
      ir::append(result, header);
      if (stmt.kind == Kind::Break || stmt.kind == Kind::Continue) {
        if (withJumps) result.push_back(stmt);
      } else if (stmt.kind == Kind::If) {
        Block body = slice(stmt.body, withJumps);
        Block otherwise = slice(stmt.otherwise, withJumps);
        if (body.empty() && otherwise.empty()) continue;
        result.push_back(ir::ifThen(stmt.value, std::move(body), std::move(otherwise)));
      } else if (stmt.kind == Kind::While) {
        Block advance = slice(stmt.otherwise, false);
        if (header.empty() && advance.empty() && slice(stmt.body, false).empty()) continue;
        ir::append(advance, header);
        result.push_back(ir::whileLoop(stmt.value, slice(stmt.body, true), std::move(advance)));
      } else if (stmt.target && stmt.target->op == Op::Variable &&
                 locals_.contains(stmt.target->name)) {
        result.push_back(stmt);
      }
    }
    return result;
  }

  Block track(const Expr& expr) const {
    Block code;
    const auto& operands = expr->operands;
    const bool branches = expr->op == Op::Select || expr->op == Op::And || expr->op == Op::Or;
    for (size_t i = 0; i < operands.size(); ++i) {
      Block inside = track(operands[i]);
      if (branches && i > 0 && !inside.empty()) {
        const bool ifFalse = expr->op == Op::Or || i == 2;
        inside = {ir::ifThen(ifFalse ? ir::unary(Op::Not, operands[0]) : operands[0], inside)};
      }
      ir::append(code, std::move(inside));
    }
    if (!watched_.contains(expr)) return code;
    const bool isRegular = std::ranges::none_of(operands, dependsOnData);
    for (size_t i = 0; i < operands.size(); ++i) {
      if (!isRegular && !dependsOnData(operands[i])) continue;
      const Expr lowest = lowestSeen(expr->name, i);
      const Expr highest = highestSeen(expr->name, i);
      code.push_back(ir::assign(lowest, ir::binary(Op::Min, lowest, operands[i])));
      code.push_back(ir::assign(highest, ir::binary(Op::Max, highest, operands[i])));
    }
    return code;
  }

  std::set<Expr, ir::ExprLess> watched_;
  std::set<std::string> locals_;
};

/// Whether the table is one pointer, which the front end has found unsafe to read beforehand.
bool isLonePointer(const Scop& scop, const std::string& table) {
  return std::ranges::all_of(scop.statements, [&](const Statement& statement) {
    return std::ranges::all_of(statement.accesses, [&](const Access& access) {
      return access.array() != table || ir::isConstant(access.element->operands[0], 0);
    });
  });
}

/// Whether it has regular rows, and reaches no further along them than the loops could count.
bool staysInItsRows(const Access& access, int levels) {
  const auto& subscripts = access.element->operands;
  const auto isCounted = [](const Expr& subscript) {
    return !dependsOnData(subscript) ||
           ir::anyOf(subscript, [](const Expr& node) { return node->op == Op::Min; });
  };
  return std::none_of(subscripts.begin(), subscripts.begin() + levels, dependsOnData) &&
         std::ranges::all_of(subscripts, isCounted);
}

}  // namespace

bool dependsOnData(const Expr& subscript) { return !AffineReader({}).value(subscript); }

int pointerLevels(const ir::Array& array) {
  return static_cast<int>(std::ranges::count(array.strides, nullptr));
}

bool hasKnownExtent(const Access& access) {
  return access.isRegular || poly::isBounded(access.relation.range());
}

Expr lowestSeen(const std::string& array, size_t subscript) {
  return ir::variable(fmt::format("{}_least#{}", array, subscript));
}

Expr highestSeen(const std::string& array, size_t subscript) {
  return ir::variable(fmt::format("{}_most#{}", array, subscript));
}

Block inspectorOf(const Scop& scop, const Statement& statement) {
  std::set<Expr, ir::ExprLess> watched;
  for (const Access& access : statement.accesses) {
    if (!needsInspection(scop, access)) continue;
    watched.insert(access.element);
  }
  if (watched.empty()) return {};
  Block code = Slicer(watched).run(statement.code);
  ir::visitExpressions(code, [&](const Expr& node) {
    if (node->op != Op::Element || !isWritten(scop, node->name)) return;
    throw InputError(Diagnostic{
        statement.location,
        fmt::format("the elements of '{}' that this reaches depend on '{}', which the loops "
                    "change, so overlap with other arrays cannot be tested beforehand",
                    (*watched.begin())->name, scop.array(node->name).sourceName()),
        "declare the pointers restrict"});
  });
  return code;
}

std::set<std::string> testedArrays(const Scop& scop) {
  std::set<std::string> tested;
  for (const auto& [a, b] : pairsThatMayOverlap(scop)) tested.insert({a, b});
  for (const ir::Array& array : scop.arrays) {
    if (scop.watchesMemory && !array.isTemporary && isWritten(scop, array.name)) {
      tested.insert(array.name);
    }
  }
  return tested;
}

bool needsInspection(const Scop& scop, const Access& access) {
  const ir::Array& array = scop.array(access.array());
  // A table of pointers must not be read beyond the rows that are really used.
  const int levels = pointerLevels(array);
  const bool isKnown = hasKnownExtent(access) && (levels == 0 || staysInItsRows(access, levels));
  if (isKnown && (levels == 0 || access.isCertain || !isLonePointer(scop, array.name)))
    return false;
  return testedArrays(scop).contains(array.name);
}

}  // namespace tunectl::model
