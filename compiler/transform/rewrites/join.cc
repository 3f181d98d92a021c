// for i { s = 0; for k < 2 { s += x[i + k] } y[i] = s }  ->  for i { y[i] = 0 + x[i] + x[i + 1] }

#include <ranges>

#include "compiler/transform/rewrites/rewrite.h"

namespace tunectl::transform {
namespace {

using Values = std::map<std::string, Expr>;

/// Those of its first statement, but where the statements take turns in a pattern.
isl::set iterationsOf(const Plan& plan, const LoopRef& loop) {
  const auto each = mapped(statementsOf(loop.loop()), [&](int index) {
    return poly::keepFirst(plan.statement(index).domain, loop.depth()).coalesce();
  });
  if (!each[0].involves_locals()) return each[0];
  isl::set all = each[0];
  for (const isl::set& own : each) all = all.unite(own);
  const isl::set hull = poly::simpleHull(poly::withoutFloors(all));
  return hull.is_equal(all) ? hull : each[0];
}

/// Whether the code never reads the element's array, and names the element in no other way.
bool isOnlyStored(const Block& code, const Expr& element) {
  const auto isOfArray = [&](const Expr& node) {
    return node->op == Op::Element && node->name == element->name;
  };
  const auto isApart = [&](const Expr& other) {
    return std::ranges::any_of(indices(element->operands.size()), [&](int i) {
      const Expr gap = simplify(minus(other->operands[i], element->operands[i]));
      return gap->op == Op::Integer && gap->value != 0;
    });
  };
  const auto isFromData = [](const Expr& subscript) {
    return anyOf(subscript, [](const Expr& node) { return node->type != Scalar::Index; });
  };
  return std::ranges::none_of(element->operands, isFromData) &&
         !hasStatement(code, [&](const Stmt& stmt) {
           if (stmt.value && anyOf(stmt.value, isOfArray)) return true;
           return stmt.target && anyOf(stmt.target, isOfArray) && !same(stmt.target, element) &&
                  !(isOfArray(stmt.target) && isApart(stmt.target));
         });
}

/// The statements that end the loop's body and run in only some iterations, as those do that keep
/// a variable's last value. They stay as they are.
std::vector<int> stragglersOf(const Plan& plan, const LoopRef& loop) {
  const isl::set iterations = iterationsOf(plan, loop);
  std::vector<int> stragglers;
  for (const Schedule& child : loop.loop().children | std::views::drop(1) | std::views::reverse) {
    if (!child.isLeaf()) break;
    const isl::set& domain = plan.statement(child.statement).domain;
    if (!domain.is_strict_subset(iterations) || domain.involves_locals()) break;
    stragglers.insert(stragglers.begin(), child.statement);
  }
  return stragglers;
}

/// The code of one iteration of a loop, with the loops inside it unrolled.
class Body {
 public:
  Body(const Plan& plan, const LoopRef& loop, const std::vector<int>& parts)
      : plan_(plan), depth_(loop.depth()), joined_(plan.statement(parts[0])) {
    joined_.iterators.resize(depth_);
    joined_.domain = iterationsOf(plan, loop);
    joined_.code.clear();
    joined_.lap.reset();
    addChildren(restrictTo(loop.loop(), {parts.begin(), parts.end()}), {});
    for (const auto& [element, iterations] : turns_) {
      if (joined_.domain.is_subset(iterations) && isOnlyStored(joined_.code, element))
        storeOnce(element);
    }
  }

  const Statement& statement() const { return joined_; }

 private:
  /// `point` has the iterators of the loops inside, in terms of the others.
  void addChildren(const Schedule& parent, std::vector<isl::aff> point) {
    for (const Schedule& child : parent.children) {
      if (child.isLeaf()) {
        add(plan_.statement(child.statement), point);
        continue;
      }
      const int own = depth_ + static_cast<int>(point.size());
      const int64_t direction = poly::coefficient(child.rows.begin()->second.value, own);
      const std::vector<int64_t> drift =
          constantSpan(plan_, child) ? std::vector<int64_t>() : driftOf(child, own);
      Schedule still = {.rows = child.rows};
      for (auto& [index, row] : still.rows)
        row.value = row.value.sub(sumOf(drift, plan_.statement(index).depth()).scale(direction));
      const std::optional<Span> span = constantSpan(plan_, still);
      if (!span || span->count > Join::kMostParts)
        refuse("the loops inside must be short and constant");
      for (int64_t value = span->first; value < span->first + span->count; ++value) {
        point.push_back(sumOf(drift, depth_).add_constant(direction * value));
        addChildren(child, point);
        point.pop_back();
      }
    }
  }

