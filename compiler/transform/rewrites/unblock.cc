// for b { for i from 32b, 32 times { A(i) } }  ->  for i { A(i) }
// Unlike other rewrites it changes the order that later steps take for the original, so it puts
// that order to the legality check at once.

#include "compiler/model/legality.h"
#include "compiler/transform/rewrites/loop_parts.h"

namespace tunectl::transform {
namespace {

/// An iterator that counts from the start of each block, as `i` does in `a[32 * b + i]`.
struct Offset {
  int place;
  int64_t blockSize;
};

/// Its subscripts are the iterators of the loops in which it is private.
bool isPerIteration(const Array& array) { return array.origin == Array::Origin::Privatized; }

Offset offsetIn(const Scop& scop, const Statement& statement, int blocks) {
  for (const Access& access : statement.accesses) {
    if (isPerIteration(scop.array(access.array()))) continue;
    for (const Expr& subscript : access.element->operands) {
      const ir::Linear sum = linearize(simplify(subscript));
      const int64_t leap = sum.coefficient(statement.iterators[blocks]);
      for (int place = blocks + 1; leap != 0 && place < statement.depth(); ++place) {
        const int64_t step = sum.coefficient(statement.iterators[place]);
        if (step != 0 && leap % step == 0) return {place, leap / step};
      }
    }
  }
  return {blocks, 0};
}

/// The statement's new iterators, and the block's in its old place.
std::vector<isl::aff> countedThrough(int depth, int blocks, const Offset& offset) {
  std::vector<isl::aff> values = poly::variables(depth);
  values[offset.place] = values[offset.place].add(values[blocks].scale(offset.blockSize));
  return values;
}

/// Returns { old instance -> new instance }.
isl::map dropBlocks(const Scop& scop, Statement& statement, int blocks, const Offset& offset) {
  const int depth = statement.depth();
  const Expr block = ir::variable(statement.iterators[blocks]);
  std::vector<isl::aff> values = countedThrough(depth, blocks, offset);
  values.erase(values.begin() + blocks);
  const isl::map toNew = poly::mapping(depth, values).intersect_domain(statement.domain);
  if (!toNew.is_injective())
    refuse("the other loops of {} do not tell which block it is in", statement.name);

  const Expr point = ir::variable(statement.iterators[offset.place]);
  substituteIterators(statement, {{point->name, minus(point, times(block, offset.blockSize))}});
  statement.code = rewrite(statement.code, [&](const Expr& node) {
    if (node->op != Op::Element || !isPerIteration(scop.array(node->name))) return node;
    std::vector<Expr> subscripts = node->operands;
    std::erase_if(subscripts, [&](const Expr& one) { return same(one, block); });
    return restated(ir::element(node->name, node->type, subscripts), {{block->name, integer(0)}});
  });
  if (anyOf(statement.code, [&](const Expr& node) { return same(node, block); }))
    refuse("{} computes with the block's number, or with its place in the block", statement.name);

  statement.iterators.erase(statement.iterators.begin() + blocks);
  if (statement.lap && (mentions(statement.lap->before, block->name) ||
                        mentions(statement.lap->total, block->name))) {
    const isl::pw_aff number = toNew.reverse().lexmin_pw_multi_aff().at(blocks).coalesce();
    if (number.n_piece() != 1) refuse("how {} rounds depends on its block", statement.name);
    number.foreach_piece([&](const isl::set&, const isl::multi_aff& value) {
      substituteIterators(statement,
                          {{block->name, model::toExpr(value.at(0), statement.iterators)}});
    });
  }
  const isl::set points = toNew.range().coalesce();
  const isl::set plain = poly::withoutFloors(points).coalesce();
  statement.domain = plain.is_equal(points) ? plain : points;
  statement.accesses = accessesOf(statement);
  return toNew;
}

/// Each element that a private scalar has left must stand for just one that it had.
void requireSameElements(const Scop& before, const Scop& after, const std::string& array,
                         int blocks, const std::map<int, isl::map>& toNew) {
  const std::vector<Use> uses = usesOf(before, before.running(), array);
  const auto isInside = [&](const Use& use) { return toNew.contains(use.statement); };
  const auto isReshaped = [&](const Use& old) {
    return isInside(old) &&
           mentions(old.access.element, before.statements[old.statement].iterators[blocks]);
  };
  if (std::ranges::none_of(uses, isReshaped)) return;
  isl::union_map renaming = isl::union_map::empty(poly::context());
  for (const Use& old : filtered(uses, isInside)) {
    const isl::map users = old.access.relation.reverse().apply_range(toNew.at(old.statement));
    for (const Use& now : usesOf(after, {old.statement}, array))
      renaming = renaming.unite(users.apply_range(now.access.relation));
  }
  if (!std::ranges::all_of(uses, isInside) || !renaming.is_bijective())
    refuse("'{}' holds a value for each block", before.array(array).sourceName());
}

Schedule withoutLoop(Schedule root, int statement, int place) {
  const auto loops = loopsAround(root, statement);
  std::vector<Schedule>& siblings = (place == 0 ? root : *loops[place - 1]).children;
  const std::vector<Schedule> inside = loops[place]->children;
  const auto next = siblings.erase(siblings.begin() + (loops[place] - siblings.data()));
  siblings.insert(next, inside.begin(), inside.end());
  return root;
}

void apply(const Unblock& step, Plan& plan) {
  const LoopRef loop = findLoop(plan, step.loop);
  const int blocks = loop.depth() - 1;
  const std::vector<int> statements = statementsOf(loop.loop());
  Scop scop = *plan.scop;
  scop.original = withoutLoop(scop.original, loop.statement, blocks);
  Schedule order = scop.original;  // In the old iterators.
  std::map<int, isl::map> toNew;
  for (const int index : statements) {
    const Statement& old = plan.statement(index);
    if (old.depth() == loop.depth()) refuse("{} has no loop within a block", old.name);
    const Offset offset = offsetIn(scop, old, blocks);
    toNew[index] = dropBlocks(scop, scop.statements[index], blocks, offset);
    for (Schedule* around : loopsAround(order, index)) {
      isl::aff& value = around->rows.at(index).value;
      value = value.pullback(poly::tuple(old.depth(), countedThrough(old.depth(), blocks, offset)));
    }
  }
  for (const Array& array : filtered(scop.arrays, isPerIteration))
    requireSameElements(*plan.scop, scop, array.name, blocks, toNew);
  if (const auto violation = findViolation(*plan.scop, order, "doing without the blocks"))
    refuse("{}", violation->cause);
  dropIterator(scop.original, statements, scop, blocks);
  adopt(plan, std::move(scop));
}

}  // namespace

const Definition<Unblock> Unblock::kDefinition(Phase::Rewrite, "unblock(S0.ii)", apply,
                                               operand(&Unblock::loop));

}  // namespace tunectl::transform
