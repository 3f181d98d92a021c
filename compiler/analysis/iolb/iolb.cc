#include "compiler/analysis/iolb/iolb.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "compiler/analysis/counting.h"

namespace tunectl::analysis {
namespace {

/// For one kind of argument about one statement.
constexpr unsigned long kArgumentOperations = 8'000'000;

std::string dividedBy(const std::string& base, const Rational& power) {
  if (power == 0) return "";
  if (power == 1) return "/" + base;
  if (power == Rational(1, 2)) return fmt::format("/sqrt({})", base);
  return fmt::format(power.get_den() == 1 ? fmt::runtime("/({})^{}") : fmt::runtime("/({})^({})"),
                     base, power.get_str());
}

std::string overMemory(const Polynomial& sizes, const Rational& power, const std::string& memory) {
  if (power == 0) return textOf(sizes);
  if (power == 1 || power == Rational(1, 2)) return factorOf(sizes) + dividedBy(memory, power);
  return fmt::format("{}/{}^({})", factorOf(sizes), memory, power.get_str());
}

/// Nothing where it rests on a loop being short that grows with the sizes.
std::optional<LeadingTerm> leadingTermOf(const Argument& argument) {
  double factor = 1;
  for (const auto& [extent, power] : argument.small) {
    if (extent.degree() > 0) return std::nullopt;
    factor /= std::pow(valueAt(extent, {}), power.get_d());
  }
  if (argument.spared.degree() >= argument.main.degree() && !argument.spared.isZero())
    return std::nullopt;
  return LeadingTerm{leadingPart(argument.main) * recognise(factor), argument.power};
}

std::pair<int, Rational> growthOf(const LeadingTerm& term) {
  return {term.sizes.isZero() ? -1 : term.sizes.degree(), -term.power};
}

}  // namespace

void LeadingTerm::add(const LeadingTerm& other) {
  if (growthOf(other) == growthOf(*this)) {
    sizes += other.sizes;
  } else if (growthOf(other) > growthOf(*this)) {
    *this = other;
  }
}

std::string LeadingTerm::toString(const std::string& memory) const {
  return overMemory(sizes, power, memory);
}

LowerBounds::LowerBounds(const Dataflow& graph, std::chrono::milliseconds patience)
    : graph_(graph), inputs_(count(graph.inputs, graph.values)) {
  std::multimap<double, const Dataflow::Node*, std::greater<>> busiestFirst;
  for (const Dataflow::Node& node : graph.nodes) {
    if (node.statement->depth() > 1)
      busiestFirst.emplace(roughCount(node.instances, graph.values), &node);
  }
  const poly::TimeLimit time(patience);
  const auto attempt = [&](const auto& work) {
    try {
      const poly::OperationLimit limit(kArgumentOperations);
      work();
    } catch (const isl::exception&) {
      isComplete_ = false;
    }
  };
  for (const auto& [instances, node] : busiestFirst) {
    if (instances == 0) break;
    attempt([&, node = node] { extend(arguments_, partitionArguments(graph, *node)); });
    attempt([&, node = node] {
      if (auto argument = wavefrontArgument(graph, *node)) arguments_.push_back(*argument);
    });
  }
}

std::vector<const Argument*> LowerBounds::disjointAmong(
    const std::vector<const Argument*>& ranked) const {
  std::vector<const Argument*> taken;
  for (const Argument* argument : ranked) {
    const auto isApart = [&](const Argument* other) {
      return other != argument &&
             isEmptyAt(other->values.intersect(argument->values), graph_.values);
    };
    if (std::ranges::all_of(taken, isApart)) taken.push_back(argument);
  }
  return taken;
}

std::vector<const Argument*> LowerBounds::byGrowth() const {
  std::vector<const Argument*> ranked;
  for (const Argument& argument : arguments_) {
    if (leadingTermOf(argument)) ranked.push_back(&argument);
  }
  std::ranges::stable_sort(ranked, std::greater(), [&](const Argument* argument) {
    const LeadingTerm term = *leadingTermOf(*argument);
    return std::pair(growthOf(term), valueAt(term.sizes, graph_.values));
  });
  return ranked;
}

std::vector<const Argument*> LowerBounds::argumentsFor(double words) const {
  std::vector<const Argument*> ranked;
  for (const Argument& argument : arguments_) {
    if (argument.reloads(words) > 0) ranked.push_back(&argument);
  }
  std::ranges::stable_sort(ranked, std::greater(),
                           [&](const Argument* argument) { return argument->reloads(words); });
  const LeadingTerm leading = leadingTerm();
  for (const Argument* argument : byGrowth()) {
    if (growthOf(*leadingTermOf(*argument)) == growthOf(leading)) ranked.push_back(argument);
  }
  return disjointAmong(ranked);
}

double LowerBounds::loads(double words) const {
  double loads = valueAt(inputs_, graph_.values);
  for (const Argument* argument : argumentsFor(words))
    loads += std::max(0.0, argument->reloads(words));
  return loads;
}

LeadingTerm LowerBounds::leadingTerm() const {
  LeadingTerm leading{leadingPart(inputs_), 0};
  for (const Argument* argument : disjointAmong(byGrowth())) leading.add(*leadingTermOf(*argument));
  return leading;
}

std::string formulaOf(const Argument& argument, const std::string& memory) {
  std::string text = overMemory(argument.main, argument.power, memory);
  for (const auto& [extent, power] : argument.small)
    text += dividedBy(power == 1 ? factorOf(extent) : textOf(extent), power);
  const Polynomial less = argument.held * Polynomial::variable(memory) + argument.spared;
  return fmt::format("max(0, {} - {})", text, factorOf(less));
}

}  // namespace tunectl::analysis
