// Needs a loop that folds terms into one element, where their order cannot show or floating point
// is relaxed. All folds into that array may then run in any order.

#include "compiler/ir/folds.h"
#include "search/rules/rules.h"

namespace tunectl::search {

void reassociateFolds(Draft& draft) {
  std::map<std::string, NameSet> folders;
  NameSet accumulated;
  for (const int index : draft.statementsIn(kRoot)) {
    const Statement& statement = draft.statement(index);
    visitStatements(statement.code, [&](const ir::Stmt& stmt) {
      const auto fold = ir::asFold(stmt);
      if (!fold || !(draft.scop().relaxed || keepsBitsInAnyOrder(stmt, statement.code))) return;
      folders[fold->target->name].insert(statement.name);
      for (const std::string& iterator : statement.iterators) {
        if (!mentions(fold->target, iterator)) accumulated.insert(fold->target->name);
      }
    });
  }
  NameSet names;
  for (const std::string& array : accumulated) names.merge(folders[array]);
  if (!names.empty()) draft.offer({transform::Reassociate{{names.begin(), names.end()}}});
}

}  // namespace tunectl::search
