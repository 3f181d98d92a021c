#include "compiler/model/dependences.h"

#include "compiler/ir/linear.h"

namespace tunectl::model {
namespace {

bool namesOneElement(const Statement& statement, const std::string& array) {
  ExprSet elements;
  for (const Access& access : statement.accesses) {
    if (access.array() == array) elements.insert(simplify(access.element));
  }
  return elements.size() == 1;
}

}  // namespace

bool readsBeforeItWrites(const Statement& statement, const std::string& array) {
  const auto isOfIt = [&](const Expr& node) {
    return node->op == Op::Element && node->name == array;
  };
  const auto writesIt = [&](const Stmt& stmt) { return stmt.target && isOfIt(stmt.target); };
  bool hasWritten = false;
  bool readsFirst = true;
  visitStatements(statement.code, [&](const Stmt& stmt) {
    const auto readsIt = [&](const Expr& expr) { return expr && anyOf(expr, isOfIt); };
    hasWritten |= stmt.kind == Stmt::Kind::While && ir::hasStatement({stmt}, writesIt);
    if (readsIt(stmt.value) || (stmt.target && std::ranges::any_of(stmt.target->operands, readsIt)))
      readsFirst &= !hasWritten;
    hasWritten |= writesIt(stmt);
  });
  return readsFirst;
}

isl::set isZero(const isl::aff& aff) {
  return poly::nonNegative(aff).intersect(poly::nonNegative(aff.neg()));
}

isl::set isNegative(const isl::aff& aff) { return poly::nonNegative(aff.neg().add_constant(-1)); }

isl::aff distance(const isl::aff& ofSource, const isl::aff& ofSink) {
  const int before = poly::dimensions(ofSource);
  return poly::insertDimensions(ofSink, 0, before)
      .sub(poly::insertDimensions(ofSource, before, poly::dimensions(ofSink)));
}

isl::aff distance(const Schedule& loop, int source, int sink) {
  return distance(loop.rows.at(source).value, loop.rows.at(sink).value);
}

Loops commonLoops(const Schedule& root, int a, int b) {
  return filtered(loopsAround(root, a), [&](const Schedule* loop) { return loop->holds(b); });
}

bool precedesInText(const Schedule& root, int a, int b) {
  const Loops loops = commonLoops(root, a, b);
  const Schedule& parent = loops.empty() ? root : *loops.back();
  return parent.placeOf(a) < parent.placeOf(b);
}

isl::set orderedPairs(const Scop& scop, const Schedule& root, int source, int sink) {
  isl::set tied = poly::universe(scop.statements[source].depth() + scop.statements[sink].depth());
  isl::set ordered = isl::set::empty(tied.space());
  for (const Schedule* loop : commonLoops(root, source, sink)) {
    const isl::aff gap = distance(*loop, source, sink);
    ordered = ordered.unite(tied.intersect(isNegative(gap.neg())));
    tied = tied.intersect(isZero(gap));
  }
  return precedesInText(root, source, sink) ? ordered.unite(tied) : ordered;
}

const Dependences::Touches& Dependences::touches(const Scop& scop, int statement) {
  if (const auto found = touches_.find(statement); found != touches_.end()) return found->second;
  Touches result;
  for (const Access& access : scop.statements[statement].accesses) {
    if (access.fold && !access.isWrite) continue;
    const auto [at, fresh] =
        result.try_emplace({access.array(), access.isWrite, access.fold}, access.relation);
    if (!fresh) at->second = at->second.unite(access.relation);
  }
  for (auto& [key, relation] : result) relation = relation.coalesce();
  return touches_[statement] = std::move(result);
}

Dependences::Between& Dependences::between(const Scop& scop, int source, int sink) {
  if (const auto found = known_.find({source, sink}); found != known_.end()) return found->second;
  Between result;
  std::optional<isl::set> ordered;
  for (const auto& [first, touchedFirst] : touches(scop, source)) {
    for (const auto& [second, touchedSecond] : touches(scop, sink)) {
      const auto& [array, firstWrites, firstFold] = first;
      const auto& [secondArray, secondWrites, secondFold] = second;
      if (array != secondArray || (!firstWrites && !secondWrites)) continue;
      if (!ordered) ordered = orderedPairs(scop, scop.original, source, sink);
      const isl::map meetings = touchedFirst.apply_range(touchedSecond.reverse());
      const isl::set pairs = poly::flatten(meetings).intersect(*ordered).coalesce();
      if (pairs.is_empty()) continue;
      using Kind = Dependence::Kind;
      const bool overwrites = secondWrites && !secondFold;
      const Kind kind = !firstWrites ? Kind::Anti : overwrites ? Kind::Output : Kind::Flow;
      if (firstFold && firstFold == secondFold) {
        result.folds.push_back({kind, array, pairs});
        continue;
      }
      const bool isUpdate = source == sink && namesOneElement(scop.statements[source], array);
      const bool readsAhead = source == sink && kind == Kind::Anti &&
                              readsBeforeItWrites(scop.statements[source], array);
      result.each.push_back({kind, array, pairs, isUpdate, readsAhead});
      result.all = result.all ? result.all->unite(pairs) : pairs;
    }
  }
  if (result.each.size() > 1) result.all = result.all->coalesce();
  return known_[{source, sink}] = std::move(result);
}

isl::set tiedIn(const Loops& loops, isl::set pairs, int source, int sink) {
  for (const Schedule* loop : loops) pairs = pairs.intersect(isZero(distance(*loop, source, sink)));
  return pairs;
}

std::optional<isl::set> pairsWithin(const Scop& scop, const Loops& loops, int source, int sink) {
  std::optional<isl::set> pairs = dependencesOf(scop, source, sink).all;
  if (pairs) pairs = tiedIn(loops, *pairs, source, sink);
  return pairs && !pairs->is_empty() ? pairs : std::nullopt;
}

}  // namespace tunectl::model
