#include <algorithm>

#include "compiler/ir/folds.h"
#include "compiler/model/dependences.h"
#include "compiler/model/privatize.h"
#include "compiler/model/program.h"
#include "compiler/transform/recipe.h"
#include "search/restructure.h"

namespace tunectl::search {
namespace {

/// A work array is one that every iteration of the loops around its uses fills anew, in one place.
void expandWorkArray(Draft& draft, const ir::Array& array) {
  const model::Scop& scop = draft.scop();
  int first = -1;
  size_t depth = SIZE_MAX;
  for (const int index : model::statementsOf(scop.original)) {
    const model::Statement& statement = scop.statements[index];
    for (const model::Access& access : statement.accesses) {
      if (access.array() != array.name) continue;
      if (first < 0) first = index;
      const auto indexes = [&](const std::string& iterator) {
        return ir::mentions(access.element, iterator);
      };
      const size_t unused =
          std::ranges::find_if(statement.iterators, indexes) - statement.iterators.begin();
      depth = std::min({depth, unused, model::commonLoops(scop.original, first, index).size()});
    }
  }
  if (first < 0 || (!array.base.empty() && depth < array.strides.size())) return;
  const model::Statement statement = scop.statements[first];
  while (depth > 0 && !draft.apply(fmt::format("expand({}, at={}.{})", array.name, statement.name,
                                               statement.iterators[depth - 1]))) {
    --depth;
  }
}

/// Each phase of a time loop may fill and use up a row of the array on its own.
void expandInPhases(Draft& draft, const std::string& array) {
  const std::shared_ptr<const model::Scop> scop = draft.plan().scop;
  for (const int index : model::statementsOf(scop->original)) {
    const model::Statement statement = draft.scop().statements[index];
    const auto read = std::ranges::find_if(statement.accesses, [&](const model::Access& access) {
      return access.array() == array && !access.isWrite;
    });
    if (read == statement.accesses.end() || statement.depth() < 3 ||
        ir::mentions(read->element, statement.iterators[0])) {
      continue;
    }
    for (int depth = statement.depth() - 1; depth > 1; --depth) {
      if (draft.apply(fmt::format("expand({}, at={}.{})", array, statement.name,
                                  statement.iterators[depth - 1])))
        break;
    }
  }
}

/// Frees the order of all folds into an array, where a loop accumulates in it.
void reassociateFolds(Draft& draft) {
  std::map<std::string, std::set<std::string>> folders;
  std::set<std::string> accumulated;
  for (const int index : model::statementsOf(draft.scop().original)) {
    const model::Statement& statement = draft.scop().statements[index];
    ir::visitStatements(statement.code, [&](const ir::Stmt& stmt) {
      const auto fold = ir::asFold(stmt);
      if (!fold || !(draft.scop().relaxed || ir::isInteger(fold->target->type))) return;
      folders[fold->target->name].insert(statement.name);
      for (const std::string& iterator : statement.iterators) {
        if (!ir::mentions(fold->target, iterator)) accumulated.insert(fold->target->name);
      }
    });
  }
  std::set<std::string> names;
  for (const std::string& array : accumulated) names.merge(folders[array]);
  if (!names.empty()) draft.apply(fmt::format("reassociate({})", fmt::join(names, ", ")));
}

/// Where one iteration of its innermost loop writes an element that all of them read, as a pivot
/// is: the sum that is zero there.
std::optional<std::string> pivotOf(const model::Statement& statement) {
  for (const model::Access& write : statement.accesses) {
    for (const model::Access& read : statement.accesses) {
      if (!write.isWrite || read.isWrite || read.array() != write.array() || !read.isRegular ||
          !write.isRegular || statement.iterators.empty() ||
          ir::mentions(read.element, statement.iterators.back())) {
        continue;
      }
      const isl::set meeting = write.relation.intersect(read.relation).domain();
      if (meeting.is_empty()) continue;
      for (const poly::Constraint& constraint : poly::constraints(meeting.affine_hull())) {
        if (poly::hasFloors(constraint.aff)) continue;
        const int64_t sign = poly::coefficient(constraint.aff, statement.depth() - 1);
        if (sign == 0) continue;
        const poly::Terms terms = poly::terms(sign > 0 ? constraint.aff : constraint.aff.neg());
        transform::Argument sum{.constant = terms.constant};
        for (size_t i = terms.variables.size(); i-- > 0;) {
          if (terms.variables[i] != 0)
            sum.terms.push_back({terms.variables[i], statement.iterators[i]});
        }
        for (const auto& [name, factor] : terms.parameters) sum.terms.push_back({factor, name});
        return transform::toString(sum);
      }
    }
  }
  return std::nullopt;
}

}  // namespace

void rewriteStatements(Draft& draft) {
  const std::shared_ptr<const model::Scop> before = draft.plan().scop;
  for (const model::Statement& statement : before->statements) {
    for (const model::Access& access : statement.accesses) {
      const std::string scalar = model::sourceName(access.array());
      if (access.isWrite || scalar == access.array()) continue;
      draft.apply(fmt::format("store({}: {})", statement.name, scalar));
    }
  }
  for (const ir::Array& array : before->arrays) {
    if (array.strides.empty() || !model::isWritten(*before, array.name)) continue;
    expandWorkArray(draft, array);
    expandInPhases(draft, array.name);
  }
  for (const model::Statement& statement : before->statements) {
    if (before->relaxed) draft.apply(fmt::format("reciprocal({})", statement.name));
  }
  reassociateFolds(draft);
  for (const int index : model::statementsOf(draft.scop().original)) {
    const std::string name = draft.nameOf(index);
    draft.apply(fmt::format("peel({})", name));
    if (const auto pivot = pivotOf(draft.scop().statements[index]))
      draft.apply(fmt::format("split({}: {})", name, *pivot));
  }
}

}  // namespace tunectl::search
