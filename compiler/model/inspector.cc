#include "compiler/model/inspector.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/model/program.h"

namespace tunectl::model {
namespace {

using Kind = Stmt::Kind;

/// Whether a subscript is not quasi-affine.
bool dependsOnData(const Expr& subscript) { return !AffineReader({}).value(subscript); }

class Slicer {
 public:
  explicit Slicer(ExprSet watched) : watched_(std::move(watched)) {}

  Block run(const Block& code) {
    for (;;) {
      const size_t known = locals_.size();
      Block sliced = slice(code, false);
      visitExpressions(sliced, [&](const Expr& node) {
        if (node->op == Op::Variable && node->type != Scalar::Index) locals_.insert(node->name);
      });
      if (locals_.size() == known) return sliced;
    }
  }

 private:
  /// Jumps are kept only `withJumps`: inside a loop that is kept for another reason.
  Block slice(const Block& code, bool withJumps) const {
    Block result;
    for (const Stmt& stmt : code) {
      Block header;
      for (const Expr& expr : {stmt.value, stmt.target}) {
        if (expr) append(header, track(expr));
      }
      append(result, header);
      if (stmt.kind == Kind::Break || stmt.kind == Kind::Continue) {
        if (withJumps) result.push_back(stmt);
      } else if (stmt.kind == Kind::If) {
        Block body = slice(stmt.body, withJumps);
        Block otherwise = slice(stmt.otherwise, withJumps);
        if (body.empty() && otherwise.empty()) continue;
        result.push_back(ifThen(stmt.value, std::move(body), std::move(otherwise)));
      } else if (stmt.kind == Kind::While) {
        Block advance = slice(stmt.otherwise, false);
        if (header.empty() && advance.empty() && slice(stmt.body, false).empty()) continue;
        append(advance, header);
        result.push_back(whileLoop(stmt.value, slice(stmt.body, true), std::move(advance)));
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
    for (size_t i = 0; i < operands.size(); ++i) {
      Block inside = track(operands[i]);
      if (branches(expr) && i > 0 && !inside.empty())
        inside = {ifThen(conditionOf(expr, i), inside)};
      append(code, std::move(inside));
    }
    if (!watched_.contains(expr)) return code;
    const bool isRegular = std::ranges::none_of(operands, dependsOnData);
    for (size_t i = 0; i < operands.size(); ++i) {
      if (!isRegular && !dependsOnData(operands[i])) continue;
      const Expr lowest = lowestSeen(expr->name, i);
      const Expr highest = highestSeen(expr->name, i);
      code.push_back(assign(lowest, minOf(lowest, operands[i])));
      code.push_back(assign(highest, maxOf(highest, operands[i])));
    }
    return code;
  }

  ExprSet watched_;
  NameSet locals_;
};

/// Whether the table is one pointer, which the front end has found unsafe to read beforehand.
bool isLonePointer(const Scop& scop, const std::string& table) {
  return std::ranges::all_of(accessesTo(scop, table), [&](const Access* access) {
    return isConstant(access->element->operands[0], 0);
  });
}

/// Whether it has regular rows, and reaches no further along them than the loops could count.
bool staysInItsRows(const Access& access, int levels) {
  const auto& subscripts = access.element->operands;
  const auto isCounted = [](const Expr& subscript) {
    return !dependsOnData(subscript) || hasOp(subscript, Op::Min);
  };
  return std::none_of(subscripts.begin(), subscripts.begin() + levels, dependsOnData) &&
         std::ranges::all_of(subscripts, isCounted);
}

}  // namespace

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
  ExprSet watched;
  for (const Access& access : statement.accesses) {
    if (needsInspection(scop, access)) watched.insert(access.element);
  }
  if (watched.empty()) return {};
  Block code = Slicer(watched).run(statement.code);
  visitExpressions(code, [&](const Expr& node) {
    if (node->op != Op::Element || !isWritten(scop, node->name)) return;
    throw InputError(
        {statement.location,
         fmt::format("the elements of '{}' that this reaches depend on '{}', which the loops "
                     "change, so overlap with other arrays cannot be tested beforehand",
                     (*watched.begin())->name, scop.array(node->name).sourceName()),
         "declare the pointers restrict"});
  });
  return code;
}

NameSet testedArrays(const Scop& scop) {
  NameSet tested;
  for (const auto& [a, b] : pairsThatMayOverlap(scop)) tested.insert({a, b});
  for (const Array& array : scop.arrays) {
    if (scop.watchesMemory && !array.isTemporary && isWritten(scop, array.name)) {
      tested.insert(array.name);
    }
  }
  return tested;
}

bool needsInspection(const Scop& scop, const Access& access) {
  const Array& array = scop.array(access.array());
  // A table of pointers must not be read beyond the rows that are really used.
  const int levels = pointerLevels(array);
  const bool isKnown = hasKnownExtent(access) && (levels == 0 || staysInItsRows(access, levels));
  if (isKnown && (levels == 0 || access.isCertain || !isLonePointer(scop, array.name)))
    return false;
  return testedArrays(scop).contains(array.name);
}

}  // namespace tunectl::model
