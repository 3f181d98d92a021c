// for j { a[n - 1][j] = 0 }  ->  for j { for row = n - 1 { a[n - 1][j] = 0 } }

#include "compiler/transform/rewrites/rewrite.h"

namespace tunectl::transform {
namespace {

void apply(const Pin& step, Plan& plan) {
  const int index = findStatement(plan, step.statement);
  Scop scop = *plan.scop;
  Statement& statement = scop.statements[index];
  const int depth = statement.depth();
  const auto written = std::ranges::find_if(statement.accesses, [&](const Access& access) {
    return access.isWrite && !scop.array(access.array()).isTemporary && access.rank() > 0;
  });
  if (written == statement.accesses.end()) refuse("{} assigns no element", statement.name);
  const Expr value =
      simplify(written->element->operands[checked(step.subscript, 1, written->rank()) - 1]);
  const auto moves = [&](const std::string& iterator) { return mentions(value, iterator); };
  if (!written->isRegular || std::ranges::any_of(statement.iterators, moves))
    refuse("that subscript is not fixed");
  const std::string name = freshIterator(scop, {index}, "row");
  const isl::aff own = poly::variable(depth + 1, depth);
  statement.iterators.push_back(name);
  const Expr isThere = binary(Op::Equal, ir::variable(name), value);
  statement.domain =
      poly::addDimensions(statement.domain, 1)
          .intersect(model::AffineReader(statement.iterators).truth(isThere).value());
  statement.accesses = accessesOf(statement);

  Schedule* parent = &scop.original;
  for (Schedule* loop : loopsAround(scop.original, index)) {
    isl::aff& row = (parent = loop)->rows.at(index).value;
    row = poly::insertDimensions(row, depth, 1);
  }
  parent->children[parent->placeOf(index)] = {.rows = {{index, {name, own}}},
                                              .children = {model::leaf(index)}};
  adopt(plan, std::move(scop));
}

}  // namespace

const Definition<Pin> Pin::kDefinition(Phase::Rewrite, "pin(S3: 1)", apply,
                                       subject(&Pin::statement), operand(&Pin::subscript));

}  // namespace tunectl::transform
