#include "search/nest/properties.h"

#include <algorithm>

#include "compiler/ir/linear.h"
#include "compiler/model/presence.h"

namespace tunectl::search {
namespace {

/// The strongly connected components of a graph, in an order that follows its edges and otherwise
/// the order of its nodes.
std::vector<std::vector<int>> orderedComponents(const std::vector<int>& nodes,
                                                std::vector<std::vector<bool>> reaches) {
  const size_t count = nodes.size();
  for (size_t via = 0; via < count; ++via) {
    for (size_t from = 0; from < count; ++from) {
      for (size_t to = 0; reaches[from][via] && to < count; ++to) {
        if (reaches[via][to]) reaches[from][to] = true;
      }
    }
  }
  std::vector<std::vector<int>> components;
  std::vector<size_t> left = indices<size_t>(count);
  while (!left.empty()) {
    const size_t ready = *std::ranges::find_if(left, [&](size_t node) {
      return std::ranges::none_of(
          left, [&](size_t other) { return reaches[other][node] && !reaches[node][other]; });
    });
    const auto isMember = [&](size_t node) { return node == ready || reaches[node][ready]; };
    components.push_back(
        mapped(filtered(left, isMember), [&](size_t node) { return nodes[node]; }));
    std::erase_if(left, isMember);
  }
  return components;
}

bool shareTemporary(const Scop& scop, int a, int b, size_t aboveRank) {
  return std::ranges::any_of(scop.statements[a].accesses, [&](const Access& access) {
    return access.element->operands.size() > aboveRank && scop.array(access.array()).isTemporary &&
           scop.statements[b].touches(access.array());
  });
}

}  // namespace

int depthOf(const Schedule& node) {
  int deepest = 0;
  for (const Schedule& child : node.children) deepest = std::max(deepest, depthOf(child));
  return deepest + (node.isRolled() ? 1 : 0);
}

bool isShort(const Draft& draft, const Loop& loop) {
  constexpr int64_t kLongest = 9;  // A flat 3 x 3 window.
  return draft.isInnermost(loop) && draft.extentOf(loop) <= kLongest &&
         draft.allows({transform::Unroll{draft.nameOf(loop)}});
}

bool hasShortLoops(const Draft& draft, const Loop& parent) {
  return std::ranges::any_of(draft.loopsBelow(parent),
                             [&](const Loop& loop) { return isShort(draft, loop); });
}

std::vector<Pairs> pairsInside(const Draft& draft, const Loop& loop) {
  const std::vector<int> statements = draft.statementsIn(loop);
  const auto outer = draft.outside(loop);
  std::vector<Pairs> all;
  for (const int source : statements) {
    for (const int sink : statements) {
      if (const auto pairs = pairsWithin(draft.scop(), outer, source, sink))
        all.push_back({source, sink, *pairs});
    }
  }
  return all;
}

size_t permutableDepth(const Draft& draft, const Chain& chain) {
  if (chain.size() == 1) return 1;
  const std::vector<Pairs> all = pairsInside(draft, chain[0]);
  const auto goesBack = [&](const Loop& loop) {
    return std::ranges::any_of(all, [&](const Pairs& pairs) {
      return !pairs.set.is_disjoint(model::isNegative(pairs.gapAlong(draft.node(loop))));
    });
  };
  return std::find_if(chain.begin() + 1, chain.end(), goesBack) - chain.begin();
}

size_t bandAtEnd(const Draft& draft, Chain chain) {
  while (!isBand(draft, chain)) chain.erase(chain.begin());
  return chain.size();
}

bool isFree(const Draft& draft, const Loop& nest, const Loop& loop) {
  return std::ranges::all_of(pairsInside(draft, nest), [&](const Pairs& pairs) {
    return pairs.set.is_subset(model::isZero(pairs.gapAlong(draft.node(loop))));
  });
}

size_t repeatsOf(const Draft& draft, const Chain& chain) {
  const int depth = draft.statement(chain[0].statement).depth();
  // What only lesser statements write is a record of the steps, such as a receiver's trace.
  const auto isField = [&](const std::string& array) {
    const ir::Array& own = draft.scop().array(array);
    return (!own.isTemporary || own.isConfined) &&
           std::ranges::any_of(draft.statementsIn(chain[0]), [&](int index) {
             return draft.statement(index).depth() >= std::min(depth, 3) &&
                    draft.statement(index).touches(array);
           });
  };
  const auto moves = [&](const Loop& loop) {
    for (const auto& [index, row] : draft.node(loop).rows) {
      const Statement& statement = draft.statement(index);
      for (const Access& access : statement.accesses) {
        if (!access.isWrite || !isField(access.array())) continue;
        for (const Expr& subscript : access.element->operands) {
          const auto follows = [&, &value = row.value](int i) {
            return poly::involves(value, i) &&
                   linearize(simplify(subscript)).coefficient(statement.iterators[i]) != 0;
          };
          if (std::ranges::any_of(indices(statement.depth()), follows)) return true;
        }
      }
    }
    return false;
  };
  return indexOf(chain, true, moves);
}

int64_t skewOfWave(const Draft& draft, Chain chain) {
  if (!draft.outside(chain[0]).empty()) return 0;
  const size_t repeats = repeatsOf(draft, chain);
  if (repeats == 0 || repeats == chain.size()) return 0;
  chain.resize(repeats + 1);
  const auto skewOf = [&](const Loop& loop) {
    return poly::coefficient(draft.node(loop).rows.at(loop.statement).value, 0);
  };
  const std::vector<Loop> inside = draft.loopsBelow(chain.back());
  const auto isBoundary = [&](int index) { return writesBoundary(draft, index); };
  const bool hasRows =
      !inside.empty() || std::ranges::any_of(draft.statementsIn(chain.back()), isBoundary);
  const bool isWave = skewOf(chain.back()) > 0 && hasRows && std::ranges::none_of(inside, skewOf) &&
                      isBand(draft, chain);
  return isWave ? skewOf(chain.back()) : 0;
}

std::vector<int64_t> planeOf(const Scop& scop, const Access& access) {
  const std::vector<model::Use> uses = usesOf(scop, scop.running(), access.array());
  std::vector<int64_t> plane;
  for (int i = 0; i < access.rank(); ++i) {
    const auto isFixed = [&](const model::Use& use) {
      return simplify(use.access.element->operands[i])->op == Op::Integer;
    };
    if (std::ranges::all_of(uses, isFixed))
      plane.push_back(simplify(access.element->operands[i])->value);
  }
  return plane;
}

bool writesBoundary(const Draft& draft, int statement) {
  return std::ranges::all_of(draft.statement(statement).accesses, [&](const Access& access) {
    if (!access.isWrite) return true;
    const size_t fixed = access.rank() > 0 ? poly::equalities(access.relation.range()).size() : 0;
    return fixed > 0 && fixed > planeOf(draft.scop(), access).size();
  });
}

bool storesUnderMask(const Draft& draft, int statement, const Access& access) {
  return access.isRegular && model::mayLeaveAlone(draft.scop(), {statement, access});
}

bool shareSweep(const Draft& draft, int a, int b) {
  const auto rolledDepth = [&](int index) {
    return draft.statement(index).depth() -
           std::ranges::count_if(draft.around(index), &Schedule::isInRegisterTile);
  };
  return std::ssize(commonLoops(draft.scop().original, a, b)) >=
         std::max(rolledDepth(a), rolledDepth(b));
}

std::vector<Loop> bodiesIn(const Draft& draft, const Loop& parent) {
  const auto movesResults = [&](const Loop& loop) {
    const size_t depth = draft.outside(loop).size();
    return std::ranges::any_of(motionsOf(draft, draft.statementsIn(loop)), [&](const Motion& one) {
      return one.access->isWrite && !draft.scop().array(one.access->array()).isTemporary &&
             (one.changesRowAlong(depth) || one.changesColumnAlong(depth));
    });
  };
  std::vector<Loop> bodies;
  for (const Loop& loop : draft.loopsInside(parent)) {
    const bool isBody = std::ranges::none_of(draft.loopsBelow(loop), movesResults);
    extend(bodies, isBody ? std::vector{loop} : bodiesIn(draft, loop));
  }
  return bodies;
}

std::vector<std::vector<int>> cyclesInside(const Draft& draft, const Loop& loop, Bodies bodies,
                                           const Loops& fixed, bool isInTile) {
  const std::vector<int> statements = draft.statementsIn(loop);
  const auto shareBody = [&](int a, int b) {
    const Schedule* body = draft.around(a).back();
    return body->holds(b) && std::ranges::all_of(body->children, &Schedule::isLeaf);
  };
  // In loops of its own, a border would be looked for at every point of the interior.
  const auto isBorder = [&](int border, int interior) {
    const model::Origin& origin = draft.statement(border).origin;
    return origin.kind == model::Origin::Kind::Border && origin.statement == interior;
  };
  // Apart, they would need a buffer of more dimensions than any of the user's arrays.
  size_t highestRank = 1;
  for (const ir::Array& array : draft.scop().arrays)
    highestRank = std::max(highestRank, array.strides.size());
  const size_t contracted = fixed.size() + (isInTile ? 1 : 0);
  std::vector<std::vector<bool>> reaches;
  for (const int source : statements) {
    std::vector<bool>& row = reaches.emplace_back();
    for (const int sink : statements) {
      const bool staysWhole =
          bodies == Bodies::Keep || isBorder(source, sink) || isBorder(sink, source);
      row.push_back((staysWhole && shareBody(source, sink)) ||
                    (bodies == Bodies::KeepSweeps && shareSweep(draft, source, sink)) ||
                    shareTemporary(draft.scop(), source, sink, highestRank + contracted) ||
                    (source != sink && pairsWithin(draft.scop(), fixed, source, sink)));
    }
  }
  return orderedComponents(statements, std::move(reaches));
}

bool Motion::changesRowAlong(size_t loop) const {
  return !strides.empty() && std::any_of(strides.begin(), strides.end() - 1,
                                         [&](const auto& byLoop) { return byLoop[loop] != 0; });
}

std::vector<Motion> motionsOf(const Draft& draft, const std::vector<int>& statements) {
  std::vector<Motion> motions;
  for (const int index : statements) {
    const model::Counters counters(draft.plan(), index);
    for (const Access& access : draft.statement(index).accesses) {
      Motion& motion = motions.emplace_back(Motion{index, &access});
      for (const Expr& subscript : access.element->operands) {
        const ir::Linear linear = linearize(counters.restate(subscript));
        // Behind a clamp or a wrap-around, neighbouring iterations are not known to be contiguous.
        const int64_t hidden = &subscript == &access.element->operands.back() ? 2 : 1;
        motion.constants.push_back(linear.constant);
        std::vector<int64_t>& byLoop = motion.strides.emplace_back();
        for (const std::string& counter : counters.names) {
          if (linear.hides(counter)) motion.hidden.insert(byLoop.size());
          byLoop.push_back(linear.hides(counter) ? hidden : linear.coefficient(counter));
        }
      }
    }
  }
  return motions;
}

}  // namespace tunectl::search
