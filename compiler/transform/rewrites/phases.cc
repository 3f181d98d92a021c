// for t { A(a[t % 2]) }  ->  for t { A(a[0]) at 2t;  A_1(a[1]) at 2t + 1 }

#include "compiler/transform/rewrites/loop_parts.h"

namespace tunectl::transform {
namespace {

/// Folds the remainders, quotients and tests that a statement's domain decides.
class Folder {
 public:
  explicit Folder(const Statement& statement)
      : statement_(statement), reader_(statement.iterators) {}

  Block folded(const Block& code) const {
    return withoutDeadArms(mapExpressions(code, [&](const Expr& whole) {
      return simplify(rewrite(whole, [&](const Expr& node) { return folded(node); }));
    }));
  }

 private:
  Expr folded(const Expr& node) const {
    constexpr std::array kDivisions = {Op::Remainder, Op::Modulo, Op::Divide, Op::FloorDivide};
    if (node->type != Scalar::Index || !contains(kDivisions, node->op)) return node;
    const std::optional<isl::pw_aff> value = reader_.value(node);
    if (!value) return node;
    const isl::pw_aff here = value->intersect_domain(statement_.domain);
    std::vector<isl::aff> pieces;
    here.foreach_piece(
        [&](const isl::set&, const isl::multi_aff& piece) { pieces.push_back(piece.at(0)); });
    const auto isAll = [&](const isl::aff& piece) {
      return !poly::hasFloors(piece) && poly::terms(piece).denominator == 1 &&
             statement_.domain.is_subset(here.eq_set(piece));
    };
    const auto found = std::ranges::find_if(pieces, isAll);
    return found == pieces.end() ? node : model::toExpr(*found, statement_.iterators);
  }

  static Block withoutDeadArms(const Block& code) {
    Block kept;
    for (Stmt stmt : code) {
      stmt.body = withoutDeadArms(stmt.body);
      stmt.otherwise = withoutDeadArms(stmt.otherwise);
      if (stmt.kind == Stmt::Kind::If && stmt.value->op == Op::Integer) {
        extend(kept, stmt.value->value != 0 ? stmt.body : stmt.otherwise);
      } else {
        kept.push_back(std::move(stmt));
      }
    }
    return kept;
  }

  const Statement& statement_;
  model::AffineReader reader_;
};

/// The iterator at `place` then counts whole periods.
void countPeriods(Statement& statement, int place, int64_t period, int64_t phase) {
  std::vector<isl::aff> old = poly::variables(statement.depth());
  old[place] = old[place].scale(period).add_constant(phase);
  statement.domain = statement.domain.preimage(poly::tuple(statement.depth(), old)).coalesce();
  const isl::set plain = poly::withoutFloors(statement.domain);
  if (plain.is_equal(statement.domain)) statement.domain = plain;
  substituteIterators(
      statement, {{statement.iterators[place], model::toExpr(old[place], statement.iterators)}});
  statement.code = Folder(statement).folded(statement.code);
  statement.accesses = accessesOf(statement);
}

void apply(const Phases& step, Plan& plan) {
  const int period = checked(step.period, 2, Phases::kLongestPeriod);
  const LoopRef loop = findLoop(plan, step.loop);
  const int place = loop.depth() - 1;
  const int64_t direction = poly::coefficient(loop.loop().rows.at(loop.statement).value, place);
  Scop scop = *plan.scop;
  for (int phase = 1; phase < period; ++phase) {
    Schedule later = copyOf(scop, loop, std::to_string(phase));
    Schedule& own = *loopsAround(scop.original, loop.statement)[place];
    for (const int index : statementsOf(later))
      countPeriods(scop.statements[index], place, period, direction * phase);
    own.rows.merge(later.rows);
    extend(own.children, later.children);
  }
  for (const int index : statementsOf(loop.loop()))
    countPeriods(scop.statements[index], place, period, 0);
  dropIdleStatements(scop);
  adopt(plan, std::move(scop));
}

}  // namespace

const Definition<Phases> Phases::kDefinition(Phase::Rewrite, "phases(S0.t, 2)", apply,
                                             operand(&Phases::loop), operand(&Phases::period));

}  // namespace tunectl::transform
