#include "compiler/codegen/loops/prefetches.h"

#include <algorithm>

#include "compiler/codegen/vectors/lanes.h"
#include "compiler/ir/linear.h"
#include "compiler/model/inspector.h"

namespace tunectl::codegen {
namespace {

using ir::Expr;
using ir::Op;

constexpr int kLineBytes = 64;

/// Its address must follow from the counters alone: a table of rows must not be read ahead.
bool canRunAhead(const Expr& element, const std::string& counter, const Storage& storage) {
  const ir::Array& array = storage.arrays.at(element->name);
  const auto isData = [](const Expr& node) { return node->type != ir::Scalar::Index; };
  return !array.isTemporary && model::pointerLevels(array) == 0 && ir::mentions(element, counter) &&
         std::ranges::none_of(element->operands,
                              [&](const Expr& index) { return ir::anyOf(index, isData); });
}

}  // namespace

void addPrefetches(ir::Stmt& loop, int distance, const Storage& storage) {
  const std::string& counter = loop.target->name;
  std::map<Expr, std::set<int64_t>, ir::ExprLess> rows;
  for (const ir::Stmt& stmt : loop.body) {
    // Opaque code has counters of its own.
    if (stmt.kind != ir::Stmt::Kind::Assign && stmt.kind != ir::Stmt::Kind::Declare) continue;
    ir::visitExpressions({stmt}, [&](const Expr& node) {
      if (node->op != Op::Element || !canRunAhead(node, counter, storage)) return;
      const int64_t offset = ir::linearize(node->operands.back()).constant;
      rows[furtherAlong({ir::element(node->name, node->type, node->operands)}, -offset)[0]].insert(
          offset);
    });
  }
  const Expr later = ir::binary(Op::Add, loop.target, ir::integer(distance));
  ir::Block body;
  for (const auto& [row, offsets] : rows) {
    const int line = kLineBytes / ir::sizeOf(row->type);
    int64_t covered = INT64_MIN;
    for (const int64_t offset : offsets) {
      if (offset < covered) continue;
      covered = offset + line;
      const Expr element = ir::substitute(furtherAlong({row}, offset)[0], {{counter, later}});
      body.push_back({.kind = ir::Stmt::Kind::Prefetch, .value = ir::simplify(element)});
    }
  }
  ir::append(body, std::move(loop.body));
  loop.body = std::move(body);
}

}  // namespace tunectl::codegen
