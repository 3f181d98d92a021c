#include "compiler/codegen/vectors/predicates.h"

#include "compiler/codegen/vectors/lanes.h"
#include "compiler/codegen/vectors/selects.h"
#include "compiler/model/presence.h"

namespace tunectl::codegen {
namespace {

using Kind = Stmt::Kind;

/// An integer has no value that could raise anything, and a row has no gaps.
bool liesWithinRow(const model::Access& access, const ExprSet& certain) {
  if (access.rank() == 0 || !isInteger(access.element->type)) return false;
  std::set<bool> sides;
  for (const Expr& other : certain) {
    const auto gap = other->op == Op::Element && other->name == access.array()
                         ? offsetBetween(access.element, other)
                         : std::nullopt;
    if (gap && std::all_of(gap->begin(), gap->end() - 1, std::logical_not()))
      sides.insert(gap->back() > 0);
  }
  return sides.size() == 2;
}

Expr byteOffsetOf(const Expr& element, const Array& array) {
  Expr offset = integer(0);
  for (size_t i = 0; i < array.strides.size(); ++i)
    offset =
        plus(offset, times(element->operands[i], times(array.strides[i], sizeOf(array.element))));
  return simplify(offset);
}

bool isInReachedStruct(const model::Access& access, const ExprSet& certain, const Scop& scop) {
  const Array& own = scop.array(access.array());
  return !own.record.empty() && std::ranges::any_of(certain, [&](const Expr& other) {
    return other->op == Op::Element && scop.array(other->name).record == own.record &&
           same(byteOffsetOf(other, scop.array(other->name)), byteOffsetOf(access.element, own));
  });
}

/// Keeps each element in a variable from before the branch until after it.
class Predicator {
 public:
  Predicator(const Stmt& branch, int& locals) : branch_(branch), locals_(locals) {}

  std::optional<Block> run() {
    ExprSet written;
    ExprSet read;
    bool fits = true;
    ir::visitStatements({branch_}, [&](const Stmt& stmt) {
      fits = fits && !stmt.fold && (stmt.kind == Kind::If || stmt.target);
      if (stmt.target && stmt.target->op == Op::Element) written.insert(stmt.target);
      if (!stmt.value) return;
      ir::visit(stmt.value, [&](const Expr& node) {
        if (node->op == Op::Element) read.insert(node);
        if (isGuardedRead(node)) read.erase(node->operands[0]);
      });
    });
    ExprSet all = read;
    all.insert(written.begin(), written.end());
    for (const Expr& element : all) {
      const auto clashes = [&](const Expr& target) { return mayCoincide(target, element); };
      if (!fits || anyOf(element, readsData) || std::ranges::any_of(written, clashes))
        return std::nullopt;
      const bool needsValue = read.contains(element) || !alwaysAssigns({branch_}, element);
      held_[element] = local(element->type, needsValue ? element : nullptr);
    }
    add({branch_}, nullptr);
    for (const Expr& element : written) code_.push_back(assign(element, held_.at(element)));
    return code_;
  }

 private:
  Expr local(Scalar type, const Expr& value) {
    const Expr variable = ir::variable("held#" + std::to_string(locals_++), type);
    code_.push_back(declare(variable, value));
    return variable;
  }

  Expr inVariables(const Expr& expr) const {
    return rewrite(expr,
                   [&](const Expr& node) { return held_.contains(node) ? held_.at(node) : node; });
  }

  void add(const Block& code, const Expr& isActive) {
    const auto outer = held_;
    for (const Stmt& stmt : code) {
      const Expr value = stmt.value ? inVariables(stmt.value) : nullptr;
      if (stmt.kind == Kind::Declare) {
        const Expr zero = ir::number(0, stmt.target->type);
        // Both arms may declare one name, and their scopes are gone.
        held_[stmt.target] =
            local(stmt.target->type, value ? ir::select(isActive, value, zero) : nullptr);
        continue;
      }
      if (stmt.kind == Kind::Assign) {
        const Expr target = inVariables(stmt.target);
        code_.push_back(assign(target, ir::select(isActive, value, target)));
        continue;
      }
      const auto where = [&](const Expr& holds) {
        const Expr truth = ir::select(holds, integer(1, Scalar::Int), integer(0, Scalar::Int));
        return local(Scalar::Int, isActive ? logicalAnd(isActive, truth) : truth);
      };
      const Expr taken = where(value);
      const Expr left = where(unary(Op::Not, taken));
      add(stmt.body, taken);
      add(stmt.otherwise, left);
    }
    held_ = outer;
  }

  const Stmt& branch_;
  int& locals_;
  std::map<Expr, Expr, ir::ExprLess> held_;
  Block code_;
};

}  // namespace

Presence presenceIn(const Scop& scop, int statement) {
  const Statement& own = scop.statements[statement];
  const ExprSet certain = certainIn(own.code);
  ExprSet known = certain;
  const auto isWritten = [&](const model::Access& read) {
    return std::ranges::any_of(own.accesses, [&](const model::Access& one) {
      return one.isWrite && one.array() == read.array();
    });
  };
  Presence found;
  // An element's read comes before its write, and decides for both.
  for (const model::Access& access : own.accesses) {
    if (!access.isRegular || !known.insert(access.element).second) continue;
    if (doubtfulElements(scop, {statement, access}).is_empty() ||
        (!isWritten(access) && liesWithinRow(access, certain))) {
      found.harmless.push_back(access.element);
    } else if (isInReachedStruct(access, certain, scop)) {
      found.strays.push_back(access.element);
    }
  }
  return found;
}

std::optional<Block> predicated(const Stmt& branch, int& locals) {
  return Predicator(branch, locals).run();
}

}  // namespace tunectl::codegen