  /// How the start of a loop inside moves with each iterator that stays, as a window's does.
  std::vector<int64_t> driftOf(const Schedule& loop, int own) const {
    const isl::set& domain = plan_.statement(loop.rows.begin()->first).domain;
    const isl::map values = poly::splitAfter(poly::keepFirst(domain, own + 1), own);
    std::vector<int64_t> drift;
    values.lexmin_pw_multi_aff().foreach_piece([&](const isl::set&, const isl::multi_aff& start) {
      if (poly::hasFloors(start.at(0)) || poly::terms(start.at(0)).denominator != 1) return;
      drift = mapped(indices(depth_), [&](int i) { return poly::coefficient(start.at(0), i); });
    });
    return drift;
  }

  static isl::aff sumOf(const std::vector<int64_t>& factors, int variables) {
    isl::aff sum = poly::variable(variables, 0).scale(0);
    for (int i = 0; i < std::ssize(factors); ++i)
      sum = sum.add(poly::variable(variables, i).scale(factors[i]));
    return sum;
  }

  void add(const Statement& part, const std::vector<isl::aff>& point) {
    if (++parts_ > Join::kMostParts) refuse("it would have over {} parts", Join::kMostParts);
    std::vector<isl::aff> all = poly::variables(depth_);
    extend(all, point);
    const isl::set domain =
        point.empty() ? part.domain : part.domain.apply(poly::mapping(depth_, all).reverse());
    Values values;
    for (size_t i = 0; i < point.size(); ++i)
      values[part.iterators[depth_ + i]] = model::toExpr(point[i], joined_.iterators);
    if (domain.is_empty()) return;
    const bool isAlways = domain.is_equal(joined_.domain);
    const isl::set pattern = isAlways ? domain : domain.gist(joined_.domain);
    const bool isCutByBorder = !point.empty();
    if (!isAlways &&
        !((pattern.involves_locals() || isCutByBorder) && domain.is_subset(joined_.domain)))
      refuse("{} does not run in every iteration, nor in a pattern", part.name);
    visitStatements(part.code, [&](const Stmt& stmt) {
      if (stmt.kind != Stmt::Kind::Declare) return;
      const Expr& local = stmt.target;
      values[local->name] = ir::variable(fmt::format("{}_{}", local->name, parts_), local->type);
    });
    Block code = restated(part.code, values);
    if (!isAlways) {
      noteTurn(code, domain);
      addUnder(model::toCondition(pattern, joined_.iterators), std::move(code));
    } else {
      append(joined_.code, std::move(code));
    }
    if (!part.lap) return;
    const model::Lap lap = {restated(part.lap->before, values), restated(part.lap->total, values)};
    if (joined_.lap &&
        !(same(joined_.lap->before, lap.before) && same(joined_.lap->total, lap.total)))
      refuse("its parts round otherwise at the ends of different loops");
    joined_.lap = lap;
  }

  /// Neighbours in one pattern share its test.
  void addUnder(const Expr& test, Block code) {
    Block& all = joined_.code;
    if (all.empty() || all.back().kind != Stmt::Kind::If || !all.back().otherwise.empty() ||
        !same(all.back().value, test))
      all.push_back(ifThen(test, {}));
    append(all.back().body, std::move(code));
  }

  void noteTurn(const Block& code, const isl::set& iterations) {
    for (const Stmt& stmt : code) {
      if (stmt.kind != Stmt::Kind::Assign || stmt.target->op != Op::Element) continue;
      isl::set& all = turns_.try_emplace(stmt.target, iterations).first->second;
      all = all.unite(iterations);
    }
  }

