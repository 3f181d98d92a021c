#include "compiler/codegen/loops/steady_loop.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/codegen/loops/leftovers.h"
#include "compiler/codegen/loops/prefetches.h"
#include "compiler/codegen/storage/buffers.h"
#include "compiler/codegen/storage/copies.h"
#include "compiler/codegen/vectors/vectorize.h"
#include "compiler/ir/folds.h"
#include "compiler/ir/linear.h"
#include "compiler/model/affine.h"

namespace tunectl::codegen {
namespace {

using ir::Expr;
using ir::Op;
using Values = std::map<std::string, Expr>;

/// The code of the pieces that run, and the values that each gives the counters of its tile.
struct Member {
  ir::Block code;
  Spans spans;
  bool straight;
};
using Members = std::map<const Piece*, Member>;

Member memberOf(const Descent& descent, ir::Block code) {
  Member member{std::move(code), {}, false};
  int position = descent.piece->depth() - static_cast<int>(descent.loops.size());
  for (const Nest* loop : descent.loops) {
    member.spans[loop->counter] = spanOf(*descent.piece, *loop, position++);
  }
  const bool inLanes = !descent.loops.empty() && descent.loops.back()->role == Role::Lane;
  member.straight = isStraight(member.code) &&
                    (!inLanes || suitsLanes(member.code, descent.loops.back()->counter));
  return member;
}

void emitPiece(const Member& member, const Nest* lanes, const Values& values,
               Registers& registers) {
  for (const auto& [counter, value] : values) {
    const auto [lowest, highest] = member.spans.at(counter);
    if (value->value < lowest || value->value > highest) return;
  }
  const ir::Block code = ir::mapExpressions(
      member.code, [&](const Expr& expr) { return ir::simplify(ir::substitute(expr, values)); });
  if (!member.straight) {
    registers.emitOpaque(lanes == nullptr
                             ? ir::scope(code)
                             : ir::forLoop(ir::variable(lanes->counter), ir::integer(0),
                                           ir::integer(lanes->count - 1), code));
  } else if (lanes == nullptr) {
    emitLanes(code, "", ir::integer(0), 1, registers);
  } else {
    for (int first = 0; first < lanes->count; first += lanes->width) {
      emitLanes(code, lanes->counter, ir::integer(first), lanes->width, registers);
    }
  }
}

void emitTile(const Nest& parent, const Members& members, Values& values, Registers& registers) {
  for (const Nest& nest : parent.children) {
    if (nest.role == Role::Jam) {
      for (int copy = 0; copy < nest.count; ++copy) {
        values[nest.counter] = ir::integer(copy);
        emitTile(nest, members, values, registers);
      }
      values.erase(nest.counter);
      continue;
    }
    const bool inLanes = nest.role == Role::Lane;
    const auto member = members.find((inLanes ? nest.children[0] : nest).piece.get());
    if (member != members.end())
      emitPiece(member->second, inLanes ? &nest : nullptr, values, registers);
  }
}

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
    ir::Linear linear = ir::linearize(subscript);
    linear.constant = 0;
    for (const Nest* loop : reference.descent->loops) {
      if (linear.hides(loop->counter)) return nullptr;
      linear.terms.erase(ir::variable(loop->counter));
    }
    subscripts.push_back(linear.toExpr());
  }
  return ir::element("", ir::Scalar::Index, subscripts);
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
std::set<std::string> unaliasedArrays(const Steady& steady, const Members& members,
                                      const std::string& counter, const isl::set& known) {
  std::map<std::string, std::vector<Reference>> references;
  for (const Descent& descent : steady.members) {
    const Member& member = members.at(descent.piece);
    std::set<Expr, ir::ExprLess> written;
    std::set<Expr, ir::ExprLess> all;
    ir::visitStatements(member.code, [&](const ir::Stmt& stmt) {
      if (stmt.target) written.insert(stmt.target);
    });
    ir::visitExpressions(member.code, [&](const Expr& node) {
      if (node->op == Op::Element && all.insert(node).second) {
        references[node->name].push_back({&descent, node, written.contains(node), member.straight});
      }
    });
  }
  const isl::set where = known.intersect(steady.where);
  const auto mayAlias = [&](const Reference& write, const Reference& other) {
    const Expr family = familyOf(write);
    if (!write.straight || !other.straight || !family) return true;
    const auto hidesCounter = [&](const Expr& index) {
      return ir::linearize(index).hides(counter);
    };
    if (std::ranges::any_of(write.element->operands, hidesCounter)) return true;
    const Expr otherFamily = familyOf(other);
    if (otherFamily && ir::same(family, otherFamily)) return false;
    return !touchedBy(write, where).is_disjoint(touchedBy(other, where));
  };
  std::set<std::string> unaliased;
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
ir::Block transfer(const Descent& descent, const Padding& padding, const ir::Stmt& copy,
                   const isl::set& known, const Storage& storage, const EdgeGenerator& edge) {
  const Names& counters = descent.piece->counters();
  const int depth = poly::dimensions(known);
  isl::set real =
      padding.real.intersect(poly::addDimensions(known, descent.piece->depth() - depth));
  std::vector<Nest> loops;
  for (const Nest* loop : padding.loops)
    loops.push_back({loop->counter, loop->role, loop->count, loop->width});
  for (int i = descent.piece->depth(); i-- > depth;) {
    if (std::ranges::count(loops, counters[i], &Nest::counter) == 0)
      real = poly::projectOut(real, i, 1);
  }
  const Names outer(counters.begin(), counters.begin() + depth);
  const Nest root{.children = {nestOver(outer, loops, real, {copy})}};
  const Members members = {{piecesIn(root)[0].piece, memberOf(descent, {copy})}};
  Registers registers(storage, {});
  Values values;
  emitTile(root, members, values, registers);
  return {ir::ifThen(model::toCondition(padding.whole.gist(known), counters), registers.finish(),
                     edge(root, known))};
}

/// What runs before and after a loop whose register tile folds into partial results.
struct Partials {
  ir::Block start;
  ir::Block finish;
};

/// Whether nothing else in the loop names an element like the fold's target.
bool ownsTarget(const ir::Stmt& fold, const Descent& owner, const Steady& steady) {
  const Expr family = familyOf({&owner, fold.target});
  bool owns = family != nullptr;
  for (const Descent& descent : steady.members) {
    for (const ir::Stmt& stmt : descent.piece->code) {
      ir::visitExpressions({stmt}, [&](const Expr& node) {
        if (!owns || node->op != Op::Element || node->name != fold.target->name) return;
        const Expr other = familyOf({&descent, node});
        const bool isOwn = &stmt == &fold && ir::same(node, fold.target);
        owns = isOwn || (other && !ir::same(other, family));
      });
    }
  }
  return owns;
}

/// Gives each point of a register tile its own accumulator, where several share a fold's target.
Partials splitFolds(const Steady& steady, const std::string& counter, const isl::set& known,
                    Members& members, Storage& storage) {
  Members sequential = members;
  for (auto& [piece, member] : sequential) member.straight = isStraight(member.code);
  Partials partials;
  std::optional<std::set<std::string>> unaliased;
  for (const Descent& descent : steady.members) {
    ir::Block code = descent.piece->code;
    for (size_t i = 0; i < code.size(); ++i) {
      const ir::Stmt& fold = descent.piece->code[i];
      const auto shares = [&](const Nest* loop) { return foldsLanes(fold, loop->counter); };
      if (std::ranges::none_of(descent.loops, shares) || ir::mentions(fold.target, counter) ||
          !ownsTarget(fold, descent, steady)) {
        continue;
      }
      if (!unaliased) unaliased = unaliasedArrays(steady, sequential, counter, known);
      if (!unaliased->contains(fold.target->name)) continue;
      const Expr partial = scratchTile(descent.loops, fold.target->type, storage);
      code[i] = redirected({fold}, fold.target, partial)[0];
      ir::Stmt start = ir::assign(partial, ir::startOfPartial(*fold.fold, fold.target));
      ir::Stmt finish = ir::assign(fold.target, ir::folded(*fold.fold, fold.target, partial));
      for (auto point = descent.loops.rbegin(); point != descent.loops.rend(); ++point) {
        const auto [lowest, highest] = members.at(descent.piece).spans.at((*point)->counter);
        for (ir::Stmt* stmt : {&start, &finish}) {
          *stmt = ir::forLoop(ir::variable((*point)->counter), ir::integer(lowest),
                              ir::integer(highest), {*stmt});
        }
      }
      partials.start.push_back(start);
      partials.finish.push_back(finish);
    }
    members.at(descent.piece) = memberOf(descent, code);
  }
  return partials;
}

void followHints(const Steady& steady, const Storage& storage, ir::Block& code) {
  model::Hints hints;
  for (const Descent& descent : steady.members) {
    hints.prefetch = std::max(hints.prefetch, descent.piece->hints.prefetch);
    hints.unroll = std::max(hints.unroll, descent.piece->hints.unroll);
  }
  const auto loop = std::ranges::find(code, ir::Stmt::Kind::For, &ir::Stmt::kind);
  if (hints.prefetch > 0) addPrefetches(*loop, hints.prefetch, storage);
  if (hints.unroll > 0)
    code.insert(loop, ir::textLine(fmt::format("TUNECTL_UNROLL({})", hints.unroll)));
}

using Runner = std::function<ir::Block(const Members&, const Expr& first, const Expr& last)>;

/// Runs the loop in two parts, where its last iterations round otherwise than the others.
ir::Block byRounding(const std::string& counter, const Members& members, const Expr& first,
                     const Expr& last, const Runner& run) {
  Leftovers leftovers(counter, last);
  for (const auto& [piece, member] : members) leftovers.add(member.code, member.spans);
  if (!leftovers.canSplit()) return run(members, first, last);
  Members usual = members;
  Members rest = members;
  for (auto& [piece, member] : usual) member.code = leftovers.inUsual(member.code);
  for (auto& [piece, member] : rest) member.code = leftovers.inRest(member.code);

  const Expr end = ir::variable("usual#" + counter);
  const Expr next = ir::binary(Op::Add, end, ir::integer(1));
  ir::Block after = {ir::declare(ir::variable(counter), next)};
  ir::append(after, run(rest, next, last));
  return {ir::declare(end, leftovers.lastUsual(first)),
          ir::ifThen(ir::binary(Op::LessEqual, first, end), run(usual, first, end)),
          ir::ifThen(ir::binary(Op::Less, end, last), std::move(after))};
}

}  // namespace

ir::Block steadyLoop(const Nest& loop, const Steady& steady, const isl::set& known,
                     const Expr& first, const Expr& last, Storage& storage,
                     const EdgeGenerator& edge) {
  Members members;
  for (const Descent& descent : steady.members) {
    members.emplace(descent.piece, memberOf(descent, descent.piece->code));
  }
  Partials partials;
  if (!steady.padding) partials = splitFolds(steady, loop.counter, known, members, storage);
  const std::set<std::string> unaliased = unaliasedArrays(steady, members, loop.counter, known);
  const auto run = [&](const std::set<std::string>& arrays) {
    return byRounding(loop.counter, members, first, last,
                      [&](const Members& version, const Expr& from, const Expr& to) {
                        ir::Block code = Registers::loop(
                            storage, arrays, loop.counter, from, to, [&](Registers& registers) {
                              Values values;
                              emitTile(loop, version, values, registers);
                            });
                        followHints(steady, storage, code);
                        return code;
                      });
  };
  if (steady.padding) storage.computesOnPadding = true;
  if (!steady.padding || steady.members[0].piece->heldFrom) {
    ir::append(partials.start, run(unaliased));
    ir::append(partials.start, std::move(partials.finish));
    return partials.start;
  }

  const Descent& descent = steady.members[0];
  const Expr target = descent.piece->code[0].target;
  const Expr scratch = scratchTile(steady.padding->loops, target->type, storage);
  ir::Block& code = members.at(descent.piece).code;
  code = redirected(code, target, scratch);

  const isl::set here = known.intersect(poly::simpleHull(steady.where));
  std::set<std::string> arrays = unaliased;
  arrays.insert(scratch->name);
  ir::Block result =
      transfer(descent, *steady.padding, ir::assign(scratch, target), here, storage, edge);
  ir::append(result, run(arrays));
  ir::append(result,
             transfer(descent, *steady.padding, ir::assign(target, scratch), here, storage, edge));
  return result;
}

}  // namespace tunectl::codegen
