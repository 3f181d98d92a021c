#include <algorithm>

#include "compiler/codegen/loops/loop_hints.h"
#include "compiler/codegen/loops/steady.h"
#include "compiler/codegen/loops/tile_code.h"
#include "compiler/codegen/storage/buffers.h"
#include "compiler/codegen/vectors/rounding.h"
#include "compiler/codegen/vectors/vectorize.h"
#include "compiler/ir/folds.h"

namespace tunectl::codegen {
namespace {

struct Reference {
  const Descent* descent;
  Expr element;
  bool isWrite;
  bool straight;
};

/// The element with the counters of its tile, and all constants, left out; null if a floor hides
/// one.
Expr familyOf(const Reference& reference) {
  std::vector<Expr> subscripts;
  for (const Expr& subscript : reference.element->operands) {
    Linear linear = linearize(subscript);
    linear.constant = 0;
    for (const Nest* loop : reference.descent->loops) {
      if (linear.hides(loop->counter)) return nullptr;
      linear.terms.erase(ir::variable(loop->counter));
    }
    subscripts.push_back(linear.toExpr());
  }
  return ir::element("", Scalar::Index, subscripts);
}

/// { counters around the loop -> elements that one run of its steady state touches }
isl::map touchedBy(const Reference& reference, const isl::set& steady) {
  const Piece& piece = *reference.descent->piece;
  const int depth = poly::dimensions(steady);
  const isl::set points =
      piece.points().intersect(poly::addDimensions(steady, piece.depth() - depth));
  const isl::set all =
      poly::flatten(model::AffineReader(piece.counters()).relation(reference.element, points));
  return poly::splitAfter(poly::projectOut(all, depth - 1, piece.depth() - depth + 1), depth - 1);
}

/// The arrays of which subscripts that look different are different, at least from what is written.
NameSet unaliasedArrays(const Steady& steady, const Members& members, const std::string& counter,
                        const isl::set& known) {
  std::map<std::string, std::vector<Reference>> references;
  for (const Descent& descent : steady.members) {
    const Member& member = members.at(descent.piece);
    ExprSet written;
    ExprSet all;
    visitStatements(member.code, [&](const Stmt& stmt) {
      if (stmt.target) written.insert(stmt.target);
    });
    visitExpressions(member.code, [&](const Expr& node) {
      if (node->op == Op::Element && all.insert(node).second) {
        references[node->name].push_back({&descent, node, written.contains(node), member.straight});
      }
    });
  }
  const isl::set where = known.intersect(steady.where);
  const auto mayAlias = [&](const Reference& write, const Reference& other) {
    const Expr family = familyOf(write);
    if (!write.straight || !other.straight || !family) return true;
    const auto hidesCounter = [&](const Expr& index) { return linearize(index).hides(counter); };
    if (std::ranges::any_of(write.element->operands, hidesCounter)) return true;
    const Expr otherFamily = familyOf(other);
    if (otherFamily && same(family, otherFamily)) return false;
    return !touchedBy(write, where).is_disjoint(touchedBy(other, where));
  };
  NameSet unaliased;
  for (const auto& [array, all] : references) {
    const auto aliases = [&, &others = all](const Reference& write) {
      return write.isWrite && std::ranges::any_of(others, [&](const Reference& other) {
               return mayAlias(write, other);
             });
    };
    if (std::ranges::none_of(all, aliases)) unaliased.insert(array);
  }
  return unaliased;
}

/// Copies between the scratch tile and the real points of the written array.
Block transfer(const Descent& descent, const Padding& padding, const Stmt& copy,
               const Expr& scratch, const isl::set& known, const Storage& storage,
               const EdgeGenerator& edge) {
  const Names& counters = descent.piece->counters();
  const int depth = poly::dimensions(known);
  isl::set real =
      padding.real.intersect(poly::addDimensions(known, descent.piece->depth() - depth));
  std::vector<Nest> loops;
  for (const Nest* loop : padding.loops)
    loops.push_back({loop->counter, loop->role, loop->count, loop->width});
  for (int i = descent.piece->depth(); i-- > depth;) {
    if (!contains(loops, counters[i], &Nest::counter)) real = poly::projectOut(real, i, 1);
  }
  const Names outer(counters.begin(), counters.begin() + depth);
  const Nest root{.children = {nestOver(outer, loops, real, {copy})}};
  const Members members = {{piecesIn(root)[0].piece, memberOf(descent, {copy})}};
  Registers registers(storage, {});
  emitTile(copiesIn(root, members), registers);
  // Clang would keep the tile in registers for its edges too, and then spill in the steady loop.
  Block atEdge = {
      ir::invocation("TUNECTL_IN_MEMORY", {ir::variable(scratch->name, scratch->type)})};
  append(atEdge, edge(root, known));
  return {ifThen(model::toCondition(padding.whole.gist(known), counters), registers.finish(),
                 std::move(atEdge))};
}

/// What runs before and after a loop whose register tile folds into partial results.
struct Partials {
  Block start;
  Block finish;
};

/// Whether nothing else in the loop names an element like the fold's target.
bool ownsTarget(const Stmt& fold, const Descent& owner, const Steady& steady) {
  const Expr family = familyOf({&owner, fold.target});
  if (!family) return false;
  for (const Descent& descent : steady.members) {
    for (const Stmt& stmt : descent.piece->code) {
      const auto isAlike = [&](const Expr& node) {
        if (node->op != Op::Element || node->name != fold.target->name) return false;
        const Expr other = familyOf({&descent, node});
        return !(&stmt == &fold && same(node, fold.target)) && (!other || same(other, family));
      };
      if (anyOf(Block{stmt}, isAlike)) return false;
    }
  }
  return true;
}

/// Gives each point of a register tile its own accumulator, where several share a fold's target.
Partials splitFolds(const Steady& steady, const std::string& counter, const isl::set& known,
                    Members& members, Storage& storage) {
  Members sequential = members;
  for (auto& [piece, member] : sequential) member.straight = isStraight(member.code);
  Partials partials;
  std::optional<NameSet> unaliased;
  for (const Descent& descent : steady.members) {
    Block code = descent.piece->code;
    for (size_t i = 0; i < code.size(); ++i) {
      const Stmt& fold = descent.piece->code[i];
      const auto shares = [&](const Nest* loop) { return foldsLanes(fold, loop->counter); };
      if (std::ranges::none_of(descent.loops, shares) || mentions(fold.target, counter) ||
          !ownsTarget(fold, descent, steady)) {
        continue;
      }
      if (!unaliased) unaliased = unaliasedArrays(steady, sequential, counter, known);
      if (!unaliased->contains(fold.target->name)) continue;
      const Expr partial = scratchTile(descent.loops, fold.target->type, storage);
      auto [start, update, finish] = ir::partialOf(fold, descent.piece->code, partial);
      code[i] = std::move(update);
      for (auto point = descent.loops.rbegin(); point != descent.loops.rend(); ++point) {
        const auto [lowest, highest] = members.at(descent.piece).spans.at((*point)->counter);
        for (Stmt* stmt : {&start, &finish}) {
          *stmt =
              forLoop(ir::variable((*point)->counter), integer(lowest), integer(highest), {*stmt});
        }
      }
      partials.start.push_back(start);
      partials.finish.push_back(finish);
    }
    members.at(descent.piece) = memberOf(descent, code);
  }
  return partials;
}

using Runner = std::function<Block(const Members&, const Expr& first, const Expr& last)>;

/// At least zero where a condition `a < b` holds in a whole register tile; nothing if it has
/// another form, or hides a counter.
std::optional<Linear> slackOf(const Expr& condition, const Member& member,
                              const std::string& counter) {
  if (condition->op != Op::Less) return std::nullopt;
  Linear slack = linearize(plus(minus(condition->operands[1], condition->operands[0]), -1));
  for (const auto& [point, span] : member.spans) {
    if (slack.hides(point)) return std::nullopt;
    const int64_t factor = slack.coefficient(point);
    slack.terms.erase(ir::variable(point));
    slack.constant += factor * (factor > 0 ? span.first : span.second);
  }
  return slack.hides(counter) ? std::nullopt : std::optional(slack);
}

/// Each once, in the order of evaluation.
std::vector<Expr> usualConditionsIn(const Block& code) {
  std::vector<Expr> conditions;
  ExprSet seen;
  visitExpressions(code, [&](const Expr& node) {
    if (isUsualChoice(node) && seen.insert(node->operands[0]).second)
      conditions.push_back(node->operands[0]);
  });
  return conditions;
}

Members withArm(Members members, int arm) {
  const auto choose = [&](const Expr& node) {
    return isUsualChoice(node) ? node->operands[arm] : node;
  };
  for (auto& [piece, member] : members) member.code = rewrite(member.code, choose);
  return members;
}

/// Keeps the choice between two roundings out of the loop, where all choices go the usual way in
/// some leading iterations: those run apart from the ones that are left over.
Block byRounding(const std::string& counter, const Members& members, const Expr& first,
                 const Expr& last, const Runner& run) {
  ExprSet conditions;
  bool variesInTile = false;
  Expr hasUsual = integer(1);
  Expr lastUsual = last;
  for (const auto& [piece, member] : members) {
    for (const Expr& condition : usualConditionsIn(member.code)) {
      conditions.insert(condition);
      std::optional<Linear> slack = slackOf(condition, member, counter);
      const int64_t slope = slack ? slack->coefficient(counter) : 0;
      if (!slack || slope > 0) return run(members, first, last);
      const Linear gap = linearize(minus(condition->operands[1], condition->operands[0]));
      for (const auto& [point, span] : member.spans) variesInTile |= gap.coefficient(point) != 0;
      slack->terms.erase(ir::variable(counter));
      if (slope < 0) lastUsual = minOf(lastUsual, floorDivide(slack->toExpr(), -slope));
      if (slope == 0) hasUsual = logicalAnd(hasUsual, atLeast(slack->toExpr(), integer(0)));
    }
  }
  if (conditions.empty()) return run(members, first, last);

  const Expr none = minus(first, integer(1));
  const Expr end = ir::variable("usual#" + counter);
  const Expr next = plus(end, 1);
  Block after = {declare(ir::variable(counter), next)};
  append(after,
         run(conditions.size() == 1 && !variesInTile ? withArm(members, 2) : members, next, last));
  return {declare(end, ir::select(hasUsual, maxOf(lastUsual, none), none)),
          ifThen(atMost(first, end), run(withArm(members, 1), first, end)),
          ifThen(lessThan(end, last), std::move(after))};
}

}  // namespace

Block steadyLoop(const Nest& loop, const Steady& steady, const isl::set& known, const Expr& first,
                 const Expr& last, Storage& storage, const EdgeGenerator& edge) {
  Members members = membersOf(steady.members);
  Partials partials;
  if (!steady.padding) partials = splitFolds(steady, loop.counter, known, members, storage);
  const NameSet unaliased = unaliasedArrays(steady, members, loop.counter, known);
  const auto run = [&](const NameSet& arrays) {
    const auto inPart = [&](const Members& version, const Expr& from, const Expr& to) {
      const std::vector<TileCopy> copies = copiesIn(loop, version);
      const auto body = [&](Registers& registers) { emitTile(copies, registers); };
      Block code = Registers::loop(storage, arrays, loop.counter, from, to, body);
      followHints(steady, storage, code);
      return code;
    };
    return byRounding(loop.counter, members, first, last, inPart);
  };
  if (steady.padding) storage.computesOnPadding = true;
  if (!steady.padding || steady.members[0].piece->heldFrom) {
    append(partials.start, run(unaliased));
    append(partials.start, std::move(partials.finish));
    return partials.start;
  }

  const Descent& descent = steady.members[0];
  const Expr target = descent.piece->code[0].target;
  const Expr scratch = scratchTile(steady.padding->loops, target->type, storage);
  Block& code = members.at(descent.piece).code;
  code = redirected(code, target, scratch);

  const isl::set here = known.intersect(poly::simpleHull(steady.where));
  NameSet arrays = unaliased;
  arrays.insert(scratch->name);
  Block result =
      transfer(descent, *steady.padding, assign(scratch, target), scratch, here, storage, edge);
  append(result, run(arrays));
  append(result,
         transfer(descent, *steady.padding, assign(target, scratch), scratch, here, storage, edge));
  return result;
}

}  // namespace tunectl::codegen
