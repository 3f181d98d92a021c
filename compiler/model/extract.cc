#include <fmt/core.h>

#include <algorithm>

#include "compiler/ir/failures.h"
#include "compiler/model/choices.h"
#include "compiler/model/dependences.h"
#include "compiler/model/privatize.h"

namespace tunectl::model {
namespace {

using ir::Control;

/// Dependences take time in the square of the number of statements. Past this many, each run of
/// consecutive statements is scheduled as one.
constexpr int kMostSeparateStatements = 32;

int countStatements(const std::vector<Control>& body) {
  int count = static_cast<int>(std::ranges::count(body, Control::Kind::Statement, &Control::kind));
  for (const Control& node : body)
    count += countStatements(node.body) + countStatements(node.otherwise);
  return count;
}

void mergeConsecutive(std::vector<Control>& body) {
  const auto plain = [](const Control& node) {
    return node.kind == Control::Kind::Statement && !node.runsLastOnly;
  };
  std::vector<bool> joinsPrevious;
  for (size_t i = 0; i < body.size(); ++i) {
    mergeConsecutive(body[i].body);
    mergeConsecutive(body[i].otherwise);
    joinsPrevious.push_back(i > 0 && plain(body[i - 1]) && plain(body[i]));
  }
  mergeRuns(body, joinsPrevious);
}

/// What is known at one place in the region's control flow.
struct Setting {
  Names iterators;
  isl::set domain;
  /// A loop with a stride counts its iterations; this gives the user's iterator from the count.
  std::map<std::string, Expr> strided;
  /// Places in the text and loop values, alternating: the order of the original.
  std::vector<Expr> time;
  bool parallel = false;

  int depth() const { return static_cast<int>(iterators.size()); }
};

class Extractor {
 public:
  Extractor(int firstStatement, const std::vector<Array>& arrays)
      : nextNumber_(firstStatement), arrays_(arrays) {}

  Scop run(const ir::Region& region, const Control* failures) {
    walk(region.body, {{}, poly::universe(0)}, root_);
    inFailures_ = true;
    if (failures) walk(failures->body, {{}, poly::universe(0)}, root_);
    std::set<int> running;
    for (size_t i = 0; i < statements_.size(); ++i) {
      if (!statements_[i].domain.is_empty()) running.insert(static_cast<int>(i));
    }
    const isl::set sizes = worthwhileSizes();
    const isl::set possible = sizes.intersect(rangesOfTypes(region.symbols));
    const isl::set violations = violations_.intersect(possible).coalesce().gist(possible);
    Block exits = exitValues(region, sizes);
    return {region.symbols,
            region.arrays,
            std::move(statements_),
            restrictTo(root_, running),
            sizes,
            violations.coalesce(),
            std::move(exits),
            std::make_shared<Dependences>(),
            !region.watched.empty() || testsData_,
            /*relaxed=*/false,
            region.holes,
            testsData_};
  }

 private:
  struct Exit {
    Setting setting;  ///< Inside the loop, at the one iteration that fails its condition.
    std::string iterator;
  };

  void walk(const std::vector<Control>& body, const Setting& setting, Schedule& parent) {
    for (const Control& node : body) {
      switch (node.kind) {
        case Control::Kind::Loop: loop(node, setting, parent); break;
        case Control::Kind::Branch: branch(node, setting, parent); break;
        case Control::Kind::Statement: statement(node, setting, parent); break;
      }
    }
  }

  void assume(const auto& code, const Setting& setting, const isl::set& where) {
    const isl::set broken = AffineReader(setting.iterators).violations(code, where);
    if (!broken.is_empty()) violations_ = violations_.unite(poly::keepFirst(broken, 0)).coalesce();
  }

  /// Whether the code's assumptions hold at any size at which it runs.
  static bool canHold(const Block& code, const Setting& setting, const isl::set& where) {
    const isl::set broken = AffineReader(setting.iterators).violations(code, where);
    return !poly::keepFirst(where, 0).is_subset(poly::keepFirst(broken, 0));
  }

  static isl::set truth(const Expr& condition, const Setting& setting, const Control& node) {
    if (const auto set = AffineReader(setting.iterators).truth(condition)) return *set;
    throw InputError(
        Diagnostic{node.location, fmt::format("'{}' is not affine", ir::toString(condition))});
  }

