#include <algorithm>

#include "compiler/model/dependences.h"
#include "compiler/model/privatize.h"
#include "compiler/model/program.h"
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

}  // namespace

void rewriteTemporaries(Draft& draft) {
  const std::shared_ptr<const model::Scop> before = draft.plan().scop;
  for (const model::Statement& statement : before->statements) {
    for (const model::Access& access : statement.accesses) {
      const std::string scalar = model::sourceName(access.array());
      if (access.isWrite || scalar == access.array()) continue;
      draft.apply(fmt::format("store({}: {})", statement.name, scalar));
    }
  }
  for (const ir::Array& array : before->arrays) {
    if (!array.strides.empty() && model::isWritten(*before, array.name))
      expandWorkArray(draft, array);
  }
}

}  // namespace tunectl::search
