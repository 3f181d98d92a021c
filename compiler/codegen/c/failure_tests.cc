#include "compiler/codegen/c/failure_tests.h"

#include <algorithm>

#include "compiler/codegen/loops/dead_code.h"
#include "compiler/ir/failures.h"

namespace tunectl::codegen {
namespace {

using ir::Control;

/// Whether the model has left any failure here for the data to decide.
bool needsTest(const Control& control) {
  return (hasStatement(control.code, ir::isFailure) && !ir::isRegularFailure(control)) ||
         std::ranges::any_of(control.body, needsTest) ||
         std::ranges::any_of(control.otherwise, needsTest);
}

class Tester {
 public:
  explicit Tester(const ir::Region& region) : region_(region) {}

  FailureTests run(const Control& failures) {
    Block tests = controls(failures.body);
    Block scoped;
    for (const auto& [name, local] : locals_) scoped.push_back(declare(local, nullptr));
    append(scoped, std::move(tests));

    FailureTests result;
    for (const auto& [name, span] : spans_) {
      result.code.push_back(declare(span.first, integer(INT64_MAX)));
      result.code.push_back(declare(span.second, integer(0)));
      result.spans.push_back(span);
    }
    result.code.push_back(ir::scope(removeDeadCode(std::move(scoped))));
    return result;
  }

 private:
  const Array& arrayOf(const Expr& element) const {
    return *std::ranges::find(region_.arrays, element->name, &Array::name);
  }

  Block controls(const std::vector<Control>& body) {
    Block code;
    for (const Control& control : body) {
      Block inside = controls(control.body);
      if (control.kind == Control::Kind::Branch) {
        code.push_back(ifThen(control.condition, std::move(inside), controls(control.otherwise)));
      } else if (control.kind == Control::Kind::Loop &&
                 !(inside = removeDeadCode(inside)).empty()) {
        const Expr counter = ir::variable(control.name);
        const Stmt step = assign(counter, plus(counter, integer(control.step)));
        code.push_back(ir::scope({declare(counter, control.start),
                                  whileLoop(control.condition, std::move(inside), {step})}));
      } else if (!ir::isRegularFailure(control)) {
        append(code, statements(withLocals(control.code)));
      }
    }
    return code;
  }

  Block withLocals(const Block& code) {
    return rewrite(code, [&](const Expr& node) {
      if (node->op != Op::Element || !arrayOf(node).isTemporary) return node;
      return locals_[node->name] = ir::variable(node->name, node->type);
    });
  }

  Block statements(const Block& written) {
    Block code;
    for (Stmt stmt : written) {
      Block noted;
      if (stmt.value) noteReads(stmt.value, nullptr, noted);
      append(code, noted);
      stmt.body = statements(stmt.body);
      stmt.otherwise = statements(stmt.otherwise);
      if (stmt.kind == Stmt::Kind::While) append(stmt.otherwise, std::move(noted));
      if (ir::isFailure(stmt)) stmt.text = "return \"a check in the loops fails\";";
      code.push_back(std::move(stmt));
    }
    return code;
  }

  /// Widens the spans by what the expression reads, if `reached` holds or is null.
  void noteReads(const Expr& expr, const Expr& reached, Block& code) {
    for (size_t i = 0; i < expr->operands.size(); ++i) {
      Expr inner = reached;
      if (branches(expr) && i > 0)
        inner = reached ? logicalAnd(reached, conditionOf(expr, i)) : conditionOf(expr, i);
      noteReads(expr->operands[i], inner, code);
    }
    if (expr->op != Op::Element) return;
    const Array& array = arrayOf(expr);
    const Expr size = integer(sizeOf(array.element));
    Expr address = cast(Scalar::Index, ir::variable(array.name, Scalar::Long));
    for (size_t i = 0; i < array.strides.size(); ++i)
      address = plus(address, times(times(expr->operands[i], array.strides[i]), size));
    const auto& [begin, end] = spans_[array.name] = {ir::variable(array.name + "_tested_begin#"),
                                                     ir::variable(array.name + "_tested_end#")};
    const auto widen = [&](const Expr& limit, Op op, const Expr& value) {
      const Expr wider = binary(op, limit, value);
      code.push_back(assign(limit, reached ? ir::select(reached, wider, limit) : wider));
    };
    widen(begin, Op::Min, address);
    widen(end, Op::Max, plus(address, size));
  }

  const ir::Region& region_;
  std::map<std::string, Expr> locals_;
  std::map<std::string, std::pair<Expr, Expr>> spans_;
};

}  // namespace

FailureTests failureTestsOf(const ir::Region& region) {
  const Control* failures = ir::failuresOf(region);
  return failures && needsTest(*failures) ? Tester(region).run(*failures) : FailureTests();
}

}  // namespace tunectl::codegen
