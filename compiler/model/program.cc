#include "compiler/model/program.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/model/inspector.h"

namespace tunectl::model {
namespace {

/// For a symbol whose value nothing suggests.
constexpr int64_t kGuessedSize = 256;

/// Tuned code must know how much of each array it touches, to store it or to test it for overlap.
void requireKnownExtents(const Scop& scop) {
  for (const Statement& statement : scop.statements) {
    for (const Access& access : statement.accesses) {
      if (!scop.array(access.array()).isTemporary || hasKnownExtent(access)) continue;
      throw InputError(
          {statement.location,
           fmt::format("'{}' is declared in the loops and indexed by data", access.array()),
           "declare it before the loops"});
    }
    inspectorOf(scop, statement);
  }
}

}  // namespace

Program::Program(ir::Kernel kernel) : kernel_(std::move(kernel)) {
  int statements = 0;
  for (const ir::Region& region : kernel_.regions) {
    scops_.emplace_back();
    try {
      const poly::OperationLimit limit(kOperationLimit);
      auto scop = std::make_shared<Scop>(extractScop(region, statements));
      scop->relaxed = kernel_.relaxed;
      requireKnownExtents(*scop);
      statements += static_cast<int>(scop->statements.size());
      if (std::ranges::none_of(scop->original.children, &Schedule::isLoop)) {
        throw InputError({region.location, "these loops never run a statement"});
      }
      scops_.back() = std::move(scop);
    } catch (const InputError& error) {
      kernel_.notes.push_back(error.diagnostic());
    } catch (const isl::exception&) {
      kernel_.notes.push_back(
          {region.location, "the bounds and conditions of these loops are too intricate to analyse",
           "mark a smaller part with #pragma scop and #pragma endscop"});
    }
  }
  if (std::ranges::count(scops_, nullptr) == std::ssize(scops_)) {
    throw InputError(kernel_.notes.back());
  }
}

std::vector<const Access*> accessesTo(const Scop& scop, const std::string& array) {
  std::vector<const Access*> found;
  for (const Statement& statement : scop.statements) {
    for (const Access& access : statement.accesses) {
      if (access.array() == array) found.push_back(&access);
    }
  }
  return found;
}

bool isWritten(const Scop& scop, const std::string& array) {
  const auto isOfIt = [&](const Expr& node) {
    return node->op == Op::Element && node->name == array;
  };
  return anyOf(scop.exitValues, isOfIt) ||
         contains(accessesTo(scop, array), true, &Access::isWrite);
}

bool mayChange(const Scop& scop, const Expr& node) {
  if (node->op == Op::Element) return isWritten(scop, node->name);
  return node->op == Op::Variable && node->type != Scalar::Index && !scop.isSymbol(node->name);
}

std::vector<std::pair<std::string, std::string>> pairsThatMayOverlap(const Scop& scop) {
  std::map<std::string, bool> used;
  for (const Array& array : scop.arrays) {
    const bool written = isWritten(scop, array.name);
    if (!array.isTemporary && (written || !accessesTo(scop, array.name).empty()))
      used[array.name] = written;
  }
  std::vector<std::pair<std::string, std::string>> pairs;
  for (auto first = used.begin(); first != used.end(); ++first) {
    const Array& a = scop.array(first->first);
    // Rows that are reached through pointers may overlap each other.
    if (first->second && pointerLevels(a) > 0) pairs.emplace_back(a.name, a.name);
    for (auto second = std::next(first); second != used.end(); ++second) {
      const Array& b = scop.array(second->first);
      const bool apart = (a.separate && b.separate) || (!a.group.empty() && a.group == b.group);
      if (!apart && (first->second || second->second)) pairs.emplace_back(a.name, b.name);
    }
  }
  return pairs;
}

Sizes likelyValues(const Scop& scop, const Sizes& sizes) {
  Sizes values;
  for (const ir::Symbol& symbol : scop.symbols) {
    if (symbol.type != Scalar::Index) continue;
    const auto value = symbol.estimate ? ir::evaluate(symbol.estimate, sizes) : std::nullopt;
    values[symbol.name] = value.value_or(kGuessedSize);
  }
  return values;
}

isl::set likelyDomain(const Scop& scop, int statement, const Sizes& sizes) {
  return poly::fixParameters(scop.statements[statement].domain, likelyValues(scop, sizes));
}

double estimateVolume(const isl::set& set) {
  if (set.is_empty()) return 0;
  if (poly::dimensions(set) == 0) return 1;
  if (set.n_basic_set() > 1) {
    double all = 0;
    set.foreach_basic_set([&](const isl::basic_set& part) { all += estimateVolume(part); });
    return all;
  }
  const auto lowest = poly::integer(set.dim_min_val(0));
  const auto highest = poly::integer(set.dim_max_val(0));
  if (!lowest || !highest) return 0;
  const int64_t extent = *highest - *lowest + 1;
  // Two slices, at the Gauss points, integrate a cubic exactly; a deep nest makes do with one.
  const std::vector<double> places =
      poly::dimensions(set) <= 3 ? std::vector{0.2113, 0.7887} : std::vector{0.5};
  double sum = 0;
  for (const double place : places) {
    const int64_t at = *lowest + static_cast<int64_t>(place * extent);
    const double slice = estimateVolume(poly::slice(set, 0, at));
    sum += slice > 0 ? slice : estimateVolume(poly::slice(set, 0, *highest)) / 2;
  }
  return sum / places.size() * extent;
}

}  // namespace tunectl::model
