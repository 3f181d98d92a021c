#include "compiler/codegen/vectors/lane_code.h"

#include "compiler/codegen/vectors/arm_accesses.h"
#include "compiler/codegen/vectors/predicates.h"
#include "compiler/codegen/vectors/tails.h"
#include "compiler/codegen/vectors/vectorize.h"

namespace tunectl::codegen {
namespace {

/// Reads them first, into variables that nothing uses, so that what follows may do so in all lanes.
Block afterReading(const std::vector<Expr>& elements, const Block& code) {
  Block all;
  for (const Expr& element : elements)
    all.push_back(
        declare(ir::variable("harmless#" + std::to_string(all.size()), element->type), element));
  extend(all, code);
  return all;
}

Block withoutFolds(Block code) {
  for (Stmt& stmt : code) {
    if (stmt.target && stmt.target->op == Op::Variable) stmt.fold.reset();
    stmt.body = withoutFolds(stmt.body);
    stmt.otherwise = withoutFolds(stmt.otherwise);
  }
  return code;
}

/// Keeps each stray that the code assigns in a variable, and stores it only if the code has changed
/// it. Nothing if another element could be that one.
std::optional<Block> withStraysKept(const std::vector<Expr>& strays, Block code) {
  for (size_t i = 0; i < strays.size(); ++i) {
    const Expr& stray = strays[i];
    const auto assigns = [&](const Stmt& stmt) { return stmt.target && same(stmt.target, stray); };
    if (!hasStatement(code, assigns)) continue;
    if (anyOf(code, [&](const Expr& other) { return mayCoincide(stray, other); }))
      return std::nullopt;
    const Expr before = ir::variable("before#" + std::to_string(i), stray->type);
    const Expr now = ir::variable("now#" + std::to_string(i), stray->type);
    code = withoutFolds(redirected(code, stray, now));
    code.insert(code.begin(), {declare(before, stray), declare(now, before)});
    code.push_back(assign(stray, ir::call(kIfChanged, stray->type, {now, before})));
  }
  return code;
}

}  // namespace

LaneCode laneCodeOf(const Scop& scop, int statement, const Block& code, const Names& counters,
                    const std::function<Expr(const Expr&)>& restate) {
  const auto [harmless, strays] = presenceIn(scop, statement);
  const Block shared = withTailsShared(code);
  const auto readied = [&](const Block& written) {
    const Block restated = mapExpressions(written, restate);
    Block result = straightened(restated, counters, scop);
    NameSet spared = arraysWithIdleStores(restated, result);
    if (!isStraight(result)) result = withFewerMaskedAccesses(result, counters.back());
    return LaneCode{std::move(result), std::move(spared)};
  };
  if (const auto kept = strays.empty() ? std::nullopt : withStraysKept(strays, shared)) {
    std::vector<Expr> present = harmless;
    extend(present, strays);
    LaneCode bold = readied(afterReading(present, *kept));
    bold.loadsStrays = !std::ranges::all_of(strays, ir::isInteger, &ir::Node::type);
    if (isStraight(bold.code) && suitsLanes(bold.code, counters.back())) return bold;
  }
  return readied(afterReading(harmless, shared));
}

}  // namespace tunectl::codegen
