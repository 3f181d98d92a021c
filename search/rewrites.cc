#include <algorithm>

#include "compiler/ir/folds.h"
#include "compiler/ir/linear.h"
#include "compiler/ir/sums.h"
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

using Offset = std::vector<int64_t>;

/// How many iterations of each loop lie between writing an element and the term that reads the same
/// place of some array; nothing where that is not constant.
std::optional<Offset> offsetOf(const ir::Expr& term, const model::Statement& statement) {
  const std::vector<ir::Expr>& written = statement.code[0].target->operands;
  ir::Expr read;
  ir::visit(term, [&](const ir::Expr& node) {
    if (node->op == ir::Op::Element && node->operands.size() == written.size()) read = node;
  });
  if (!read) return std::nullopt;
  Offset offset(statement.depth());
  for (size_t i = 0; i < written.size(); ++i) {
    const ir::Linear place = ir::linearize(ir::simplify(written[i]));
    ir::Linear gap = ir::linearize(ir::simplify(read->operands[i]));
    gap.add(place, -1);
    if (!gap.terms.empty()) return std::nullopt;
    for (int loop = 0; loop < statement.depth(); ++loop)
      offset[loop] += gap.constant * place.coefficient(statement.iterators[loop]);
  }
  return offset;
}

std::string shiftBy(const Offset& offset, const std::string& name, const model::Names& iterators) {
  std::vector<std::string> items;
  for (size_t loop = 0; loop < offset.size(); ++loop) {
    if (offset[loop] != 0) items.push_back(fmt::format("{}={}", iterators[loop], offset[loop]));
  }
  return fmt::format("shift({}: {})", name, fmt::join(items, ", "));
}

bool dividesIterator(const model::Statement& statement) {
  bool divides = false;
  ir::visitExpressions(statement.code, [&](const ir::Expr& node) {
    divides = divides || node->op == ir::Op::FloorDivide;
  });
  return divides;
}

}  // namespace

bool collapseShortLoops(Draft& draft) {
  const size_t before = draft.steps().size();
  for (const int index : model::statementsOf(draft.scop().original)) {
    const auto loops = model::loopsAround(draft.plan().schedule, index);
    if (loops.size() < 2) continue;
    Draft collapsed = draft;
    const auto divides = [&](int one) { return dividesIterator(collapsed.scop().statements[one]); };
    if (collapsed.apply(
            fmt::format("collapse({})", draft.spell({index, loops.back()->rows.at(index).name}))) &&
        std::ranges::none_of(model::statementsOf(*loops.back()), divides)) {
      draft = std::move(collapsed);
    }
  }
  return draft.steps().size() > before;
}

bool splitSums(Draft& draft) {
  constexpr size_t kMostUpdates = 6;
  if (!draft.scop().relaxed) return false;
  Draft split = draft;
  std::vector<std::string> shifts;
  for (const int index : model::statementsOf(draft.scop().original)) {
    const model::Statement& statement = draft.scop().statements[index];
    const ir::Sum sum = ir::longestSum(statement.code);
    std::multimap<Offset, size_t> ahead;
    for (size_t term = 0; term < sum.terms.size(); ++term) {
      const std::optional<Offset> offset = offsetOf(sum.terms[term].value, statement);
      if (offset && *offset > Offset(statement.depth())) ahead.emplace(*offset, term + 1);
    }
    std::vector<size_t> terms;
    for (const auto& [offset, term] : ahead) terms.push_back(term);
    if (terms.size() < 2 || terms.size() > kMostUpdates ||
        !split.apply(fmt::format("unsum({}: {})", statement.name, fmt::join(terms, ", ")))) {
      continue;
    }
    for (const auto& [offset, term] : ahead)
      shifts.push_back(
          shiftBy(offset, fmt::format("{}_{}", statement.name, term), statement.iterators));
    shifts.push_back(shiftBy(ahead.rbegin()->first, statement.name, statement.iterators));
  }
  if (shifts.empty() || !split.tryApply(shifts, model::statementsOf(split.scop().original)))
    return false;
  draft = std::move(split);
  return true;
}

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