  void loop(const Control& node, const Setting& outer, Schedule& parent) {
    const Expr start = substitute(node.start, outer.strided);
    assume(start, outer, outer.domain);

    Setting setting = outer;
    setting.iterators.push_back(node.name);
    setting.parallel = outer.parallel || node.parallel;
    const int depth = setting.depth();
    const Expr counter = ir::variable(node.name);
    const bool down = node.step == -1;
    Expr begun = binary(down ? Op::LessEqual : Op::GreaterEqual, counter, start);
    if (std::abs(node.step) != 1) {
      begun = atLeast(counter, integer(0));
      setting.strided[node.name] = plus(start, times(integer(node.step), counter));
    }
    const Expr condition = substitute(node.condition, setting.strided);
    isl::set reached = poly::addDimensions(outer.domain, 1).intersect(truth(begun, setting, node));
    const isl::set failing = reached.subtract(truth(condition, setting, node));

    // The loop stops at the first failure, whatever the condition says after it.
    const isl::set endless = outer.domain.subtract(poly::keepFirst(failing, depth - 1));
    if (!endless.is_empty()) {
      violations_ = violations_.unite(poly::keepFirst(endless, 0));
      reached = reached.subtract(poly::addDimensions(endless, 1));
    }
    const auto from = [&](bool strict) {
      const isl::map later = poly::laterInLast(depth, strict);
      return failing.apply(down ? later.reverse() : later).coalesce();
    };
    const isl::set tested = reached.subtract(from(true));
    assume(condition, setting, tested);
    setting.domain = reached.subtract(from(false)).coalesce();
    setting.time.push_back(integer(nextPlace_++));
    if (!node.exitValueTo.empty()) {
      Setting last = setting;
      last.domain = tested.intersect(failing);
      exits_[node.exitValueTo].push_back({last, node.name});
    }
    setting.time.push_back(down ? unary(Op::Negate, counter) : counter);

    Schedule result;
    walk(node.body, setting, result);
    for (const int statement : statementsOf(result)) {
      const isl::aff value = poly::variable(statements_[statement].depth(), depth - 1);
      result.rows.emplace(statement, Row{node.name, down ? value.neg() : value});
    }
    if (result.isLoop()) parent.children.push_back(std::move(result));
  }

  void branch(const Control& node, const Setting& outer, Schedule& parent) {
    const Expr condition = substitute(node.condition, outer.strided);
    assume(condition, outer, outer.domain);
    const isl::set taken = truth(condition, outer, node);
    Setting setting = outer;
    setting.domain = outer.domain.intersect(taken).coalesce();
    walk(node.body, setting, parent);
    setting.domain = outer.domain.subtract(taken).coalesce();
    walk(node.otherwise, setting, parent);
  }

  void statement(const Control& node, const Setting& setting, Schedule& parent) {
    const isl::set domain = node.runsLastOnly ? lastOf(setting) : setting.domain;
    Block code = mapExpressions(
        node.code, [&](const Expr& written) { return substitute(written, setting.strided); });
    if (Block chosen = withChosenElements(code, arrays_); !chosen.empty()) {
      // An element that is never chosen may lie outside its row.
      if (!inFailures_ && canHold(chosen, setting, domain)) code = std::move(chosen);
    }
    assume(code, setting, domain);
    if (inFailures_) return noteFailures(node, domain);
    parent.children.push_back(leaf(static_cast<int>(statements_.size())));
    Statement& made = statements_.emplace_back(Statement{
        fmt::format("S{}", nextNumber_++), node.location, setting.iterators, domain, code});
    made.accesses = accessesOf(made);
    made.parallelInSource = setting.parallel;
    made.placement = node.placement;
  }

  /// Those that depend on more than the sizes are left to the guard.
  void noteFailures(const Control& node, const isl::set& domain) {
    if (ir::isRegularFailure(node))
      violations_ = violations_.unite(poly::keepFirst(domain, 0)).coalesce();
    testsData_ |= anyOf(node.code, [](const Expr& part) { return part->op == Op::Element; });
  }

