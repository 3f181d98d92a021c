// for i { a[max(i - 1, 0)] }  ->  for i { a[i - 1] where i >= 1; a[max(i - 1, 0)] elsewhere }

#include "compiler/model/program.h"
#include "compiler/transform/rewrites/rewrite.h"

namespace tunectl::transform {
namespace {

using Way = Peel::Way;

/// `peel(S0)` is short for the usual ways when every size has this value.
constexpr int64_t kTypicalSize = 1000;
/// A way is usual if clearly more than half of the instances take it.
constexpr double kUsualShare = 0.55;

/// Walks a statement's tests. Each that goes one way is dropped, and narrows the domain.
class Interior {
 public:
  /// The instances that each way of a test would leave; nothing where they are no interior.
  using Outcomes = std::array<std::optional<isl::set>, 2>;
  using Choose = std::function<Way(const isl::set& domain, const Outcomes&)>;

  Interior(const Statement& statement, Choose choose)
      : reader_(statement.iterators), domain_(statement.domain), choose_(std::move(choose)) {}

  const isl::set& domain() const { return domain_; }

  Block settle(const Block& code) {
    Block result;
    for (Stmt stmt : code) {
      if (stmt.target) stmt.target = settle(stmt.target);
      if (stmt.value) stmt.value = settle(stmt.value);
      const auto taken = stmt.kind == Stmt::Kind::If ? decide(stmt.value) : std::nullopt;
      if (taken) {
        append(result, settle(*taken ? stmt.body : stmt.otherwise));
        continue;
      }
      stmt.body = settle(stmt.body);
      stmt.otherwise = settle(stmt.otherwise);
      result.push_back(std::move(stmt));
    }
    return result;
  }

 private:
  Expr settle(const Expr& expr) {
    const Expr node = mapOperands(expr, [&](const Expr& operand) { return settle(operand); });
    const auto& operands = node->operands;
    if (node->op == Op::Select) {
      const auto taken = decide(operands[0]);
      return taken ? operands[*taken ? 1 : 2] : node;
    }
    if ((node->op == Op::And || node->op == Op::Or) && node->type != Scalar::Index)
      return settleBeforeData(node);
    if (node->op == Op::Min || node->op == Op::Max) {
      const Op order = node->op == Op::Min ? Op::LessEqual : Op::GreaterEqual;
      const auto taken = decide(binary(order, operands[0], operands[1]));
      return taken ? operands[*taken ? 0 : 1] : node;
    }
    const bool wraps = node->op == Op::Remainder || node->op == Op::Modulo;
    if (!wraps || node->type != Scalar::Index || operands[1]->op != Op::Integer) return node;
    const std::array rests = {operands[0], minus(operands[0], operands[1])};
    const auto holds = [&](const Expr& rest) {
      return reader_.truth(logicalAnd(atLeast(rest, integer(0)), lessThan(rest, operands[1])));
    };
    const auto unwrapped = holds(rests[0]);
    const auto taken = unwrapped ? narrow(*unwrapped, holds(rests[1]).value()) : std::nullopt;
    return taken ? rests[*taken ? 0 : 1] : node;
  }

  /// As in `j > 0 && a[j - 1] < least`.
  Expr settleBeforeData(const Expr& test) {
    const Expr& rest = test->operands[1];
    if (!isTruthValue(rest->op) || rest->type != test->type) return test;
    const auto holds = decide(test->operands[0]);
    if (!holds) return test;
    return *holds == (test->op == Op::And) ? rest : integer(*holds ? 1 : 0, test->type);
  }

  std::optional<bool> decide(const Expr& condition) {
    const auto where = reader_.truth(condition);
    // A test of sizes alone, such as a mode switch, has no border.
    if (!where || where->is_equal(
                      poly::addDimensions(poly::keepFirst(*where, 0), poly::dimensions(*where)))) {
      return std::nullopt;
    }
    return narrow(*where, where->complement());
  }

  /// Whether the first way is taken; nothing if the test stays.
  std::optional<bool> narrow(const isl::set& first, const isl::set& second) {
    const Outcomes outcomes = {within(first), within(second)};
    const Way way = choose_(domain_, outcomes);
    if (way == Way::Both) return std::nullopt;
    domain_ = outcomes.at(static_cast<size_t>(way)).value();
    return way == Way::First;
  }

  std::optional<isl::set> within(const isl::set& where) const {
    const isl::set inside = domain_.intersect(where).coalesce();
    // A pattern such as every third element is no interior.
    const bool isScattered = inside.n_basic_set() > domain_.n_basic_set() ||
                             (inside.involves_locals() && !domain_.involves_locals());
    return isScattered || inside.is_empty() ? std::nullopt : std::optional(inside);
  }

  model::AffineReader reader_;
  isl::set domain_;
  Choose choose_;
};

/// Whether a part of a domain leaves out the end of a row, and not just whole rows. A short last
/// loop, as over channels, counts with the one around it.
bool cutsRows(const isl::set& domain, const isl::set& part) {
  constexpr int64_t kLongestPixel = 9;
  const int depth = poly::dimensions(domain);
  const auto last = poly::integer(domain.dim_max_val(depth - 1).sub(domain.dim_min_val(depth - 1)));
  const int inner = depth > 1 && last && *last < kLongestPixel ? 2 : 1;
  return !domain.intersect(poly::addDimensions(poly::keepFirst(part, depth - inner), inner))
              .is_subset(part);
}

void spell(Spelling& spelling, Peel& step) { spelling.subjectAndAny(step.statement, step.ways); }

void apply(const Peel& step, Plan& plan) {
  const int index = findStatement(plan, step.statement);
  Scop scop = *plan.scop;
  const Statement& whole = plan.statement(index);
  const std::vector<Way> ways = step.ways.empty() ? Peel::usualWays(whole, {}) : step.ways;
  size_t tests = 0;
  Interior interior(whole, [&](const isl::set&, const Interior::Outcomes& outcomes) {
    const Way way = ++tests <= ways.size() ? ways[tests - 1] : Way::Both;
    if (way != Way::Both && !outcomes.at(static_cast<size_t>(way)))
      refuse("that way of test {} leaves no interior", tests);
    return way;
  });
  Block code = interior.settle(whole.code);
  if (tests != ways.size())
    refuse("expected a way for each test, of which {} has {}", whole.name, tests);
  if (whole.domain.is_subset(interior.domain()))
    refuse("{} does nothing else at its borders", whole.name);
  partBorder(scop, index, interior.domain(), std::move(code));
  adopt(plan, std::move(scop));
}

}  // namespace

const Definition<Peel> Peel::kDefinition(Phase::Rewrite, "peel(S0: first, both, second)", apply,
                                         spell);

std::vector<Way> Peel::usualWays(const Statement& statement, const Sizes& values,
                                 double shareOfRows) {
  const auto volume = [&](const isl::set& set) {
    Sizes all = values;
    for (const std::string& name : poly::parameterNames(set)) all.try_emplace(name, kTypicalSize);
    return model::estimateVolume(poly::fixParameters(set, all));
  };
  std::vector<Way> ways;
  Interior(statement, [&](const isl::set& domain, const Interior::Outcomes& outcomes) {
    const auto isUsual = [&](const std::optional<isl::set>& part) {
      const double share = part ? volume(*part) / volume(domain) : 0;
      return share > kUsualShare && (share >= shareOfRows || cutsRows(domain, *part));
    };
    return ways.emplace_back(static_cast<Way>(indexOf(outcomes, true, isUsual)));
  }).settle(statement.code);
  return ways;
}

}  // namespace tunectl::transform
