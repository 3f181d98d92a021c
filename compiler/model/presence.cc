#include "compiler/model/presence.h"

#include "compiler/ir/certainty.h"
#include "compiler/model/dependences.h"

namespace tunectl::model {

bool isAlwaysMade(const Statement& statement, const Access& access) {
  return access.isCertain || (access.isWrite ? alwaysAssigns(statement.code, access.element)
                                             : certainIn(statement.code).contains(access.element));
}

bool mayLeaveAlone(const Scop& scop, const Use& wanted) {
  const auto surelyStores = [&](const Use& use) {
    const Statement& statement = scop.statements[use.statement];
    const auto isBranch = [&](const Stmt& stmt) {
      return stmt.wasBranch && same(stmt.target, use.access.element);
    };
    return use.access.isWrite && isAlwaysMade(statement, use.access) &&
           !hasStatement(statement.code, isBranch);
  };
  if (!wanted.access.isWrite || surelyStores(wanted)) return false;
  if (!wanted.access.isRegular) return true;
  isl::set left = wanted.access.relation.range();
  for (const Use& use : usesOf(scop, scop.running(), wanted.access.array())) {
    if (use.access.isRegular && surelyStores(use))
      left = left.subtract(use.access.relation.range());
  }
  return !left.intersect_params(scop.sizes.params()).is_empty();
}

isl::set doubtfulElements(const Scop& scop, const Use& wanted) {
  const Access& access = wanted.access;
  isl::set doubtful = access.relation.range();
  if (scop.array(access.array()).isTemporary) return isl::set::empty(doubtful.space());
  for (const Use& use : usesOf(scop, scop.running(), access.array())) {
    const bool hasValue = access.isWrite || !use.access.isWrite ||
                          precedesInText(scop.original, use.statement, wanted.statement);
    if (use.access.isRegular && hasValue &&
        isAlwaysMade(scop.statements[use.statement], use.access))
      doubtful = doubtful.subtract(use.access.relation.range());
  }
  return doubtful.intersect_params(scop.sizes.params());
}

}  // namespace tunectl::model