  /// Its store then needs no mask.
  void storeOnce(const Expr& element) {
    const Expr local = ir::variable(fmt::format("turn#{}", ++parts_), element->type);
    Block code = {declare(local, ir::number(0, element->type))};
    append(code, redirected(joined_.code, element, local));
    code.push_back(assign(element, local));
    joined_.code = std::move(code);
  }

  const Plan& plan_;
  /// The iterations in which the parts of a pattern assign each element.
  std::map<Expr, isl::set, ir::ExprLess> turns_;
  int depth_;
  Statement joined_;
  int parts_ = 0;
};

/// The scalars that are private to the statement need no array any more, but to reach stragglers.
Block withLocals(const Scop& scop, int index, const std::vector<int>& stragglers) {
  const auto isLeftTo = [&](const Expr& element, int other) {
    return contains(stragglers, other) && scop.statements[other].touches(element->name) &&
           std::ssize(element->operands) == scop.statements[index].depth() &&
           std::ranges::none_of(scop.statements[other].accesses, [&](const Access& access) {
             return access.isWrite && access.array() == element->name;
           });
  };
  const auto isLocal = [&](const Expr& node) {
    const auto isShared = [&](int other) {
      return other != index && scop.statements[other].touches(node->name) && !isLeftTo(node, other);
    };
    return node->op == Op::Element && scop.array(node->name).origin == Array::Origin::Privatized &&
           std::ssize(node->operands) >= scop.statements[index].depth() &&
           std::ranges::none_of(scop.running(), isShared);
  };
  std::map<Expr, Expr, ir::ExprLess> locals;
  Block declarations;
  const Block code = rewrite(scop.statements[index].code, [&](const Expr& node) {
    if (!isLocal(node)) return node;
    const Expr fresh = ir::variable(fmt::format("{}_at{}", node->name, locals.size()), node->type);
    const auto [known, isNew] = locals.try_emplace(node, fresh);
    if (isNew) declarations.push_back(declare(fresh, nullptr));
    return known->second;
  });
  append(declarations, code);
  for (const auto& [element, local] : locals) {
    if (std::ranges::any_of(stragglers, std::bind_front(isLeftTo, element)))
      declarations.push_back(assign(element, local));
  }
  return declarations;
}

void apply(const Join& step, Plan& plan) {
  const LoopRef loop = findLoop(plan, step.loop);
  const std::vector<int> stragglers = stragglersOf(plan, loop);
  std::vector<int> parts = statementsOf(loop.loop());
  parts.resize(parts.size() - stragglers.size());
  if (parts.size() == 1 && loop.loop().children[0].isLeaf())
    refuse("the loop holds one statement already");
  Scop scop = *plan.scop;
  const int index = parts[0];
  Statement& joined = scop.statements[index] = Body(plan, loop, parts).statement();
  // Which of two zeros those give depends on what kind of variable holds them.
  const auto breaksTies = [](const Expr& node) {
    return node->name.starts_with("__builtin_fmax") || node->name.starts_with("__builtin_fmin");
  };
  if (anyOf(joined.code, breaksTies)) refuse("it calls fmax or fmin");

  std::set<int> remaining = {index};
  for (const int other : scop.running()) {
    if (!contains(parts, other)) remaining.insert(other);
  }
  scop.original = restrictTo(scop.original, remaining);
  const auto around = loopsAround(scop.original, index);
  for (int depth = 0; depth < loop.depth(); ++depth) {
    isl::aff& value = around[depth]->rows.at(index).value;
    value = poly::variable(loop.depth(), depth).scale(poly::coefficient(value, depth));
  }
  around[loop.depth() - 1]->children = {model::leaf(index)};
  extend(around[loop.depth() - 1]->children, mapped(stragglers, model::leaf));
  joined.code = withLocals(scop, index, stragglers);
  joined.accesses = accessesOf(joined);
  adopt(plan, std::move(scop));
}

}  // namespace

const Definition<Join> Join::kDefinition(Phase::Rounding, "join(S0.j)", apply,
                                         operand(&Join::loop));

}  // namespace tunectl::transform