  /// { instance -> values of the expressions }
  static isl::map valuesOf(const std::vector<Expr>& exprs, const Setting& setting) {
    return AffineReader(setting.iterators)
        .relation(ir::element("", Scalar::Index, exprs), setting.domain);
  }

  static isl::set lastOf(const Setting& setting) {
    const isl::map time = valuesOf(setting.time, setting);
    return time.intersect_range(time.range().lexmax()).domain().coalesce();
  }

  Block exitValues(const ir::Region& region, const isl::set& sizes) const {
    Block code;
    for (const auto& [name, exits] : exits_) {
      size_t length = 0;
      for (const Exit& exit : exits) length = std::max(length, exit.setting.time.size());
      // { [time of a loop's end, padded, its iterator's value] }
      isl::set ends = poly::empty(static_cast<int>(length) + 1);
      for (const Exit& exit : exits) {
        std::vector<Expr> values = exit.setting.time;
        values.resize(length, integer(0));
        values.push_back(substitute(ir::variable(exit.iterator), exit.setting.strided));
        ends = ends.unite(valuesOf(values, exit.setting).range());
      }
      const isl::set last = poly::projectOut(ends.lexmax(), 0, static_cast<int>(length));
      const isl::pw_aff value = poly::maximum(last, 0).gist_params(sizes.params());
      const Scalar type = std::ranges::find(region.arrays, name, &Array::name)->element;
      code.push_back(ifThen(toCondition(poly::keepFirst(last, 0).coalesce().gist(sizes), {}),
                            {assign(ir::element(name, type, {}), cast(type, toExpr(value, {})))}));
    }
    return code;
  }

  /// The lower bounds on sizes without which none of the deepest statements runs.
  isl::set worthwhileSizes() const {
    int deepest = 0;
    for (const Statement& statement : statements_) deepest = std::max(deepest, statement.depth());
    isl::set running = poly::empty(0);
    for (const Statement& statement : statements_) {
      if (statement.depth() == deepest)
        running = running.unite(poly::keepFirst(statement.domain, 0));
    }
    isl::set sizes = poly::universe(0);
    if (running.is_empty()) return sizes;
    for (const isl::aff& bound : poly::inequalities(poly::simpleHull(running))) {
      const auto parameters = poly::terms(bound).parameters;
      if (parameters.size() == 1 && parameters[0].second > 0) {
        sizes = sizes.intersect(poly::nonNegative(bound));
      }
    }
    return sizes;
  }

  isl::set rangesOfTypes(const std::vector<ir::Symbol>& symbols) const {
    isl::set ranges = poly::universe(0);
    const Names used = poly::parameterNames(violations_);
    for (const ir::Symbol& symbol : symbols) {
      if (!contains(used, symbol.name) || symbol.declared == Scalar::Char) continue;
      const bool isUnsigned = ir::isUnsigned(symbol.declared);
      const isl::aff value = poly::parameter(0, symbol.name);
      if (isUnsigned) ranges = ranges.intersect(poly::nonNegative(value));
      if (sizeOf(symbol.declared) > 4) continue;
      const int64_t beyond = int64_t{1} << (8 * sizeOf(symbol.declared) - (isUnsigned ? 0 : 1));
      ranges = ranges.intersect(poly::nonNegative(value.neg().add_constant(beyond - 1)))
                   .intersect(poly::nonNegative(value.add_constant(beyond)));
    }
    return ranges;
  }

  int nextNumber_;
  const std::vector<Array>& arrays_;
  int nextPlace_ = 0;
  bool inFailures_ = false;
  bool testsData_ = false;
  Schedule root_;
  std::vector<Statement> statements_;
  isl::set violations_ = poly::empty(0);
  std::map<std::string, std::vector<Exit>> exits_;
};

}  // namespace

Scop extractScop(const ir::Region& region, int firstStatement) {
  const Control* failures = ir::failuresOf(region);
  ir::Region prepared = region;
  if (failures) prepared.body.pop_back();
  prepared = privatizeScalars(std::move(prepared));
  if (countStatements(prepared.body) > kMostSeparateStatements) mergeConsecutive(prepared.body);
  return Extractor(firstStatement, prepared.arrays).run(prepared, failures);
}

}  // namespace tunectl::model
