#include "compiler/codegen/vectors/vectorize.h"

#include <algorithm>

#include "compiler/codegen/vectors/bits.h"
#include "compiler/codegen/vectors/calls.h"
#include "compiler/codegen/vectors/masked_code.h"
#include "compiler/codegen/vectors/masks.h"
#include "compiler/codegen/vectors/paths.h"

namespace tunectl::codegen {
namespace {

/// Those of which all accesses lie at constant distances, and none is made in turn.
NameSet arraysAtFixedOffsets(const Block& paths, const std::string& lane) {
  std::map<std::string, Expr> first;
  NameSet arrays;
  const auto hidesLane = [&](const Expr& index) { return linearize(index).hides(lane); };
  visitStatements(paths, [&](const Stmt& stmt) {
    ir::visitExpressions({stmt}, [&](const Expr& node) {
      if (node->op != Op::Element) return;
      if (first.emplace(node->name, node).second) arrays.insert(node->name);
      if (stmt.kind == Stmt::Kind::Scope || anyOf(node, readsData) ||
          std::ranges::any_of(node->operands, hidesLane) ||
          !offsetBetween(first.at(node->name), node))
        arrays.erase(node->name);
    });
  });
  return arrays;
}

Block alongPaths(const Block& code, const Expr& apart, Vectorizer lanes);

/// What lanes do that part at the branch.
Block afterParting(const Stmt& branch, const Expr& apart, const Vectorizer& lanes) {
  const std::optional<Stmt> filter = asFilter(branch, lanes.lane());
  if (!filter) return {assign(apart, ir::number(1, apart->type))};
  Registers registers = lanes.registers();
  Vectorizer masked = lanes.continuedIn(registers);
  masked.loadUnmaskedOnly({});
  const bool isTaken = !filter->body.empty();
  masked.arm = std::make_shared<Vectorizer::Arm>(Vectorizer::Arm{
      .condition = masked.evaluate(filter->value), .isTaken = isTaken, .holdsAll = true});
  emitMasked(isTaken ? filter->body : filter->otherwise, {&masked, 1});
  return registers.finish();
}

Block alongBranch(const Stmt& branch, const Expr& apart, Vectorizer& lanes) {
  constexpr int kWidestTestBytes = 32;
  Expr test = lanes.evaluate(branch.value);
  const int bytes = std::clamp(kWidestTestBytes / lanes.width(), 1, lanes.bytesOfTest(test));
  if (test->lanes > 1) test = lanes.registers().bind(lanes.mask(test, bytes), "taken");
  Block code = lanes.registers().finish();
  const auto along = [&](const Block& arm) {
    Registers registers = lanes.registers();
    return alongPaths(arm, apart, lanes.continuedIn(registers));
  };
  const auto inNoLane = [](const Expr& bits) { return unary(Op::Not, anyIn(bits)); };
  const Block otherwise = along(branch.otherwise);
  Stmt choice = ifThen(test, along(branch.body), otherwise);
  if (test->lanes > 1) {
    // A way that does nothing is mostly the usual one.
    const Block parted = afterParting(branch, apart, lanes);
    const Expr inAll = inNoLane(unary(Op::Complement, test));
    choice = otherwise.empty()
                 ? ifThen(anyIn(test), {ifThen(inAll, choice.body, parted)})
                 : ifThen(inAll, choice.body, {ifThen(inNoLane(test), otherwise, parted)});
  }
  code.push_back(std::move(choice));
  return code;
}

/// Emits the code up to its branch, if it has one, and returns that.
const Stmt* emitUpToBranch(std::span<const Stmt> code, Vectorizer& lanes) {
  for (;;) {
    const auto other = std::ranges::find(code, nullptr, &Stmt::target);
    lanes.emit({code.begin(), other});
    if (other == code.end()) return nullptr;
    if (other->kind == Stmt::Kind::If) return &*other;
    lanes.emitInTurn(other->body);
    code = {other + 1, code.end()};
  }
}

/// For the result of `pathsOf`. Lanes that part and must start again set `apart`.
Block alongPaths(const Block& code, const Expr& apart, Vectorizer lanes) {
  Registers trial = lanes.registers();
  Vectorizer rehearsal = lanes.continuedIn(trial);
  emitUpToBranch(code, rehearsal);
  lanes.registers().transposeAs(trial);
  const Stmt* branch = emitUpToBranch(code, lanes);
  return branch != nullptr ? alongBranch(*branch, apart, lanes) : lanes.registers().finish();
}

Block underMasks(const Block& code, const Nest& lanes, int first, int count,
                 const Storage& storage) {
  ExprSet certain = certainIn(code);
  std::erase_if(certain,
                [](const Expr& node) { return node->op != Op::Element || anyOf(node, readsData); });
  Registers registers(storage, {});
  std::vector<Vectorizer> vectors;
  for (int lane = first; lane < first + count; lane += lanes.width)
    vectors.emplace_back(lanes.counter, integer(lane), lanes.width, registers)
        .loadUnmaskedOnly(certain);
  emitMasked(code, vectors);
  return registers.finish();
}

}  // namespace

bool foldsLanes(const Stmt& stmt, const std::string& lane) {
  return stmt.fold && !arraysSharedByLanes({stmt}, lane).empty();
}

bool suitsLanes(const Block& code, const std::string& lane) {
  const NameSet shared = arraysSharedByLanes(code, lane);
  const auto isShared = [&](const Expr& node) {
    return node->op == Op::Element && shared.contains(node->name);
  };
  return hasVectorTypes(code) && std::ranges::none_of(code, [&](const Stmt& stmt) {
           return (stmt.value && anyOf(stmt.value, isShared)) ||
                  (isShared(stmt.target) && mentions(stmt.target, lane));
         });
}

bool isContiguous(const Block& code, const std::string& lane, const Storage& storage) {
  return !anyOf(code, [&](const Expr& node) {
    return node->op == Op::Element && mentions(node, lane) &&
           directionOf(inEachLane(node, lane, ir::variable(lane), 2), storage) == 0;
  });
}

void emitLanes(const Block& code, const std::string& lane, const Expr& first, int width,
               Registers& registers) {
  Vectorizer(lane, first, width, registers).emit(code);
}

std::optional<Block> inFirstLanes(const Block& code, const std::string& lane, int width,
                                  const Expr& count, const Storage& storage) {
  constexpr int kLeastBytes = 16;
  if (!storage.hasCheapMasks || width <= 2) return std::nullopt;
  int widest = 1;
  const bool isDear = anyOf(code, [&](const Expr& node) {
    if (node->op == Op::Call)
      return isChange(node) || (!isGuardedRead(node) && kindOf(*node) == CallKind::Library);
    if (node->op != Op::Element || !mentions(node, lane)) return false;
    const int bytes = sizeOf(node->type);
    widest = std::max(widest, bytes);
    return width * bytes < kLeastBytes || width * bytes > model::kWidestVectorBytes ||
           storage.spared.contains(node->name) ||
           directionOf(inEachLane(node, lane, ir::variable(lane), 2), storage) != 1;
  });
  if (isDear || !suitsMasks(code, lane)) return std::nullopt;
  Registers registers(storage, {});
  Vectorizer lanes(lane, ir::variable(lane), width, registers);
  const Scalar type = ir::integerOfSize(widest, false);
  const Expr places = compose(mapped(indices(width), [&](int i) { return integer(i, type); }));
  const Expr isFirst = lanes.truthOf(comparison(Op::Less, places, lanes.spread(cast(type, count))));
  lanes.arm =
      std::make_shared<Vectorizer::Arm>(Vectorizer::Arm{.condition = isFirst, .holdsAll = true});
  ExprSet shared;
  visitExpressions(code, [&](const Expr& node) {
    if (node->op == Op::Element && !mentions(node, lane)) shared.insert(node);
  });
  lanes.loadUnmaskedOnly(shared);
  emitMasked(code, {&lanes, 1});
  return registers.finish();
}

Block inDivergentLanes(const Block& code, const Nest& lanes, const Storage& storage) {
  const auto oneByOne = [&](int first, int count) {
    return forLoop(ir::variable(lanes.counter), integer(first), integer(first + count - 1), code);
  };
  const std::optional<Block> paths = pathsOf(code, lanes.counter);
  const bool hasMasks = suitsMasks(code, lanes.counter);
  if (!paths && !hasMasks) return {oneByOne(0, lanes.count)};
  if (hasLoop(code)) return underMasks(code, lanes, 0, lanes.count, storage);
  const auto whereApart = [&](int first) -> Block {
    if (!hasMasks) return {ir::textLine("TUNECTL_COMPACT"), oneByOne(first, lanes.width)};
    return underMasks(code, lanes, first, lanes.width, storage);
  };
  const NameSet unaliased = arraysAtFixedOffsets(paths.value_or(Block()), lanes.counter);
  const Expr apart = ir::variable("apart#", Scalar::Int);
  Block all;
  for (int first = 0; first < lanes.count; first += lanes.width) {
    if (!paths) {
      all.push_back(ir::scope(whereApart(first)));
      continue;
    }
    Registers registers(storage, unaliased);
    Block one = {declare(apart, nullptr)};
    extend(one, alongPaths(*paths, apart, {lanes.counter, integer(first), lanes.width, registers}));
    const auto setsApart = [&](const Stmt& stmt) {
      return stmt.kind == Stmt::Kind::Assign && same(stmt.target, apart);
    };
    if (hasStatement(one, setsApart)) one.push_back(ifThen(apart, whereApart(first)));
    all.push_back(ir::scope(std::move(one)));
  }
  return all;
}

}  // namespace tunectl::codegen
