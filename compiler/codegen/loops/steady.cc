#include "compiler/codegen/loops/steady.h"

#include <algorithm>

namespace tunectl::codegen {
namespace {

/// Each costs a copy of the loop's body.
constexpr size_t kMostSteadyStates = 6;

/// Tells sets that fill their context from those that are just a row or a diagonal of it. A
/// diagonal of whole cache tiles is no small part.
ptrdiff_t equalitiesInTiles(const isl::set& set, int tileDepth) {
  const ptrdiff_t all = std::ssize(poly::equalities(set));
  if (all == 0 || tileDepth == 0) return all;
  return all - std::ssize(poly::equalities(poly::keepFirst(set, tileDepth)));
}

struct Group {
  std::vector<Descent> members;
  isl::set where;
  std::optional<Padding> padding;
};

/// Narrows a group to where no other piece runs.
bool excludeOthers(Group& group, const std::vector<Descent>& pieces, const isl::set& known) {
  for (const Descent& other : pieces) {
    if (contains(group.members, other.piece, &Descent::piece)) continue;
    for (const isl::basic_set& shadow : other.piece->shadows(poly::dimensions(known))) {
      const auto side = poly::avoid(group.where.intersect(known), shadow);
      if (!side) return false;
      group.where = group.where.intersect(*side);
    }
  }
  return true;
}

}  // namespace

std::vector<Steady> findSteadyStates(const Nest& loop, const isl::set& known, int tileDepth,
                                     const Storage& storage) {
  const std::vector<Descent> pieces = piecesIn(loop);
  const auto isThick = [&, given = equalitiesInTiles(known, tileDepth)](const isl::set& set) {
    const isl::set reached = set.intersect(known);
    return !reached.is_empty() && equalitiesInTiles(reached, tileDepth) <= given;
  };
  std::vector<Group> groups;
  for (const Descent& descent : pieces) {
    if (descent.piece->isRare) continue;
    for (const isl::basic_set& part : poly::parts(descent.piece->points())) {
      const auto whole = wholeTiles(part, descent);
      if (!whole || !isThick(*whole)) continue;
      const auto joined = std::ranges::find_if(
          groups, [&](const Group& group) { return isThick(group.where.intersect(*whole)); });
      if (joined == groups.end()) {
        groups.push_back({{descent}, *whole});
      } else if (joined->members.back().piece != descent.piece) {
        joined->members.push_back(descent);
        joined->where = joined->where.intersect(*whole);
      }
    }
  }

  std::vector<Steady> states;
  for (Group& group : groups) {
    if (group.members.size() == 1) {
      if (auto padded = paddingOf(group.members[0], storage)) {
        group.padding = padded->first;
        group.where = padded->second;
      }
    }
    if (states.size() == kMostSteadyStates || !excludeOthers(group, pieces, known)) continue;
    const auto parts = poly::parts(group.where.gist(known));
    if (parts.size() != 1 || poly::hasFloorsOf(parts[0], poly::dimensions(known) - 1, 1)) continue;
    states.push_back({group.members, parts[0], group.padding});
  }
  return states;
}

}  // namespace tunectl::codegen
