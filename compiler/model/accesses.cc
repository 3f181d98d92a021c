#include <algorithm>

#include "compiler/model/affine.h"
#include "compiler/model/scop.h"

namespace tunectl::model {
namespace {

using ir::Expr;
using ir::Op;

class Collector {
 public:
  explicit Collector(const Statement& statement)
      : statement_(statement), reader_(statement.iterators) {}

  std::vector<Access> run() {
    block(statement_.code, true);
    return std::move(accesses_);
  }

 private:
  void block(const ir::Block& code, bool certain) {
    for (const ir::Stmt& stmt : code) {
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
    const bool branches = expr->op == Op::Select || expr->op == Op::And || expr->op == Op::Or;
    for (size_t i = 0; i < expr->operands.size(); ++i) {
      reads(expr->operands[i], certain && (i == 0 || !branches));
    }
    if (expr->op == Op::Element) record(expr, false, certain);
  }

  void record(const Expr& element, bool isWrite, bool certain) {
    const bool folds = folding_ != nullptr && ir::same(element, folding_->target);
    const auto fold = folds ? folding_->fold : std::nullopt;
    for (Access& known : accesses_) {
      if (known.isWrite != isWrite || known.fold != fold || !ir::same(known.element, element))
        continue;
      known.isCertain = known.isCertain || certain;
      return;
    }
    const bool regular = std::ranges::all_of(
        element->operands, [&](const Expr& index) { return reader_.value(index).has_value(); });
    accesses_.push_back(
        {element, isWrite, certain, regular, reader_.relation(element, statement_.domain), fold});
  }

  const Statement& statement_;
  AffineReader reader_;
  const ir::Stmt* folding_ = nullptr;
  std::vector<Access> accesses_;
};

}  // namespace

std::vector<Access> accessesOf(const Statement& statement) { return Collector(statement).run(); }

std::map<std::string, ir::Expr> iteratorsOf(const Statement& statement, const isl::multi_aff& time,
                                            const Names& counters) {
  // A statement that runs at every other point may need its domain to tell its instances apart.
  const isl::map all = time.as_map();
  const isl::map placing = all.is_injective() ? all : all.intersect_domain(statement.domain);
  const isl::pw_multi_aff inverse = placing.reverse().as_pw_multi_aff();
  std::map<std::string, ir::Expr> values;
  for (int i = 0; i < statement.depth(); ++i) {
    values[statement.iterators[i]] = toExpr(inverse.at(i), counters);
  }
  return values;
}

int widestValue(const Statement& statement) {
  int widest = 1;
  ir::visitExpressions(statement.code, [&](const Expr& node) {
    if (node->type != ir::Scalar::Index) widest = std::max(widest, ir::sizeOf(node->type));
  });
  return widest;
}

const ir::Array& Scop::array(const std::string& name) const {
  const auto found = std::ranges::find(arrays, name, &ir::Array::name);
  if (found == arrays.end()) throw InternalError("no array named " + name);
  return *found;
}

}  // namespace tunectl::model
