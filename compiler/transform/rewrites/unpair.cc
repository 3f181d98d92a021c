// z[i] = a[i] * w  ->  z[i][0] = a[i][0] * re(w) - a[i][1] * im(w);  z[i][1] = ...
// Vectors have real lanes, and only a sum that is spelt out can be fused as a compiler does.

#include "compiler/ir/complex.h"

#include "compiler/transform/rewrites/rewrite.h"

namespace tunectl::transform {
namespace {

using Parts = std::array<Expr, 2>;
constexpr std::array kSuffixes = {"#re", "#im"};

bool hasComplex(const Expr& expr) {
  return anyOf(expr, [](const Expr& node) { return isComplex(node->type); });
}

class Unpairer {
 public:
  explicit Unpairer(const Scop& scop) : scop_(scop) {}

  Block unpaired(const Block& code) {
    Block outer = std::exchange(code_, {});
    for (const Stmt& stmt : code) add(stmt);
    return std::exchange(code_, std::move(outer));
  }

 private:
  void add(Stmt stmt) {
    if (stmt.target && isComplex(stmt.target->type)) {
      const Parts values = stmt.value ? named(parts(stmt.value)) : Parts();
      const Parts targets = parts(stmt.target);
      for (const int part : {0, 1})
        code_.push_back(
            {.kind = stmt.kind, .target = targets[part], .value = values[part], .line = stmt.line});
      return;
    }
    const bool repeats = stmt.kind == Stmt::Kind::While;
    if (repeats && anyOf(stmt.otherwise, hasComplex))
      refuse("a loop on data steps a complex number");
    if (stmt.value)
      stmt.value = repeats ? inPlace([&] { return real(stmt.value); }) : real(stmt.value);
    if (stmt.target) stmt.target = real(stmt.target);
    stmt.body = unpaired(stmt.body);
    stmt.otherwise = unpaired(stmt.otherwise);
    code_.push_back(std::move(stmt));
  }

  /// For what may not be evaluated, and so cannot go ahead of its statement.
  template <typename Make>
  std::invoke_result_t<Make> inPlace(const Make& make) {
    const bool before = std::exchange(isInPlace_, true);
    const auto made = make();
    isInPlace_ = before;
    return made;
  }

  Expr named(const Expr& value) {
    if (isInPlace_ || isClosed(value) || value->type == Scalar::Index) return value;
    const Expr local = ir::variable(fmt::format("part#{}", locals_++), value->type);
    code_.push_back(declare(local, value));
    return local;
  }
  Parts named(const Parts& value) { return {named(value[0]), named(value[1])}; }

  /// An operand of an operation that stays as it is.
  Expr whole(const Expr& expr) {
    if (!isComplex(expr->type)) return real(expr);
    const auto [re, im] = parts(expr);
    return ir::complexOf(re, im);
  }

  Expr real(const Expr& expr) {
    if (!hasComplex(expr)) return expr;
    const Expr& first = expr->operands.at(0);
    if (isComplex(first->type)) {
      const auto calls = [&](const char* name) {
        return expr->name == ir::builtinFor(name, expr->type);
      };
      if (calls("creal") || calls("cimag")) return parts(first)[calls("creal") ? 0 : 1];
      if (expr->op == Op::Cast && expr->type != Scalar::Bool)
        return cast(expr->type, parts(first)[0]);
      if (calls("cabs")) {
        const auto [re, im] = parts(first);
        return ir::call(ir::builtinFor("hypot", expr->type), expr->type, {re, im});
      }
    }
    return mapOperands(expr, [&](const Expr& operand) {
      const bool isArm = branches(expr) && &operand != expr->operands.data();
      return isArm ? inPlace([&] { return whole(operand); }) : whole(operand);
    });
  }

  Parts places(const Expr& place) {
    const Scalar type = ir::realPartOf(place->type);
    Parts both;
    for (const int part : {0, 1}) {
      if (place->op == Op::Variable && scop_.isSymbol(place->name)) {
        both[part] = ir::partOf(place, part == 1);
        continue;
      }
      ir::Node node = *mapOperands(place, [&](const Expr& subscript) { return real(subscript); });
      node.type = type;
      if (place->op == Op::Variable || scop_.array(place->name).isTemporary) {
        node.name += kSuffixes[part];
      } else {
        node.operands.push_back(integer(part));
      }
      both[part] = ir::make(std::move(node));
    }
    return both;
  }

