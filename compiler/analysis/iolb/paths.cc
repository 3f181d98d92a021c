#include "compiler/analysis/iolb/paths.h"

#include <algorithm>

#include "compiler/analysis/counting.h"

namespace tunectl::analysis {
namespace {

constexpr int kLongestPath = 4;
constexpr int kMostSteps = 300;
/// A path is followed while it serves this share of the instances.
constexpr double kLeastShare = 0.3;
/// In a broadcast, at least this many instances share a value.
constexpr double kLeastSharing = 1.9;

class Search {
 public:
  Search(const Dataflow& graph, const Dataflow::Node& start)
      : graph_(graph), start_(start), instances_(roughCount(start.instances, graph.values)) {}

  std::vector<Path> run() {
    const isl::union_map itself = start_.instances.identity();
    std::vector<Walk> walks = {
        {{"", false, false, 0, isl::union_map::empty(poly::context()), itself}, {&start_}}};
    for (size_t next = 0; next < walks.size() && steps_ < kMostSteps; ++next) {
      const Walk walk = walks[next];
      for (const Dataflow::Read& read : walk.visited.back()->reads) extend(walk, read, walks);
    }
    return found_;
  }

 private:
  struct Walk {
    Path path;
    std::vector<const Dataflow::Node*> visited;
  };

  double sizeOf(const isl::union_set& set) const { return roughCount(set, graph_.values); }

  /// Clamps and wrap-arounds make a relation piecewise, and their few instances would spoil it.
  isl::union_map mainPiece(const isl::union_map& step) const {
    if (step.as_map().n_basic_map() == 1) return step;
    std::vector<isl::map> pieces;
    step.as_map().foreach_basic_map([&](const isl::basic_map& one) { pieces.emplace_back(one); });
    return std::ranges::max(pieces, {}, [&](const isl::map& one) { return sizeOf(one.domain()); });
  }

  void extend(const Walk& walk, const Dataflow::Read& read, std::vector<Walk>& walks) {
    ++steps_;
    const Path& before = walk.path;
    const auto taking = [&](const isl::union_map& step, bool isChain) {
      const bool isFirst = before.length == 0;
      const std::string text = isFirst ? read.text : before.text + " <- " + read.text;
      const isl::union_map trail = before.trail.intersect_domain(step.domain()).unite(step);
      const bool accumulates = isChain && isFirst && read.accumulates;
      return Path{text, isChain, accumulates, before.length + 1, trail, step};
    };
    const isl::union_map whole = before.end.apply_range(read.source).coalesce();
    const double served = sizeOf(whole.domain());
    if (served < kLeastShare * instances_) return;
    if (kLeastSharing * sizeOf(whole.range()) <= served)
      return found_.push_back(taking(whole, false));

    for (const Dataflow::Node& node : graph_.nodes) {
      isl::union_map step = whole.intersect_range(node.instances.space());
      if (step.is_empty()) continue;
      // A reduction is one chain along all its loops, in whatever order its terms are taken.
      if (!taking(step, &node == &start_).accumulates) step = mainPiece(step);
      if (sizeOf(step.domain()) < kLeastShare * instances_) continue;
      if (&node == &start_) {
        found_.push_back(taking(step, true));
      } else if (before.length + 1 < kLongestPath && !contains(walk.visited, &node)) {
        walks.push_back({taking(step, false), walk.visited});
        walks.back().visited.push_back(&node);
      }
    }
  }

  const Dataflow& graph_;
  const Dataflow::Node& start_;
  double instances_;
  int steps_ = 0;
  std::vector<Path> found_;
};

}  // namespace

std::vector<Path> pathsFrom(const Dataflow& graph, const Dataflow::Node& node) {
  return Search(graph, node).run();
}

Subspace kernelOf(const Path& path, const isl::union_map& place, int dimensions) {
  const isl::union_map met =
      (path.isChain ? path.trail.unite(place.domain().identity()) : path.trail).apply_domain(place);
  const isl::set gaps =
      met.apply_range(met.reverse()).deltas().extract_set(poly::space(dimensions));
  std::vector<Subspace::Vector> normals;
  for (const std::vector<int64_t>& equality : poly::equalities(gaps.project_out_all_params()))
    normals.emplace_back(equality.begin(), equality.end());
  return Subspace(dimensions, normals).complement();
}

}  // namespace tunectl::analysis
