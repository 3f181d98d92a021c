#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "compiler/analysis/counting.h"
#include "compiler/analysis/iolb/argument.h"
#include "compiler/analysis/iolb/paths.h"

namespace tunectl::analysis {
namespace {

/// Two paths are made disjoint if that takes no more than this share of the instances.
constexpr double kMostTrimmed = 0.25;
constexpr int kDeepestJoined = 4;
constexpr size_t kMostSmallLoops = 3;
/// No loop of more iterations is tried as a small one.
constexpr double kLongestSmallLoop = 512;

struct Projection {
  Path path;
  Subspace kernel;
};

/// The instances that an argument counts, each at a point of its own.
struct Subject {
  std::vector<const Dataflow::Node*> nodes;
  isl::union_map place;  ///< { instance -> point }
  std::vector<Projection> projections;

  int depth() const { return nodes[0]->statement->depth(); }
};

/// Of the chains that are no reduction, only independent ones are of use, and the straightest
/// leave the fewest instances at the domain's faces.
Subject subjectOf(const Dataflow::Node& node, const std::vector<Path>& paths,
                  const std::vector<int>& order) {
  const int depth = node.statement->depth();
  const isl::map place = poly::named(poly::selection(depth, order), node.statement->name, "");
  Subject subject{{&node}, place.intersect_domain(node.instances)};
  std::vector<Projection> all;
  for (const Path& path : paths) all.push_back({path, kernelOf(path, subject.place, depth)});
  const auto isOptional = [](const Path& path) { return path.isChain && !path.accumulates; };
  std::ranges::stable_sort(all, {}, [&](const Projection& one) {
    return isOptional(one.path) ? std::pair(one.kernel.rank(), one.kernel.skew())
                                : std::pair(0, 0.0);
  });
  Subspace spanned(depth, {});
  for (const Projection& one : all) {
    const Subspace wider = spanned + one.kernel;
    if (one.kernel.isWhole() || (isOptional(one.path) && wider == spanned)) continue;
    subject.projections.push_back(one);
    if (one.path.isChain) spanned = wider;
  }
  return subject;
}

/// Nothing unless the two lie side by side, and each projection of the first holds for both.
std::optional<Subject> joined(const Subject& first, const Subject& second) {
  if (!first.place.range().is_disjoint(second.place.range())) return std::nullopt;
  Subject both{first.nodes, first.place.unite(second.place)};
  both.nodes.push_back(second.nodes[0]);
  for (const auto& [path, kernel] : first.projections) {
    const auto continues = [&, &path = path, &kernel = kernel](const Projection& other) {
      if (other.kernel != kernel || other.path.isChain != path.isChain) return false;
      Path merged = path;
      merged.trail = path.trail.unite(other.path.trail);
      merged.end = path.end.unite(other.path.end);
      if (kernelOf(merged, both.place, first.depth()) != kernel) return false;
      both.projections.push_back({merged, kernel});
      return true;
    };
    if (std::ranges::none_of(second.projections, continues)) return std::nullopt;
  }
  return both;
}

class Builder {
 public:
  Builder(const Dataflow& graph, const Subject& subject) : graph_(graph), subject_(subject) {
    for (const Projection& one : subject.projections) {
      if (!contains(kernels_, one.kernel)) kernels_.push_back(one.kernel);
    }
  }

  /// One with no small loop, and one for each further loop that helps as a small one.
  void addArguments(std::vector<Argument>& arguments) {
    if (kernels_.empty()) return;
    const std::vector<Loop> loops = shortestLoops();
    std::vector<Subspace> kernels = kernels_;
    std::optional<Rational> leastSum;
    for (size_t small = 0; small <= loops.size(); ++small) {
      if (small > 0)
        kernels.push_back(Subspace::axis(subject_.depth(), loops[small - 1].position).complement());
      const auto exponents = exponentsFor(kernels, kernels_.size());
      if (!exponents) continue;
      const Rational sum = std::accumulate(exponents->begin(),
                                           exponents->begin() + std::ssize(kernels_), Rational(0));
      if (sum <= 1) return;
      if (leastSum && sum >= *leastSum) continue;
      leastSum = sum;
      arguments.push_back(argumentFor(*exponents, sum, loops));
    }
  }

