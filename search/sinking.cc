// for k { A; for j { B } }  ->  for k { for j { if (j == k) A; B } }
//
// Where a loop finishes one element and then applies it to the rest, or gathers the rest into one,
// the two loops become a band: they can be exchanged and tiled.

#include <algorithm>

#include "compiler/transform/recipe.h"
#include "search/restructure.h"

namespace tunectl::search {
namespace {

using Route = std::vector<transform::Argument>;
using Routes = std::map<int, Route>;

transform::Argument placeAt(int64_t place) { return {.constant = place, .isPlace = true}; }

class Sinker {
 public:
  Sinker(const model::Scop& scop, const Schedule& outer, const Schedule& inner)
      : scop_(scop), outer_(outer), inner_(inner) {}

  std::string step(const Schedule& nest) {
    visit(nest);
    transform::Step step{"schedule"};
    for (const auto& [statement, route] : routes_)
      step.clauses.push_back({scop_.statements[statement].name, route});
    return transform::toString({step});
  }

 private:
  void addRows(const Schedule& loop, const Schedule& within) {
    for (const int statement : model::statementsOf(within))
      routes_[statement].push_back(
          sumOf(poly::terms(loop.rows.at(statement).value), scop_.statements[statement]));
  }

  void visitAt(const Schedule& node, int64_t place) {
    for (const int statement : model::statementsOf(node))
      routes_[statement].push_back(placeAt(place));
    if (node.isLoop()) visit(node);
  }

  void visit(const Schedule& loop) {
    addRows(loop, loop);
    int64_t place = 0;
    if (&loop != &outer_) {
      if (loop.children.size() == 1 && loop.children[0].isLoop()) return visit(loop.children[0]);
      for (const Schedule& child : loop.children) visitAt(child, place++);
      return;
    }
    for (const Schedule& child : loop.children) {
      if (&child == &inner_) continue;
      addRows(outer_, child);
      visitAt(child, place++);
    }
    addRows(inner_, inner_);
    for (const Schedule& child : inner_.children) visitAt(child, place++);
  }

  const model::Scop& scop_;
  const Schedule& outer_;
  const Schedule& inner_;
  Routes routes_;
};

}  // namespace

bool sinkOntoDiagonal(Draft& draft, const LoopName& nest) {
  const Schedule& whole = draft.node(nest);
  const std::vector<LoopName> chain = draft.chainFrom(nest);
  const Schedule& outer = draft.node(chain.back());
  const Schedule& inner = *std::ranges::max_element(outer.children, {}, depthOf);
  const auto isAsDeep = [&](const Schedule& child) { return depthOf(child) == depthOf(inner); };
  if (!inner.isLoop() || std::ranges::count_if(outer.children, isAsDeep) > 1) return false;
  return draft.tryApply(Sinker(draft.scop(), outer, inner).step(whole), model::statementsOf(whole));
}

}  // namespace tunectl::search
