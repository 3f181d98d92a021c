// Needs a loop in which one iteration writes an element that all of them read. The iterations on
// either side of that one are independent, once the loop's statements are cut there.

#include "search/rules/rules.h"

namespace tunectl::search {
namespace {

/// What is zero at the one iteration of the last loop in which a write meets a read.
std::optional<poly::Terms> meetingOf(const Access& write, const Access& read) {
  if (!write.isWrite || write.array() != read.array() || !write.isRegular) return std::nullopt;
  const isl::set meeting = write.relation.intersect(read.relation).domain();
  if (meeting.is_empty()) return std::nullopt;
  for (const auto& [aff, isEquality] : poly::constraints(meeting.affine_hull())) {
    const int64_t sign =
        poly::hasFloors(aff) ? 0 : poly::coefficient(aff, poly::dimensions(aff) - 1);
    if (sign != 0) return poly::terms(sign > 0 ? aff : aff.neg());
  }
  return std::nullopt;
}

std::optional<poly::Terms> pivotOf(const std::vector<Statement>& body) {
  for (const Statement& reader : body) {
    for (const Access& read : reader.accesses) {
      if (read.isWrite || !read.isRegular || mentions(read.element, reader.iterators.back()))
        continue;
      for (const Statement& writer : body) {
        for (const Access& write : writer.accesses) {
          if (auto pivot = meetingOf(write, read)) return pivot;
        }
      }
    }
  }
  return std::nullopt;
}

}  // namespace

void splitAtPivots(Draft& draft) {
  for (const Loop& loop : draft.loopsBelow(kRoot)) {
    std::vector<Statement> body;
    for (const Schedule& child : draft.node(loop).children) {
      if (child.isLeaf()) body.push_back(draft.statement(child.statement));
    }
    const auto pivot = pivotOf(body);
    if (!pivot) continue;
    for (const Statement& statement : body) {
      transform::Sum sum = sumOf(*pivot, statement);
      std::reverse(sum.terms.begin(), sum.terms.end() - std::ssize(pivot->parameters));  // j - k
      draft.offer({transform::Split{statement.name, sum}});
    }
  }
}

}  // namespace tunectl::search