 private:
  struct Loop {
    int position;
    Polynomial extent;
  };
  /// A projection in use. Those of one pool may map to the same values.
  struct Use {
    const Projection* projection;
    Rational exponent;
    size_t pool;
  };

  std::vector<Loop> shortestLoops() const {
    const isl::set points = subject_.place.range().as_set();
    const auto length = [&](const Loop& loop) { return valueAt(loop.extent, graph_.values); };
    std::vector<Loop> loops;
    for (int position = 0; position < subject_.depth(); ++position) {
      const isl::set taken = points.apply(poly::variable(subject_.depth(), position).as_map());
      loops.push_back({position, count(taken, graph_.values)});
    }
    std::erase_if(loops, [&](const Loop& loop) { return length(loop) > kLongestSmallLoop; });
    std::ranges::stable_sort(loops, {}, length);
    loops.resize(std::min(loops.size(), kMostSmallLoops));
    return loops;
  }

  /// Projections with one kernel share its exponent, if they map to different values.
  std::vector<Use> usesFor(const std::vector<Rational>& exponents) const {
    std::vector<Use> uses;
    for (size_t k = 0; k < kernels_.size(); ++k) {
      const size_t first = uses.size();
      isl::union_set taken = isl::union_set::empty(poly::context());
      for (const Projection& one : subject_.projections) {
        if (exponents[k] == 0 || one.kernel != kernels_[k]) continue;
        if (!isEmptyAt(taken.intersect(one.path.trail.range()), graph_.values)) continue;
        taken = taken.unite(one.path.trail.range());
        uses.push_back({&one, 0, uses.size()});
      }
      for (size_t i = first; i < uses.size(); ++i)
        uses[i].exponent = exponents[k] / (uses.size() - first);
    }
    return uses;
  }

  /// The instances that have every path and end no broadcast, less those whose paths cross where
  /// they are few. Where they are many, the paths are pooled.
  isl::union_set countedInstances(std::vector<Use>& uses) const {
    isl::union_set counted = subject_.place.domain();
    for (const Use& use : uses) counted = counted.intersect(use.projection->path.end.domain());
    for (const Use& use : uses) {
      if (!use.projection->path.isChain)
        counted = counted.subtract(counted.apply(use.projection->path.end));
    }
    const auto sizeOf = [&](const isl::union_set& set) { return roughCount(set, graph_.values); };
    for (size_t i = 0; i < uses.size(); ++i) {
      for (size_t j = 0; j < i; ++j) {
        if (uses[i].pool == uses[j].pool) continue;
        counted = counted.coalesce();
        const isl::union_map a = uses[i].projection->path.trail.intersect_domain(counted);
        const isl::union_map b = uses[j].projection->path.trail.intersect_domain(counted);
        const isl::union_set shared = a.range().intersect(b.range()).coalesce();
        if (shared.is_empty()) continue;
        const isl::union_set crossing = std::ranges::min(
            {a.intersect_range(shared).domain(), b.intersect_range(shared).domain()}, {}, sizeOf);
        if (sizeOf(crossing) <= kMostTrimmed * sizeOf(counted)) {
          counted = counted.subtract(crossing);
          continue;
        }
        const size_t absorbed = uses[i].pool;
        for (Use& use : uses) use.pool = use.pool == absorbed ? uses[j].pool : use.pool;
      }
    }
    return counted.coalesce();
  }

