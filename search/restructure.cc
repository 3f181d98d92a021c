#include "search/restructure.h"

#include <algorithm>

#include "compiler/model/dependences.h"

namespace tunectl::search {
namespace {

constexpr int64_t kLargestShift = 64;
constexpr int kLargestSkewSum = 6;

/// The strongly connected components of a graph, in an order that follows its edges and otherwise
/// the order of its nodes.
std::vector<std::vector<size_t>> orderedComponents(std::vector<std::vector<bool>> reaches) {
  const size_t count = reaches.size();
  for (size_t via = 0; via < count; ++via) {
    for (size_t from = 0; from < count; ++from) {
      for (size_t to = 0; reaches[from][via] && to < count; ++to) {
        if (reaches[via][to]) reaches[from][to] = true;
      }
    }
  }
  std::vector<std::vector<size_t>> components;
  std::vector<bool> placed(count);
  for (size_t node = 0; node < count; ++node) {
    std::vector<size_t> component;
    bool ready = !placed[node];
    for (size_t other = 0; ready && other < count; ++other) {
      if (other == node || (reaches[other][node] && reaches[node][other])) {
        component.push_back(other);
      } else if (reaches[other][node] && !placed[other]) {
        ready = false;
      }
    }
    if (!ready) continue;
    for (const size_t member : component) placed[member] = true;
    components.push_back(std::move(component));
    node = SIZE_MAX;
  }
  return components;
}

bool shareTemporary(const model::Scop& scop, int a, int b, size_t aboveRank) {
  return std::ranges::any_of(scop.statements[a].accesses, [&](const model::Access& access) {
    return access.element->operands.size() > aboveRank && scop.array(access.array()).base.empty() &&
           std::ranges::count(scop.statements[b].accesses, access.array(), &model::Access::array) >
               0;
  });
}

/// The least shift of the second loop that keeps the dependences within these loops; nothing if it
/// is large.
std::optional<int64_t> leastShift(const Draft& draft, const Schedule& a, const Schedule& b,
                                  const std::vector<const Schedule*>& around, bool forTiling) {
  int64_t shift = 0;
  for (const auto& [source, before] : a.rows) {
    for (const auto& [sink, after] : b.rows) {
      std::vector<const Schedule*> fixed = around;
      const size_t shared = model::commonLoops(draft.scop().original, source, sink).size();
      if (forTiling && shared < fixed.size()) fixed.resize(shared);
      const auto pairs = model::pairsWithin(draft.scop(), fixed, source, sink);
      if (!pairs) continue;
      const isl::set gaps = pairs->apply(model::distance(before.value, after.value).as_map());
      const auto least = poly::integer(gaps.dim_min_val(0));
      if (!least || *least < -kLargestShift) return std::nullopt;
      shift = std::max(shift, -*least);
    }
  }
  return shift;
}

bool fusePair(Draft& draft, const LoopName& first, const LoopName& second) {
  const Schedule& a = draft.node(first);
  const Schedule& b = draft.node(second);
  if (&a + 1 != &b) return false;
  // A shift that holds across the loops fused before lets all of them be tiled with no skew.
  auto found = leastShift(draft, a, b, draft.outside(first), true);
  if (!found) found = leastShift(draft, a, b, draft.outside(first), false);
  if (!found) return false;
  const int64_t shift = *found;
  std::vector<std::string> steps;
  for (const auto& [statement, row] : b.rows) {
    if (shift > 0)
      steps.push_back(fmt::format("shift({}: {}={})", draft.nameOf(statement), row.name, shift));
  }
  steps.push_back(fmt::format("fuse({}, {})", draft.spell(first), draft.spell(second)));
  return draft.tryApply(steps, {});
}

/// The arrays of two or more dimensions that a nest uses, each with the iterator of its rows.
std::map<std::string, LoopName> matricesOf(const Draft& draft, const LoopName& nest) {
  std::map<std::string, LoopName> matrices;
  for (const int index : model::statementsOf(draft.node(nest))) {
    const model::Statement& statement = draft.scop().statements[index];
    for (const model::Access& access : statement.accesses) {
      const auto& subscripts = access.element->operands;
      for (const std::string& iterator : statement.iterators) {
        if (subscripts.size() < 2 || !ir::mentions(subscripts[0], iterator)) continue;
        matrices.try_emplace(access.array(), LoopName{index, iterator});
      }
    }
  }
  return matrices;
}

bool makeOutermost(Draft& draft, const LoopName& loop) {
  const auto outer = draft.outside(loop);
  if (outer.empty()) return true;
  std::string order = loop.name;
  for (const Schedule* around : outer) order += ", " + around->rows.at(loop.statement).name;
  return draft.tryApply(fmt::format("permute({}: {})", draft.nameOf(loop.statement), order),
                        model::statementsOf(*outer[0]));
}

/// Tries the factors for the outer loops that add up to `sum`, from loop `next` on.
bool findSkew(const std::function<bool(const std::vector<int>&)>& works, std::vector<int>& factors,
              size_t next, int sum) {
  if (next + 1 == factors.size()) {
    factors[next] = sum;
    return works(factors);
  }
  for (factors[next] = sum; factors[next] >= 0; --factors[next]) {
    if (findSkew(works, factors, next + 1, sum - factors[next])) return true;
  }
  return false;
}

}  // namespace

int depthOf(const Schedule& node) {
  int deepest = 0;
  for (const Schedule& child : node.children) deepest = std::max(deepest, depthOf(child));
  return deepest + (node.isLoop() && !node.isPoint() ? 1 : 0);
}

transform::Argument sumOf(const poly::Terms& terms, const model::Statement& statement) {
  transform::Argument sum{.constant = terms.constant};
  for (size_t i = 0; i < terms.variables.size(); ++i) {
    if (terms.variables[i] != 0) sum.terms.push_back({terms.variables[i], statement.iterators[i]});
  }
  return sum;
}

std::vector<Pairs> pairsInside(const Draft& draft, const LoopName& loop) {
  const std::vector<int> statements = model::statementsOf(draft.node(loop));
  const auto outer = draft.outside(loop);
  std::vector<Pairs> all;
  for (const int source : statements) {
    for (const int sink : statements) {
      if (const auto pairs = model::pairsWithin(draft.scop(), outer, source, sink)) {
        all.push_back({source, sink, *pairs});
      }
    }
  }
  return all;
}

size_t permutableDepth(const Draft& draft, const std::vector<LoopName>& chain) {
  if (chain.size() == 1) return 1;
  const std::vector<Pairs> all = pairsInside(draft, chain[0]);
  const auto goesBack = [&](const LoopName& loop) {
    return std::ranges::any_of(all, [&](const Pairs& pairs) {
      return !pairs.set.is_disjoint(
          model::isNegative(model::distance(draft.node(loop), pairs.source, pairs.sink)));
    });
  };
  return std::find_if(chain.begin() + 1, chain.end(), goesBack) - chain.begin();
}

size_t bandAtEnd(const Draft& draft, std::vector<LoopName> chain) {
  while (permutableDepth(draft, chain) < chain.size()) chain.erase(chain.begin());
  return chain.size();
}

bool isFree(const Draft& draft, const LoopName& nest, const LoopName& loop) {
  return std::ranges::all_of(pairsInside(draft, nest), [&](const Pairs& pairs) {
    return pairs.set.is_subset(
        model::isZero(model::distance(draft.node(loop), pairs.source, pairs.sink)));
  });
}

std::vector<LoopName> raiseFreeLoops(Draft& draft, std::vector<LoopName> chain) {
  if (permutableDepth(draft, chain) == chain.size()) return chain;
  const auto goesFirst = [&, nest = chain[0]](const LoopName& loop) {
    return isFree(draft, nest, loop);
  };
  if (std::ranges::is_partitioned(chain, goesFirst)) return chain;
  std::ranges::stable_partition(chain, goesFirst);
  std::vector<std::string> names;
  for (const LoopName& loop : chain) names.push_back(loop.name);
  draft.apply(
      fmt::format("permute({}: {})", draft.nameOf(chain[0].statement), fmt::join(names, ", ")));
  return chain;
}

bool shareSweep(const Draft& draft, int a, int b) {
  const auto rolledDepth = [&](int statement) {
    const auto loops = model::loopsAround(draft.plan().schedule, statement);
    return draft.scop().statements[statement].depth() -
           std::ranges::count_if(loops, &Schedule::isPoint);
  };
  return std::ssize(model::commonLoops(draft.scop().original, a, b)) >=
         std::max(rolledDepth(a), rolledDepth(b));
}

std::vector<std::vector<int>> cyclesInside(const Draft& draft, const LoopName& loop, Bodies bodies,
                                           const std::vector<const Schedule*>& fixed) {
  const std::vector<int> statements = model::statementsOf(draft.node(loop));
  const auto sharedBody = [&](int a, int b) {
    const Schedule* body = model::loopsAround(draft.plan().schedule, a).back();
    return body->holds(b) && std::ranges::all_of(body->children, &Schedule::isLeaf);
  };
  // In loops of its own, a border would be looked for at every point of the interior.
  const auto isBorder = [&](int border, int inside) {
    return draft.nameOf(border) == draft.nameOf(inside) + "_border";
  };
  // Apart, they would need a buffer of more dimensions than any of the user's arrays.
  size_t highestRank = 1;
  for (const ir::Array& array : draft.scop().arrays)
    highestRank = std::max(highestRank, array.strides.size());
  std::vector<std::vector<bool>> reaches;
  for (const int source : statements) {
    std::vector<bool>& row = reaches.emplace_back();
    for (const int sink : statements) {
      const bool staysWhole =
          bodies == Bodies::Keep || isBorder(source, sink) || isBorder(sink, source);
      row.push_back((staysWhole && sharedBody(source, sink)) ||
                    (bodies == Bodies::KeepSweeps && shareSweep(draft, source, sink)) ||
                    shareTemporary(draft.scop(), source, sink, highestRank + fixed.size()) ||
                    (source != sink && model::pairsWithin(draft.scop(), fixed, source, sink)));
    }
  }
  std::vector<std::vector<int>> cycles;
  for (const auto& component : orderedComponents(std::move(reaches))) {
    std::vector<int>& cycle = cycles.emplace_back();
    for (const size_t member : component) cycle.push_back(statements[member]);
  }
  return cycles;
}

void distributeLoop(Draft& draft, const LoopName& loop, Bodies bodies) {
  const std::vector<int> statements = model::statementsOf(draft.node(loop));
  const auto components = cyclesInside(draft, loop, bodies, draft.outside(loop));
  if (components.size() < 2) return;

  std::vector<std::string> groups;
  for (const auto& component : components) {
    // A statement that is not named goes with the one before it.
    std::vector<std::string> names;
    for (size_t i = 0; i < component.size(); ++i) {
      if (i == 0 || *std::next(std::ranges::find(statements, component[i - 1])) != component[i])
        names.push_back(draft.nameOf(component[i]));
    }
    groups.push_back(fmt::format("{}", fmt::join(names, " + ")));
  }
  if (!draft.outside(loop).empty())
    groups.push_back("at=" + draft.node(loop).rows.at(components[0][0]).name);
  draft.apply(fmt::format("distribute({})", fmt::join(groups, ", ")));
}

void distributeInside(Draft& draft, const LoopName& parent, const std::vector<int>& statements,
                      Bodies bodies) {
  const auto isWanted = [&](const LoopName& loop) {
    return std::ranges::count(statements, loop.statement) > 0;
  };
  for (const LoopName& loop : draft.loopsInside(parent)) {
    if (isWanted(loop)) distributeLoop(draft, loop, bodies);
  }
  for (const LoopName& loop : draft.loopsInside(parent)) {
    if (isWanted(loop)) distributeInside(draft, loop, statements, bodies);
  }
}

void fuseInside(Draft& draft, const LoopName& parent, bool keepsRows) {
  std::vector<LoopName> loops = draft.loopsInside(parent);
  for (size_t i = 1; i < loops.size(); ++i) {
    const int depth = depthOf(draft.node(loops[i]));
    if (depthOf(draft.node(loops[i - 1])) == depth && (depth > 1 || !keepsRows) &&
        fusePair(draft, loops[i - 1], loops[i])) {
      loops[i] = loops[i - 1];
    }
  }
  for (const LoopName& loop : draft.loopsInside(parent)) fuseInside(draft, loop, keepsRows);
}

void fuseNestsThatShare(Draft& draft) {
  for (size_t i = 1; i < draft.loopsInside(root()).size(); ++i) {
    const std::vector<LoopName> nests = draft.loopsInside(root());
    const auto theirs = matricesOf(draft, nests[i]);
    for (const auto& [matrix, rows] : matricesOf(draft, nests[i - 1])) {
      if (!theirs.contains(matrix)) continue;
      const auto isLoopOf = [&](const LoopName& loop) {
        return std::ranges::any_of(model::loopsAround(draft.plan().schedule, loop.statement),
                                   [&](const Schedule* around) {
                                     return around->rows.at(loop.statement).name == loop.name;
                                   });
      };
      Draft attempt = draft;
      if (isLoopOf(rows) && isLoopOf(theirs.at(matrix)) && makeOutermost(attempt, rows) &&
          makeOutermost(attempt, theirs.at(matrix)) && fusePair(attempt, rows, theirs.at(matrix))) {
        draft = std::move(attempt);
        --i;
        break;
      }
    }
  }
}

std::vector<std::string> staggering(const Draft& draft, const LoopName& loop, int64_t offset) {
  const Schedule& node = draft.node(loop);
  const std::vector<int> statements = model::statementsOf(node);
  std::vector<std::string> steps;
  for (int64_t i = 1; i < std::ssize(statements); ++i) {
    steps.push_back(fmt::format("shift({}: {}={})", draft.nameOf(statements[i]),
                                node.rows.at(statements[i]).name, offset * i));
  }
  return steps;
}

void skewForTiling(Draft& draft, const LoopName& loop) {
  const std::vector<LoopName> chain = draft.chainFrom(loop);
  const std::vector<Pairs> all = pairsInside(draft, loop);
  for (size_t inner = 1; inner < chain.size(); ++inner) {
    const auto works = [&](const std::vector<int>& factors) {
      return std::ranges::all_of(all, [&](const Pairs& pairs) {
        isl::aff gap = model::distance(draft.node(chain[inner]), pairs.source, pairs.sink);
        for (size_t i = 0; i < inner; ++i) {
          gap = gap.add(
              model::distance(draft.node(chain[i]), pairs.source, pairs.sink).scale(factors[i]));
        }
        return pairs.set.is_disjoint(model::isNegative(gap));
      });
    };
    std::vector<int> factors(inner);
    int sum = 0;
    while (sum <= kLargestSkewSum && !findSkew(works, factors, 0, sum)) ++sum;
    if (sum > kLargestSkewSum) return;
    std::vector<std::string> terms;
    for (size_t i = 0; i < inner; ++i) {
      if (factors[i] > 0)
        terms.push_back((factors[i] > 1 ? std::to_string(factors[i]) : "") + chain[i].name);
    }
    if (sum > 0)
      draft.apply(fmt::format("skew({}, {})", draft.spell(chain[inner]), fmt::join(terms, " + ")));
  }
}

}  // namespace tunectl::search
