#include "compiler/codegen/loops/tile_code.h"

#include "compiler/codegen/vectors/vectorize.h"

namespace tunectl::codegen {
namespace {

using Values = std::map<std::string, Expr>;

bool runsAt(const Member& member, const Values& values) {
  return std::ranges::all_of(values, [&](const auto& one) {
    const auto [lowest, highest] = member.spans.at(one.first);
    return lowest <= one.second->value && one.second->value <= highest;
  });
}

void addCopies(const Nest& parent, const Members& members, Values values,
               std::vector<TileCopy>& copies) {
  for (const Nest& nest : parent.children) {
    if (nest.role == Role::Jam) {
      for (int copy = 0; copy < nest.count; ++copy) {
        values[nest.counter] = integer(copy);
        addCopies(nest, members, values, copies);
      }
      values.erase(nest.counter);
      continue;
    }
    const bool inLanes = nest.role == Role::Lane;
    const auto member = members.find((inLanes ? nest.children[0] : nest).piece.get());
    if (member == members.end() || !runsAt(member->second, values)) continue;
    copies.push_back({restated(member->second.code, values), inLanes ? &nest : nullptr,
                      member->second.straight});
  }
}

}  // namespace

Member memberOf(const Descent& descent, Block code) {
  Member member{std::move(code), {}, false};
  for (int i = 0; i < std::ssize(descent.loops); ++i)
    member.spans[descent.loops[i]->counter] = descent.spanOf(i);
  const bool inLanes = !descent.loops.empty() && descent.loops.back()->role == Role::Lane;
  member.straight = isStraight(member.code) &&
                    (!inLanes || suitsLanes(member.code, descent.loops.back()->counter));
  return member;
}

Members membersOf(const std::vector<Descent>& descents) {
  Members members;
  for (const Descent& descent : descents)
    members.emplace(descent.piece, memberOf(descent, descent.piece->code));
  return members;
}

std::vector<TileCopy> copiesIn(const Nest& loop, const Members& members) {
  std::vector<TileCopy> copies;
  addCopies(loop, members, {}, copies);
  return copies;
}

void emitTile(const std::vector<TileCopy>& copies, Registers& registers) {
  for (const auto& [code, lanes, straight] : copies) {
    if (!straight) {
      registers.emitOpaque(
          ir::scope(lanes == nullptr ? code : inDivergentLanes(code, *lanes, registers.storage())));
    } else if (lanes == nullptr) {
      emitLanes(code, "", integer(0), 1, registers);
    } else {
      for (int first = 0; first < lanes->count; first += lanes->width)
        emitLanes(code, lanes->counter, integer(first), lanes->width, registers);
    }
  }
}

}  // namespace tunectl::codegen