  Argument argumentFor(const std::vector<Rational>& exponents, const Rational& sum,
                       const std::vector<Loop>& loops) const {
    std::vector<Use> uses = usesFor(exponents);
    const isl::union_set counted = countedInstances(uses);
    const model::Names& iterators = subject_.nodes[0]->statement->iterators;
    Argument argument{"K-partition", {}, {}, isl::union_set::empty(poly::context())};
    for (const Dataflow::Node* node : subject_.nodes)
      argument.statements.push_back(node->statement->name);

    isl::union_set sources = argument.values;
    std::map<size_t, Rational> pools;
    for (const auto& [projection, exponent, pool] : uses) {
      const Path& path = projection->path;
      argument.values = argument.values.unite(counted.apply(path.trail)).coalesce();
      sources = sources.unite(counted.apply(path.end).subtract(counted)).coalesce();
      pools[pool] += exponent;
      argument.reasons.push_back(fmt::format(
          "onto {} to the power {}, by the {} {}{}",
          projection->kernel.complement().toString(iterators), exponent.get_str(),
          path.isChain ? "chain" : "broadcast of", path.text,
          std::ranges::count(uses, pool, &Use::pool) > 1 ? ", which meets another" : ""));
    }
    const double sigma = sum.get_d();
    double shares = 1;
    for (const auto& [pool, exponent] : pools)
      shares *= std::pow(exponent.get_d() / sigma, exponent.get_d());
    double smallness = 1;
    for (size_t k = kernels_.size(); k < exponents.size(); ++k) {
      if (exponents[k] == 0) continue;
      const Loop& loop = loops[k - kernels_.size()];
      argument.small.emplace_back(loop.extent, exponents[k]);
      smallness *= std::pow(valueAt(loop.extent, graph_.values), exponents[k].get_d());
      argument.reasons.push_back(fmt::format("onto ({}) to the power {}, which has {} values",
                                             iterators[loop.position], exponents[k].get_str(),
                                             textOf(loop.extent)));
    }

    const Polynomial instances = count(counted, graph_.values);
    argument.power = sum - 1;
    argument.main =
        instances * recognise(std::pow(sigma - 1, sigma - 1) / (shares * std::pow(sigma, sigma)));
    argument.held = Polynomial(1 / argument.power);
    argument.spared = count(sources, graph_.values);
    argument.reloads = [sigma, work = valueAt(instances, graph_.values) / (shares * smallness),
                        spared = valueAt(argument.spared, graph_.values)](double words) {
      constexpr double kBelowRounding = 1 - 1e-12;
      const double segment = std::max(1.0, std::round(words / (sigma - 1)));
      const double segments = kBelowRounding * work / std::pow(words + segment, sigma);
      return segment * (std::ceil(segments) - 1) - spared;
    };
    return argument;
  }

  const Dataflow& graph_;
  const Subject& subject_;
  std::vector<Subspace> kernels_;
};

bool sharesArrays(const Statement& a, const Statement& b) {
  const auto isShared = [&](const Access& access) { return b.touches(access.array()); };
  return std::ranges::count_if(a.accesses, isShared) > 1;
}

}  // namespace

std::vector<Argument> partitionArguments(const Dataflow& graph, const Dataflow::Node& node) {
  std::vector<int> order = indices(node.statement->depth());
  Subject subject = subjectOf(node, pathsFrom(graph, node), order);
  std::vector<Argument> arguments;
  Builder(graph, subject).addArguments(arguments);
  if (arguments.empty() || subject.depth() > kDeepestJoined) return arguments;

  // A factorisation does one product in several statements, which must be counted as one.
  for (const Dataflow::Node& other : graph.nodes) {
    if (&other <= &node || other.statement->depth() != subject.depth() ||
        !sharesArrays(*node.statement, *other.statement)) {
      continue;
    }
    std::vector<Path> paths = pathsFrom(graph, other);
    std::erase_if(paths, [](const Path& path) { return path.length > 1; });
    std::ranges::sort(order);
    std::optional<Subject> both;
    do {
      both = joined(subject, subjectOf(other, paths, order));
    } while (!both && std::ranges::next_permutation(order).found);
    if (both) subject = *both;
  }
  if (subject.nodes.size() > 1) Builder(graph, subject).addArguments(arguments);
  return arguments;
}

}  // namespace tunectl::analysis
