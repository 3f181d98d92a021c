#include "compiler/codegen/vectors/arm_accesses.h"

#include "compiler/codegen/vectors/lanes.h"
#include "compiler/codegen/vectors/paths.h"
#include "compiler/codegen/vectors/selects.h"
#include "compiler/ir/certainty.h"

namespace tunectl::codegen {
namespace {

Block withoutTargets(Block code) {
  for (Stmt& stmt : code) {
    stmt.target = nullptr;
    stmt.body = withoutTargets(std::move(stmt.body));
    stmt.otherwise = withoutTargets(std::move(stmt.otherwise));
  }
  return code;
}

class AccessMerger {
 public:
  explicit AccessMerger(const Block& code) {
    visitStatements(code, [&](const Stmt& stmt) {
      if (stmt.target) assigned_.insert(stmt.target->name);
    });
  }

  /// `sure` has the elements that are loaded in all lanes which come here.
  Block withLoadsMerged(Block code, const ExprSet& sure) {
    for (Stmt& stmt : code) {
      if (stmt.kind != Stmt::Kind::If) continue;
      for (Block* arm : {&stmt.body, &stmt.otherwise}) {
        Block loads;
        for (const Expr& element : certainIn(*arm)) {
          if (element->op != Op::Element || sure.contains(element) || !hasFixedPlace(element) ||
              assigned_.contains(element->name) || mentionsOf(element, *arm) < 2)
            continue;
          loads.push_back(declare(newLocal(element), element));
          *arm = redirected(*arm, element, loads.back().target);
        }
        append(loads, withLoadsMerged(*arm, sure));
        *arm = std::move(loads);
      }
    }
    return code;
  }

  Block withStoresMerged(Block code, const std::string& lane) {
    std::map<Expr, int, ir::ExprLess> stores;
    visitStatements(code, [&](const Stmt& stmt) {
      if (stmt.target && stmt.target->op == Op::Element) ++stores[stmt.target];
    });
    const NameSet takenInTurn = arraysSharedByLanes(code, lane);
    for (const auto& [target, count] : stores) {
      const Expr& element = target;
      const bool isRead = mentionsOf(element, code) > count;
      const auto isFold = [&](const Stmt& stmt) { return stmt.fold && same(stmt.target, element); };
      if (count < 2 || !hasFixedPlace(element) || !mentions(element, lane) ||
          takenInTurn.contains(element->name) || !alwaysAssigns(code, element) ||
          (isRead && !certainIn(withoutTargets(code)).contains(element)) ||
          hasStatement(code, isFold) ||
          anyOf(code, [&](const Expr& other) { return mayCoincide(element, other); }))
        continue;
      const Expr local = newLocal(element);
      code = redirected(code, element, local);
      code.insert(code.begin(), declare(local, isRead ? element : ir::number(0, element->type)));
      code.push_back(assign(element, local));
    }
    return code;
  }

 private:
  static int mentionsOf(const Expr& element, const Block& code) {
    int count = 0;
    visitExpressions(code, [&](const Expr& node) { count += same(node, element) ? 1 : 0; });
    return count;
  }

  /// Whether its subscripts are the same all through the code.
  bool hasFixedPlace(const Expr& element) const {
    const auto moves = [&](const Expr& node) {
      return readsData(node) || (node->op == Op::Variable && assigned_.contains(node->name));
    };
    return std::ranges::none_of(element->operands,
                                [&](const Expr& at) { return anyOf(at, moves); });
  }

  Expr newLocal(const Expr& element) {
    return ir::variable("once#" + std::to_string(locals_++), element->type);
  }

  NameSet assigned_;  ///< Variables and arrays.
  int locals_ = 0;
};

}  // namespace

Block withFewerMaskedAccesses(const Block& code, const std::string& lane) {
  AccessMerger merger(code);
  return merger.withStoresMerged(merger.withLoadsMerged(code, certainIn(code)), lane);
}

}  // namespace tunectl::codegen
