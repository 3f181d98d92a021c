#include "compiler/codegen/vectors/masks.h"

#include "compiler/codegen/vectors/paths.h"
#include "compiler/model/inspector.h"

namespace tunectl::codegen {
namespace {

/// Whether its address takes a load, which only an active lane may make.
bool isBehindPointer(const Expr& element, const Storage& storage) {
  return model::pointerLevels(storage.arrays.at(element->name)) > 0;
}

}  // namespace

Expr anyIn(const Expr& mask) { return ir::call(kAnyLane, Scalar::Int, {mask}); }

bool hasLoop(const Block& code) {
  return hasStatement(code, [](const Stmt& stmt) { return stmt.kind == Stmt::Kind::While; });
}

bool suitsMasks(const Block& code, const std::string& lane) {
  const auto isOther = [](const Stmt& stmt) { return stmt.kind > Stmt::Kind::Declare; };
  const auto isUnsafe = [](const Expr& node) {
    return mayTrap(node) ||
           (node->type == Scalar::Index && branches(node) && anyOf(node, readsData));
  };
  return hasVectorTypes(code) && !hasStatement(code, isOther) && !anyOf(code, isUnsafe) &&
         arraysSharedByLanes(code, lane).empty();
}

Expr loadMasked(const Lanes& lanes, const Expr& mask, Registers& registers) {
  const Expr& first = lanes[0];
  const Expr zero = ir::number(0, first->type);
  if (lanes.size() == 1) return registers.bindOpaque(ir::select(anyIn(mask), first, zero));
  if (directionOf(lanes, registers.storage()) != 1) {
    return registers.bindOpaque(compose(mapped(indices(lanes.size()), [&](int lane) {
      return ir::select(laneOf(mask, lane), lanes[lane], zero);
    })));
  }
  const Expr load = ir::make(
      {Op::Call, first->type, mask->lanes, 0, kMaskedLoad, {vectorAt(first, mask->lanes), mask}});
  if (!isBehindPointer(first, registers.storage())) return registers.bindOpaque(load);
  return registers.bindOpaque(ir::make({Op::Select,
                                        load->type,
                                        load->lanes,
                                        0,
                                        "",
                                        {anyIn(mask), load, broadcast(zero, load->lanes)}}));
}

void storeMasked(const Lanes& lanes, const Expr& value, const Expr& mask, Registers& registers) {
  const Expr held = registers.bind(value);
  if (directionOf(lanes, registers.storage()) != 1) {
    for (const int lane : indices(lanes.size()))
      registers.emitOpaque(ifThen(laneOf(mask, lane), {assign(lanes[lane], laneOf(held, lane))}));
    return;
  }
  const Stmt store = ir::invocation(kMaskedStore, {vectorAt(lanes[0], mask->lanes), held, mask});
  registers.emitOpaque(isBehindPointer(lanes[0], registers.storage()) ? ifThen(anyIn(mask), {store})
                                                                      : store);
}

}  // namespace tunectl::codegen
