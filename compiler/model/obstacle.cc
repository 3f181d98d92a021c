#include "compiler/model/obstacle.h"

#include "compiler/model/inspector.h"
#include "compiler/model/program.h"

namespace tunectl::model {
namespace {

bool hasSubscriptFromData(const ir::Control& node) {
  const auto isFromData = [](const Expr& part) {
    return part->op == Op::Element &&
           std::ranges::any_of(part->operands,
                               [](const Expr& subscript) { return hasOp(subscript, Op::Element); });
  };
  return anyOf(node.code, isFromData) || std::ranges::any_of(node.body, hasSubscriptFromData) ||
         std::ranges::any_of(node.otherwise, hasSubscriptFromData);
}

}  // namespace

std::optional<Diagnostic> obstacleToInspecting(const ir::Region& region) {
  if (std::ranges::none_of(region.body, hasSubscriptFromData)) return std::nullopt;
  bool isInspecting = false;
  try {
    const poly::OperationLimit limit(kOperationLimit);
    const Scop scop = extractScop(region, 0);
    isInspecting = true;
    for (const Statement& statement : scop.statements) inspectorOf(scop, statement);
  } catch (const InputError& error) {
    if (isInspecting) return error.diagnostic();
  } catch (const isl::exception&) {
    return std::nullopt;  // The program's model has a note for that.
  }
  return std::nullopt;
}

}  // namespace tunectl::model
