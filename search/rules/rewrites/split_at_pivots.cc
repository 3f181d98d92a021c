// Needs a loop in which one iteration writes an element that all of them read. The iterations on
// either side of that one are independent, once the loop's statements are cut there.

#include "search/rules/rules.h"

namespace tunectl::search {
namespace {

/// What is zero at the one iteration of a loop in which a write meets a read.
std::optional<poly::Terms> meetingOf(const Access& write, const Access& read, int loop) {
  if (!write.isWrite || write.array() != read.array() || !write.isRegular) return std::nullopt;
  const isl::set meeting = write.relation.intersect(read.relation).domain();
  if (meeting.is_empty()) return std::nullopt;
  for (const auto& [aff, isEquality] : poly::constraints(meeting.affine_hull())) {
    const int64_t sign = poly::hasFloors(aff) ? 0 : poly::coefficient(aff, loop);
    if (sign != 0) return poly::terms(sign > 0 ? aff : aff.neg());
  }
  return std::nullopt;
}

std::optional<poly::Terms> pivotOf(const std::vector<Statement>& body, int loopsInside) {
  for (const Statement& reader : body) {
    const int loop = reader.depth() - 1 - loopsInside;
    for (const Access& read : reader.accesses) {
      if (loop < 0 || read.isWrite || !read.isRegular ||
          mentions(read.element, reader.iterators[loop]))
        continue;
      for (const Statement& writer : body) {
        for (const Access& write : writer.accesses) {
          if (auto pivot = meetingOf(write, read, loop)) return pivot;
        }
      }
    }
  }
  return std::nullopt;
}

void splitLoops(Draft& draft, int loopsInside) {
  for (const Loop& loop : draft.loopsBelow(kRoot)) {
    std::vector<Statement> body;
    for (const Schedule& child : draft.node(loop).children) {
      if (child.isLeaf()) body.push_back(draft.statement(child.statement));
    }
    const auto pivot = pivotOf(body, loopsInside);
    if (!pivot) continue;
    for (const Statement& statement : body) {
      transform::Sum sum = sumOf(*pivot, statement);
      std::reverse(sum.terms.begin(), sum.terms.end() - std::ssize(pivot->parameters));  // j - k
      draft.offer({transform::Split{statement.name, sum}});
    }
  }
}

}  // namespace

void splitAtPivots(Draft& draft) {
  splitLoops(draft, 0);
  if (draft.target().isOnGpu) splitLoops(draft, 1);  // One free loop gives it too few threads.
}

}  // namespace tunectl::search
