#include "compiler/codegen/nest.h"

#include <algorithm>
#include <utility>

#include "compiler/codegen/accumulators.h"
#include "compiler/codegen/buffers.h"
#include "compiler/codegen/offload.h"
#include "compiler/codegen/packs.h"
#include "compiler/codegen/rounding.h"
#include "compiler/codegen/selects.h"
#include "compiler/codegen/stages.h"
#include "compiler/ir/linear.h"

namespace tunectl::codegen {
namespace {

using model::Schedule;

class Builder {
 public:
  Builder(const model::Plan& plan, Storage& storage)
      : plan_(plan), storage_(storage), offloading_(plan, storage) {
    for (const int index : model::statementsOf(plan.schedule)) {
      const model::Statement& statement = plan.scop->statements[index];
      const Names counters = countersAround(plan.schedule, index);
      const isl::multi_aff time = model::timeOf(plan.schedule, index, statement.depth());
      const auto iterators = model::iteratorsOf(statement, time, counters);
      const auto restate = [&](const ir::Expr& expr) {
        return ir::simplify(ir::substitute(expr, iterators));
      };
      model::Statement placed = statement;
      placed.code = offloading_.relocated(index);
      const ir::Block written = ir::mapExpressions(
          plan.isWrittenAsXfor ? placed.code : withExplicitRounding(placed, *plan.scop), restate);
      const auto loops = model::loopsAround(plan.schedule, index);
      const bool inLanes = !loops.empty() && loops.back()->mark == Mark::Vector;
      ir::Block code = inLanes ? withoutBranches(written) : written;
      for (const std::string& array : arraysWithIdleStores(written, code)) {
        if (storage.arrays.contains(array) && !storage.arrays.at(array).base.empty())
          storage.spared.insert(array);
      }
      const Piece whole(counters, statement.domain.apply(time.as_map()), std::move(code));
      packed_.emplace(index, applyPacks(plan, index, whole, restate, storage));
      if (const auto hints = plan.hints.find(index); hints != plan.hints.end()) {
        for (const auto& piece : packed_.at(index).pieces) piece->hints = hints->second;
      }
    }
  }

  std::vector<Nest> children(const Schedule& parent, size_t depth) {
    std::vector<Nest> nests;
    for (const Schedule& child : parent.children) {
      for (const int statement : model::statementsOf(child)) {
        for (auto& [at, copy] : packed_.at(statement).copies) {
          if (at == depth) nests.push_back(std::move(copy));
        }
      }
      if (child.isLeaf()) {
        for (const auto& piece : packed_.at(child.statement).pieces)
          nests.push_back({.piece = piece});
        continue;
      }
      Nest loop{counterOf(child, depth), child.mark, child.count, child.width};
      std::vector<Nest> inside = children(child, depth + 1);
      if (child.mark != Mark::Vector) {
        applyStages(child, depth + 1, inside);
        const int around = static_cast<int>(depth);
        offloading_.wrap(child, around, around + 1, inside);
        loop.children = std::move(inside);
        std::vector<Nest> whole = {std::move(loop)};
        offloading_.wrap(child, around, around, whole);
        if (depth == 0) applyStages(child, 0, whole);
        // An outermost nest is timed as one with its copies.
        nests.push_back(whole.size() == 1 ? std::move(whole[0])
                                          : Nest{.children = std::move(whole)});
        continue;
      }
      for (const Nest& piece : inside) nests.emplace_back(loop).children = {piece};
    }
    return nests;
  }

 private:
  void applyStages(const Schedule& scope, size_t depth, std::vector<Nest>& nests) {
    for (const model::Stage& stage : plan_.stages) {
      if (std::cmp_equal(stage.depth, depth) && scope.holds(stage.statement))
        applyStage(plan_, stage, nests, storage_);
    }
  }

  const model::Plan& plan_;
  Storage& storage_;
  Offloading offloading_;
  std::map<int, Packed> packed_;
};

void descend(const Nest& nest, std::vector<const Nest*>& loops, std::vector<Descent>& found) {
  for (const Nest& child : nest.children) {
    if (child.piece) {
      found.push_back({child.piece.get(), loops});
      continue;
    }
    loops.push_back(&child);
    descend(child, loops, found);
    loops.pop_back();
  }
}

}  // namespace

Piece::Piece(Names counters, const isl::set& points, ir::Block code)
    : code(std::move(code)),
      counters_(std::move(counters)),
      points_(points.detect_equalities().coalesce()),
      shadows_(counters_.size() + 1) {
  for (isl::basic_set part : poly::parts(points_)) {
    for (int count = depth(); count >= 0; --count) {
      part = poly::shadow(part, count);
      shadows_[count].push_back(part);
    }
  }
}

bool Nest::isInnermost() const {
  return !counter.empty() && !isPoint() && std::ranges::all_of(children, [](const Nest& child) {
    return child.piece || child.isPoint();
  });
}

std::vector<Descent> piecesIn(const Nest& nest) {
  std::vector<const Nest*> loops;
  std::vector<Descent> found;
  descend(nest, loops, found);
  return found;
}

std::string counterOf(const Schedule& loop, size_t depth) {
  return loop.rows.begin()->second.name + "#at" + std::to_string(depth);
}

Names countersAround(const Schedule& root, int statement) {
  Names counters;
  for (const Schedule* loop : model::loopsAround(root, statement)) {
    counters.push_back(counterOf(*loop, counters.size()));
  }
  return counters;
}

Nest buildNest(const model::Plan& plan, Storage& storage) {
  for (const ir::Array& array : plan.scop->arrays) {
    if (!array.base.empty()) storage.arrays.emplace(array.name, array);
  }
  Nest root{.children = Builder(plan, storage).children(plan.schedule, 0)};
  storeTemporaries(plan, root, storage);
  if (!plan.isWrittenAsXfor && !plan.offload) holdAccumulators(root, storage);
  return root;
}

}  // namespace tunectl::codegen
