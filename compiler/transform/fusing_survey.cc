#include "compiler/transform/fusing_survey.h"

#include <ranges>

#include "compiler/transform/fusing_steps.h"
#include "compiler/transform/replay.h"

namespace tunectl::transform {
namespace {

using ir::kLevels;
using ir::kSeats;
using model::Fuses;
using model::MultiplyAdd;

/// gcc vectorises the loop around a sum, where that one runs along the rows.
int loopAcrossSums(const Scop& scop, const Statement& statement, int loop) {
  if (loop < 1 || loop + 1 != statement.depth()) return -1;
  const auto suits = [&](const Access& access) {
    const auto movesRow = [&](const Expr& at) {
      return mentions(at, statement.iterators[loop - 1]);
    };
    const auto& subscripts = access.element->operands;
    return (subscripts.empty() || scop.array(access.array()).isTemporary ||
            std::none_of(subscripts.begin(), subscripts.end() - 1, movesRow)) &&
           !(access.isWrite && mentions(access.element, statement.iterators[loop]));
  };
  return std::ranges::all_of(statement.accesses, suits) ? loop - 1 : -1;
}

int choiceOf(const MultiplyAdd& sum, Fuses side) {
  return side == Fuses::None ? 0 : side == Fuses::Right && sum.left ? 2 : 1;
}

Fuses sideOf(const MultiplyAdd& sum, int choice) {
  return choice == 0 ? Fuses::None : choice == 1 && sum.left ? Fuses::Left : Fuses::Right;
}

/// gcc fuses within a basic block. A value that a loop's test, or that of a `break`, shares with
/// the rest of its body is passed on from one block to the next.
bool crossesBlocks(const Expr& value, const Block& code) {
  const auto isIt = [&](const Expr& node) { return same(node, value); };
  const auto isTestWithIt = [&](const Stmt& stmt) {
    return stmt.kind == Stmt::Kind::If && contains(stmt.body, Stmt::Kind::Break, &Stmt::kind) &&
           hasPart(stmt.value, value);
  };
  return hasStatement(code, [&](const Stmt& loop) {
    if (loop.kind != Stmt::Kind::While) return false;
    const auto test = std::ranges::find_if(loop.body, isTestWithIt);
    return (hasPart(loop.value, value) && anyOf(loop.body, isIt)) ||
           (test != loop.body.end() && anyOf(Block(test + 1, loop.body.end()), isIt));
  });
}

/// gcc fuses the product that it computes first, unless it has taken that out of the loop, or needs
/// it rounded elsewhere: for anything but one of `sums`.
Fuses asGcc(const MultiplyAdd& sum, const Statement& statement, const Scop& scop,
            const std::vector<MultiplyAdd>& sums) {
  const auto isFusable = [&](Fuses side) {
    if (!sum.product(side) || sum.product(side)->isChosen) return false;
    const auto varies = [&](const Expr& node) {
      return mayChange(scop, node) || (node->op == Op::Variable && statement.depth() > 0 &&
                                       node->name == statement.iterators.back());
    };
    const model::Product& product = *sum.product(side);
    if (!anyOf(product.first, varies) && !anyOf(product.second, varies)) return false;
    const Expr& operand = sum.sum->operands[side == Fuses::Left ? 0 : 1];
    if (crossesBlocks(operand, statement.code)) return false;
    int others = 0;
    visitExpressions(statement.code, [&](const Expr& node) {
      others += static_cast<int>(std::ranges::count_if(
          node->operands, [&](const Expr& one) { return same(one, operand); }));
    });
    for (const MultiplyAdd& any : sums) {
      for (const Expr& one : any.sum->operands) others -= same(one, operand) ? 1 : 0;
    }
    return others <= 0;
  };
  const bool left = isFusable(Fuses::Left);
  if (!isFusable(Fuses::Right)) return left ? Fuses::Left : Fuses::None;
  const bool rightIsEarlier = left && sum.left->local.empty() && !sum.right->local.empty();
  return left && !rightIsEarlier ? Fuses::Left : Fuses::Right;
}

/// Whether the sum adds to something that the loop leaves in place.
bool accumulates(const MultiplyAdd& sum, const Statement& statement, int loop) {
  return loop >= 0 && std::ranges::any_of(statement.accesses, [&](const Access& access) {
           return access.isWrite && !mentions(access.element, statement.iterators[loop]) &&
                  hasPart(sum.sum, access.element);
         });
}

Expr seatOf(const model::Lap& lap) {
  const auto number = [](int value) { return integer(value, Scalar::Int); };
  const Expr over = ir::cast(Scalar::Int, leftOver(lap));
  const Expr first = binary(Op::Divide, times(over, minus(over, number(1))), number(2));
  Expr seat =
      ir::select(lessThan(lap.before, lap.total),
                 plus(first, ir::cast(Scalar::Int, placeInGroup(lap))), number(ir::kSparedSeat));
  for (int level = ir::kLevelOfGroup; level < kLevels; ++level)
    seat = ir::select(isInWholeGroup(lap, level), number(ir::seatOfLevel(level)), seat);
  return seat;
}

/// The sum as that of two products, with the one that choice 1 fuses first.
Expr surveyed(const MultiplyAdd& sum, const Expr& place) {
  const Scalar type = sum.sum->type;
  std::vector<Expr> factors;
  for (const Fuses side : {Fuses::Left, Fuses::Right}) {
    const model::Product product = sum.product(side).value_or(
        model::Product{sum.sum->operands[side == Fuses::Left ? 0 : 1], ir::number(1, type)});
    const bool negates = product.isNegated != (side == Fuses::Right && sum.sum->op == Op::Subtract);
    factors.push_back(negates ? unary(Op::Negate, product.first) : product.first);
    factors.push_back(product.second);
  }
  if (!sum.left) std::rotate(factors.begin(), factors.begin() + 2, factors.end());
  const char* fma = type == Scalar::Float ? "__builtin_fmaf" : "__builtin_fma";
  factors.insert(factors.begin(), {ir::literal(std::string(ir::spelling(type)), type),
                                   ir::literal(fma, type), place});
  return ir::call("TUNECTL_SURVEYED_SUM", type, factors);
}

}  // namespace

FusingSurvey::FusingSurvey(const model::Program& program) {
  for (const auto& region : program.scops()) {
    if (!region || region->relaxed) continue;
    Plan plan = originalPlan(region);
    for (const Step& step : stepsForFusing(region)) {
      applyStep(plan, step);
      for (const Statement& statement : region->statements) {
        if (is<Unpair>(step) || statement.name == statementOf(step))
          needs_.emplace(statement.name, toString(step));
      }
    }
    const auto& scop = joined_[region.get()] = plan.scop;
    for (const int index : scop->running()) {
      std::vector<MultiplyAdd> sums = model::multiplyAddsIn(scop->statements[index].code);
      if (sums.empty()) continue;
      const int loop = innermostLongLoop(*scop, index);
      entries_.push_back({*scop, index, count_, std::move(sums), loop,
                          loopAcrossSums(*scop, scop->statements[index], loop)});
      count_ += entries_.back().sums.size() + 1;
    }
  }
}

std::vector<int> FusingSurvey::choiceCounts() const {
  std::vector<int> counts;
  for (const Entry& entry : entries_) {
    for (const MultiplyAdd& sum : entry.sums) counts.push_back(sum.left && sum.right ? 3 : 2);
    counts.push_back(entry.outerLoop >= 0 ? OuterLoop + 1 : OuterLoop);
  }
  return counts;
}

// gcc adds a vector's terms to a sum one by one, unfused, and on some processors it keeps fusing
// out of a scalar chain too. It does fuse the iterations that are left over, which it unrolls.
// Where a vector's loads have gaps, it always leaves one over. Where it makes one vector of several
// sums, a product that they share is rounded, and spread. So is one that two arms of a branch
// share, but for in vectors, which have no branches. Where each lane makes a sum of its own, it
// fuses in the lanes, and it is the sums left over that are scalar chains.
std::vector<FusingTable> FusingSurvey::guesses() const {
  struct Chains {
    int fusedLevels;
    Grouping grouping = InnerLoop;
    /// From this level up, sums fuse a product that they share.
    int levelOfSharing = 0;
    int levelOfLanes = 0;  ///< Of an outer loop, if it takes those that it can.
  };
  std::vector<Chains> chains = {{{kLevels},
                                 {kLevels, InnerLoop, kLevels},
                                 {kLevels, InnerLoop, 2},
                                 {kLevels, InnerLoop, 3},
                                 {0},
                                 {2},
                                 {3},
                                 {1},
                                 {4},
                                 {5},
                                 {2, InnerLoopButOne},
                                 {3, InnerLoopButOne},
                                 {1, InnerLoopButOne}}};
  for (const int levelOfLanes : {3, 2, 4}) {
    for (const int fusedLevels : {2, 3, 0})
      chains.push_back({fusedLevels, InnerLoop, 0, levelOfLanes});
  }
  std::vector<FusingTable> ofGcc(chains.size());
  FusingTable ofClang;
  for (const Entry& entry : entries_) {
    const Statement& statement = entry.statement();
    bool hasChain = false;
    const auto goesAcross = [&](size_t guess) {
      return entry.outerLoop >= 0 && chains[guess].levelOfLanes > 0;
    };
    for (const MultiplyAdd& sum : entry.sums) {
      ofClang.insert(ofClang.end(), kSeats, choiceOf(sum, sum.withinExpression()[0]));
      const int shared = choiceOf(sum, asGcc(sum, statement, entry.scop, entry.sums));
      const auto isAlike = [&](const MultiplyAdd& other) { return same(other.sum, sum.sum); };
      const int alone =
          choiceOf(sum, asGcc(sum, statement, entry.scop, filtered(entry.sums, isAlike)));
      const bool isChain = accumulates(sum, statement, entry.loop);
      hasChain = hasChain || isChain;
      for (size_t guess = 0; guess < ofGcc.size(); ++guess) {
        for (const auto& [level, over, nth] : ir::kSeating) {
          const int choice = level >= chains[guess].levelOfSharing ? shared : alone;
          const bool isScalarChain = goesAcross(guess) ? level < chains[guess].levelOfLanes
                                                       : level >= chains[guess].fusedLevels;
          ofGcc[guess].push_back(isChain && isScalarChain ? 0 : choice);
        }
      }
    }
    ofClang.insert(ofClang.end(), kSeats, 0);
    for (size_t guess = 0; guess < ofGcc.size(); ++guess) {
      const int grouping = goesAcross(guess) ? OuterLoop : chains[guess].grouping;
      ofGcc[guess].insert(ofGcc[guess].end(), kSeats, hasChain ? grouping : InnerLoop);
    }
  }
  ofGcc.emplace_back(ofClang.size(), 0);
  std::set<FusingTable> seen;
  std::erase_if(ofGcc, [&](const FusingTable& table) { return !seen.insert(table).second; });
  ofGcc.push_back(std::move(ofClang));
  return ofGcc;
}

Scop FusingSurvey::instrumented(const Scop& region) const {
  const Scop& joined = *joined_.at(&region);
  Scop scop = joined;
  for (const Entry& entry : entries_) {
    if (&entry.scop != &joined) continue;
    Expr seat = integer(kSeats - 1, Scalar::Int);
    if (entry.loop >= 0) {
      const Expr grouping = ir::call("TUNECTL_CHOICE", Scalar::Index,
                                     {integer(static_cast<int64_t>(entry.placeOfGrouping()))});
      const auto [before, total] = lapOf(scop, entry.index, entry.loop);
      seat = seatOf({before, minus(total, grouping)});
      if (entry.outerLoop >= 0) {
        seat = ir::select(binary(Op::Equal, grouping, integer(OuterLoop)),
                          seatOf(lapOf(scop, entry.index, entry.outerLoop)), seat);
      }
    }
    auto number = static_cast<int64_t>(entry.firstRow);
    const Expr named = ir::variable("seat#" + std::to_string(number), Scalar::Int);
    Block& code = scop.statements[entry.index].code;
    code = model::mapMultiplyAdds(code, [&](const MultiplyAdd& sum) {
      return surveyed(sum, plus(integer(kSeats * number++, Scalar::Int), named));
    });
    code.insert(code.begin(), declare(named, seat));
  }
  return scop;
}

Recipe FusingSurvey::stepsFor(const Entry& entry, const FusingTable& table) const {
  Recipe steps;
  const Statement& statement = entry.statement();
  const int grouping = table[entry.placeOfGrouping()];
  const auto sidesAt = [&](int seat) {
    // Where nothing is spared, that seat goes with the other last iterations.
    if (seat == ir::kSparedSeat && grouping != InnerLoopButOne) seat = ir::seatOfLeftover(1, 0);
    size_t row = entry.firstRow;
    return mapped(entry.sums, [&](const MultiplyAdd& sum) {
      return sideOf(sum, table[row++ * kSeats + seat]);
    });
  };
  const auto stepFor = [&](int seat, int level) {
    Contract step{statement.name, sidesAt(seat)};
    if (level == kLevels - 1) return step;
    step.last = int64_t{2} << level;
    step.at = statement.iterators.at(grouping == OuterLoop ? entry.outerLoop : entry.loop);
    if (grouping == InnerLoopButOne) step.spare = 1;
    return step;
  };
  Recipe exceptions;
  auto above = mapped(entry.sums, [](const MultiplyAdd& sum) { return sum.withinExpression()[0]; });
  for (int level = kLevels; level-- > (entry.loop < 0 ? kLevels - 1 : 0);) {
    const std::vector<std::vector<int>> parties = model::partiesAt(level, sidesAt);
    if (const int usual = parties[0][0]; std::exchange(above, sidesAt(usual)) != sidesAt(usual))
      steps.emplace_back(stepFor(usual, level));
    for (const int seat : parties | std::views::drop(1) | std::views::join) {
      Contract step = stepFor(seat, ir::kLevelOfGroup - 1);
      step.over = ir::kSeating[seat].over;
      step.nth = ir::kSeating[seat].nth;
      exceptions.emplace_back(std::move(step));
    }
  }
  extend(steps, exceptions);
  return steps;
}

Recipe FusingSurvey::withChoices(Recipe recipe, const FusingTable& table) const {
  if (table.size() != count_ * kSeats)
    throw InputError("the choices of fusing were made for another kernel");
  std::erase_if(recipe, is<Contract>);
  const auto texts = mapped(recipe, [](const Step& step) { return toString(step); });
  for (const Entry& entry : entries_) {
    const auto [first, end] = needs_.equal_range(entry.statement().name);
    if (std::any_of(first, end, [&](const auto& need) { return !contains(texts, need.second); }))
      continue;
    // Any further join of its region must come later.
    const auto next = std::ranges::find_if(recipe, [&](const Step& step) {
      return is<Target>(step) ||
             (is<Join>(step) &&
              contains(entry.scop.statements, statementOf(step), &Statement::name) &&
              !contains(needs_, toString(step), &decltype(needs_)::value_type::second));
    });
    const Recipe steps = stepsFor(entry, table);
    recipe.insert(next, steps.begin(), steps.end());
  }
  return recipe;
}

}  // namespace tunectl::transform
