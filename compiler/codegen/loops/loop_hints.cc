#include "compiler/codegen/loops/loop_hints.h"

#include <fmt/core.h>

#include "compiler/codegen/vectors/lanes.h"
#include "compiler/model/inspector.h"

namespace tunectl::codegen {
namespace {

/// Its address must follow from the counters alone: a table of rows must not be read ahead.
bool canRunAhead(const Expr& element, const std::string& counter, const Storage& storage) {
  const Array& array = storage.arrays.at(element->name);
  return !array.isTemporary && model::pointerLevels(array) == 0 && mentions(element, counter) &&
         !anyOf(element, readsData);
}

/// Starts each iteration with one prefetch for each cache line of the user's arrays that the loop
/// will touch `distance` iterations later. `outer` counts the loop around it, if there is one.
void addPrefetches(Stmt& loop, int distance, const std::string& outer, const Storage& storage) {
  const std::string& counter = loop.target->name;
  std::map<Expr, std::set<int64_t>, ir::ExprLess> rows;
  for (const Stmt& stmt : loop.body) {
    // Opaque code has counters of its own.
    if (stmt.kind != Stmt::Kind::Assign && stmt.kind != Stmt::Kind::Declare) continue;
    ir::visitExpressions({stmt}, [&](const Expr& node) {
      if (node->op != Op::Element || !canRunAhead(node, counter, storage)) return;
      const auto [row, offset] = placeInRow(ir::element(node->name, node->type, node->operands));
      rows[row].insert(offset);
    });
  }
  const Expr later = plus(loop.target, distance);
  Block body;
  for (const auto& [row, offsets] : rows) {
    // A row that the run before has walked too is still in a cache.
    const Expr onward = restated(row, {{outer, plus(ir::variable(outer), 1)}});
    if (mentions(row, outer) && rows.contains(onward)) continue;
    const int line = kLineBytes / sizeOf(row->type);
    int64_t covered = INT64_MIN;
    for (const int64_t offset : offsets) {
      if (offset < covered) continue;
      covered = offset + line;
      const Expr element = substitute(furtherAlong({row}, offset)[0], {{counter, later}});
      body.push_back({.kind = Stmt::Kind::Prefetch, .value = simplify(element)});
    }
  }
  append(body, std::move(loop.body));
  loop.body = std::move(body);
}

void streamStores(Stmt& loop, const NameSet& arrays, const Storage& storage) {
  constexpr int kLeastBytes = 16;
  for (Stmt& stmt : loop.body) {
    const Expr& target = stmt.target;
    if (stmt.kind == Stmt::Kind::Assign && target->op == Op::Element &&
        arrays.contains(target->name) && !storage.spared.contains(target->name) &&
        target->lanes * sizeOf(target->type) >= kLeastBytes)
      stmt = ir::invocation(kStream, {target, stmt.value});
  }
}

}  // namespace

void followHints(const Steady& steady, const Storage& storage, Block& code) {
  model::Hints hints;
  NameSet streamed;
  for (const Descent& descent : steady.members) {
    for (const Stmt& stmt : descent.piece->code) {
      const bool stores = stmt.target && stmt.target->op == Op::Element;
      if (stores && descent.piece->hints.streams &&
          !storage.arrays.at(stmt.target->name).isTemporary)
        streamed.insert(stmt.target->name);
    }
    hints.prefetch = std::max(hints.prefetch, descent.piece->hints.prefetch);
    hints.unroll = std::max(hints.unroll, descent.piece->hints.unroll);
  }
  const auto loop = std::ranges::find(code, Stmt::Kind::For, &Stmt::kind);
  streamStores(*loop, streamed, storage);
  if (hints.prefetch > 0) {
    const Descent& any = steady.members[0];
    const std::string outer = any.outer() > 1 ? any.piece->counters()[any.outer() - 2] : "";
    addPrefetches(*loop, hints.prefetch, outer, storage);
  }
  if (hints.unroll > 0)
    code.insert(loop, ir::textLine(fmt::format("TUNECTL_UNROLL({})", hints.unroll)));
}

}  // namespace tunectl::codegen
