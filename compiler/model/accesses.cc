#include <algorithm>

#include "compiler/ir/certainty.h"
#include "compiler/model/affine.h"
#include "compiler/model/scop.h"

namespace tunectl::model {
namespace {

class Collector {
 public:
  explicit Collector(const Statement& statement)
      : statement_(statement), reader_(statement.iterators) {
    block(statement.code, true);
    for (Access& access : accesses) {
      // Each arm of a branch may assign it.
      if (access.isWrite && access.isRegular && !access.isCertain && access.rank() > 0)
        access.isCertain = alwaysAssigns(statement.code, access.element);
    }
  }

  std::vector<Access> accesses;

 private:
  void block(const Block& code, bool certain) {
    for (const Stmt& stmt : code) {
      folding_ = stmt.fold ? &stmt : nullptr;
      if (stmt.value) reads(stmt.value, certain);
      if (stmt.target && stmt.target->op == Op::Element) {
        for (const Expr& subscript : stmt.target->operands) reads(subscript, certain);
        record(stmt.target, true, certain);
      }
      block(stmt.body, false);
      block(stmt.otherwise, false);
    }
  }

  void reads(const Expr& expr, bool certain) {
    for (size_t i = 0; i < expr->operands.size(); ++i) {
      reads(expr->operands[i], certain && (i == 0 || !branches(expr)));
    }
    if (expr->op == Op::Element) record(expr, false, certain);
  }

  void record(const Expr& element, bool isWrite, bool certain) {
    const bool folds = folding_ != nullptr && same(element, folding_->target);
    const auto fold = folds ? folding_->fold : std::nullopt;
    for (Access& known : accesses) {
      if (known.isWrite != isWrite || known.fold != fold || !same(known.element, element)) continue;
      known.isCertain = known.isCertain || certain;
      return;
    }
    const bool regular = reader_.isRegular(element);
    accesses.push_back(
        {element, isWrite, certain, regular, reader_.relation(element, statement_.domain), fold});
  }

  const Statement& statement_;
  AffineReader reader_;
  const Stmt* folding_ = nullptr;
};

}  // namespace

std::vector<Access> accessesOf(const Statement& statement) { return Collector(statement).accesses; }

int widestValue(const Statement& statement) {
  int widest = 1;
  visitExpressions(statement.code, [&](const Expr& node) {
    // Truth is a mask as wide as what it compares, and a variable holds what was counted before.
    if (node->type != Scalar::Index && node->op != Op::Variable && !isTruthValue(node->op))
      widest = std::max(widest, sizeOf(node->type));
  });
  return widest;
}

const Array& Scop::array(const std::string& name) const {
  const auto found = std::ranges::find(arrays, name, &Array::name);
  if (found == arrays.end()) throw InternalError("no array named " + name);
  return *found;
}

}  // namespace tunectl::model