  /// Where a part comes out as NaN, C has another try, for the sake of infinities.
  Parts product(const Parts& left, const Parts& right) {
    if (isInPlace_) refuse("a product of complex numbers stands in a condition, or under one");
    const auto [a, b] = named(left);
    const auto [c, d] = named(right);
    const auto [ac, bd] = named({times(a, c), times(b, d)});
    const auto [ad, bc] = named({times(a, d), times(b, c)});
    const auto [re, im] = named({minus(ac, bd), plus(ad, bc)});
    const Expr isOdd = logicalOr(binary(Op::NotEqual, re, re), binary(Op::NotEqual, im, im));
    const auto again = [&, factors = std::vector{a, b, c, d}](const char* part, const Expr& usual) {
      return ir::select(isOdd, ir::call(part, usual->type, factors), usual);
    };
    return named({again(ir::kRealOfProduct, re), again(ir::kImaginaryOfProduct, im)});
  }

  Parts parts(const Expr& expr) {
    const auto& operands = expr->operands;
    const Scalar type = ir::realPartOf(expr->type);
    const auto each = [&](const auto& make) { return Parts{make(0), make(1)}; };
    if (expr->op == Op::Element || expr->op == Op::Variable) return places(expr);
    // Clang fuses nothing with a complex sum, which is what a local tells the survey.
    if (expr->name == ir::kComplexOf) return named({real(operands[0]), real(operands[1])});
    if (expr->op == Op::Select) {
      const Expr condition = named(real(operands[0]));
      const Parts taken = inPlace([&] { return parts(operands[1]); });
      const Parts left = inPlace([&] { return parts(operands[2]); });
      return each([&](int part) { return ir::select(condition, taken[part], left[part]); });
    }
    if (expr->op == Op::Cast && !isComplex(operands[0]->type))
      return named({cast(type, real(operands[0])), ir::number(0, type)});
    if (expr->op == Op::Call && expr->name != ir::builtinFor("conj", type)) {
      const Expr result = named(mapOperands(expr, [&](const Expr& one) { return whole(one); }));
      return each([&](int part) { return ir::partOf(result, part == 1); });
    }
    if (expr->op == Op::Divide || operands.empty()) refuse("it divides by a complex number");
    const Parts first = parts(operands[0]);
    if (expr->op == Op::Call) return {first[0], unary(Op::Negate, first[1])};
    if (expr->op == Op::Cast) return each([&](int part) { return cast(type, first[part]); });
    if (expr->op == Op::Negate)
      return each([&](int part) { return unary(Op::Negate, first[part]); });
    const Parts second = parts(operands.at(1));
    if (expr->op == Op::Multiply) return product(first, second);
    return each([&](int part) { return binary(expr->op, first[part], second[part]); });
  }

  const Scop& scop_;
  Block code_;
  bool isInPlace_ = false;
  int locals_ = 0;
};

/// A temporary becomes two, and any other array gets a last subscript.
std::vector<Array> unpaired(Array array) {
  if (!isComplex(array.element)) return {array};
  array.element = ir::realPartOf(array.element);
  if (!array.isTemporary) {
    for (Expr& stride : array.strides) stride = stride ? simplify(times(stride, 2)) : nullptr;
    array.strides.push_back(integer(1));
    return {array};
  }
  return mapped(kSuffixes, [&](const char* suffix) {
    Array part = array;
    part.name += suffix;
    return part;
  });
}

void apply(const Unpair& step, Plan& plan) {
  findStatement(plan, step.statement);
  Scop scop = *plan.scop;
  const auto isPaired = [&](int index) {
    return anyOf(scop.statements[index].code, ir::isComplexOperation);
  };
  if (std::ranges::none_of(scop.running(), isPaired))
    refuse("the region has no complex arithmetic");
  // Its test, which runs before the loops, reads the arrays as they are declared.
  if (scop.assertsOnData) refuse("the region has assertions on its data");
  for (const int index : scop.running()) {
    Statement& statement = scop.statements[index];
    statement.code = Unpairer(*plan.scop).unpaired(statement.code);
    statement.accesses = accessesOf(statement);
  }
  scop.arrays.clear();
  for (const Array& array : plan.scop->arrays) extend(scop.arrays, unpaired(array));
  adopt(plan, std::move(scop));
}

}  // namespace

const Definition<Unpair> Unpair::kDefinition(Phase::Rounding, "unpair(S0)", apply,
                                             operand(&Unpair::statement));

}  // namespace tunectl::transform
