#include "compiler/codegen/vectors/record_tests.h"

namespace tunectl::codegen {

std::vector<Expr> testsForRecord(const Block& code, const std::string& lane) {
  NameSet assigned;
  visitStatements(code, [&](const Stmt& stmt) {
    if (stmt.target) assigned.insert(stmt.target->name);
  });
  const auto isUnsafe = [&](const Expr& node) {
    const bool isNamed = node->op == Op::Element || node->op == Op::Variable;
    return (isNamed && assigned.contains(node->name)) || node->op == Op::Call || mayTrap(node) ||
           readsData(node) || branches(node);
  };
  const auto isPlain = [&](const Expr& side) {
    const bool isShared =
        side->op == Op::Element && !mentions(side, lane) && !anyOf(side, readsData);
    return isShared || !anyOf(side, isUnsafe);
  };

  std::map<std::string, Expr> locals;
  std::vector<Expr> tests;
  const auto addTest = [&](const Expr& test, bool changesIf) {
    if (!isComparison(test->op) || test->operands[0]->type == Scalar::Index ||
        !std::ranges::all_of(test->operands, isPlain))
      return false;
    const Expr changes = changesIf ? test : unary(Op::Not, test);
    if (std::ranges::none_of(tests, std::bind_front(ir::same, changes))) tests.push_back(changes);
    return true;
  };
  for (const Stmt& stmt : code) {
    if (!stmt.value || stmt.fold) return {};
    // Below, it becomes what it is where all the tests fail.
    Expr value = substitute(stmt.value, locals);
    if (stmt.kind == Stmt::Kind::If && stmt.otherwise.empty() && addTest(value, true)) continue;
    if (!stmt.target) return {};
    if (value->op == Op::Select) {
      const bool changesIf = !assigned.contains(value->operands[1]->name) ||
                             assigned.contains(value->operands[2]->name);
      if (!addTest(value->operands[0], changesIf)) return {};
      value = Expr(value->operands[changesIf ? 2 : 1]);
    }
    // Arithmetic that is skipped might have raised an exception.
    if (!value->operands.empty() && value->op != Op::Element) return {};
    if (stmt.kind == Stmt::Kind::Declare || locals.contains(stmt.target->name)) {
      locals[stmt.target->name] = value;
    } else if (stmt.target->op != Op::Element || !same(stmt.target, value)) {
      return {};
    }
  }
  return tests;
}

}  // namespace tunectl::codegen
