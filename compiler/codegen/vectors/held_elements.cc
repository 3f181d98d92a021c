#include "compiler/codegen/vectors/held_elements.h"

#include "compiler/codegen/vectors/lanes.h"
#include "compiler/codegen/vectors/selects.h"

namespace tunectl::codegen {
namespace {

using Kind = Stmt::Kind;

/// What runs whenever the loop is entered.
Block startOf(const Stmt& loop) {
  const auto isJump = [](const Stmt& stmt) {
    return stmt.kind == Kind::Break || stmt.kind == Kind::Continue;
  };
  Block start = {ifThen(loop.value, {})};
  for (const Stmt& stmt : loop.body) {
    if (ir::hasStatement({stmt}, isJump)) {
      if (stmt.value) start.push_back(ifThen(stmt.value, {}));
      break;
    }
    start.push_back(stmt);
  }
  return start;
}

Stmt holdingElements(const Stmt& loop, int& locals) {
  const Block start = startOf(loop);
  Block before;
  Block inside = {loop};
  Block after;
  for (const Expr& element : certainIn(start)) {
    if (element->op != Op::Element || anyOf(element, readsData)) continue;
    const auto isWritten = [&](const Stmt& stmt) {
      return stmt.target && same(stmt.target, element);
    };
    const auto clashes = [&](const Stmt& stmt) {
      return stmt.target && (mayCoincide(stmt.target, element) || (stmt.fold && isWritten(stmt)));
    };
    const bool changes = ir::hasStatement({loop}, isWritten);
    const auto mayBeIt = [&](const Expr& other) { return mayCoincide(other, element); };
    if (ir::hasStatement({loop}, clashes) ||
        (changes && (!alwaysAssigns(start, element) || anyOf(Block{loop}, mayBeIt))))
      continue;
    const Expr local = ir::variable("kept#" + std::to_string(locals++), element->type);
    before.push_back(declare(local, element));
    inside = redirected(inside, element, local);
    if (changes) after.push_back(assign(element, local));
  }
  if (before.empty()) return loop;
  extend(before, inside);
  extend(before, after);
  return ifThen(loop.value, std::move(before));
}

Block holdingElements(Block code, int& locals) {
  for (Stmt& stmt : code) {
    if (stmt.kind == Kind::While) {
      stmt = holdingElements(stmt, locals);
      Stmt& loop =
          stmt.kind == Kind::While ? stmt : *std::ranges::find(stmt.body, Kind::While, &Stmt::kind);
      loop.body = holdingElements(loop.body, locals);
    } else {
      stmt.body = holdingElements(stmt.body, locals);
      stmt.otherwise = holdingElements(stmt.otherwise, locals);
    }
  }
  return code;
}

}  // namespace

Block withElementsHeld(const Block& code) {
  int locals = 0;
  return holdingElements(code, locals);
}

}  // namespace tunectl::codegen
