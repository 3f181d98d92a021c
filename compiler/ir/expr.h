#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "compiler/ir/type.h"

namespace tunectl::ir {

enum class Op : uint8_t {
  Integer,   ///< `value`; the bit pattern, for an unsigned 64-bit type.
  Literal,   ///< `name` is a C constant that needs no header: `0.2f`, `__builtin_inf()`.
  Variable,  ///< `name` is an iterator, a symbol, or a local of generated code.
  Element,   ///< `name` is an array, and the operands are Index subscripts, outermost first.
  Cast,
  Call,  ///< `name` is a pure function that needs no declaration, such as `__builtin_sqrt`.
  Negate,
  Not,
  Complement,
  Add,
  Subtract,
  Multiply,
  Divide,     ///< Truncates on integers, as in C; on Index too.
  Remainder,  ///< Has the dividend's sign, as in C; on Index too.
  ShiftLeft,
  ShiftRight,
  BitAnd,
  BitOr,
  BitXor,
  Less,
  LessEqual,
  Greater,
  GreaterEqual,
  Equal,
  NotEqual,
  And,     ///< Short-circuits.
  Or,      ///< Short-circuits.
  Select,  ///< `a ? b : c`; evaluates one arm.

  // On Index only; the first two also on vectors.
  Min,
  Max,
  FloorDivide,  ///< By a positive constant.
  Modulo,       ///< By a positive constant; never negative.
  /// The first operand, assumed to lie between the other two, inclusive. The model turns the
  /// assumption into a test on the sizes, and the original loops run where that test fails.
  Within,

  // In generated code only.
  Reinterpret,  ///< A vector's bits as another type of the same size.
  Broadcast,
  Compose,  ///< A vector of its scalar operands.
  Lane,     ///< Lane `value` of a vector.
  Shuffle,  ///< Two vectors, then one Integer a lane that selects from their concatenation.
  /// The product of two operands plus the third, rounded once in a build that fuses multiply-adds.
  /// Bit 0 of `value` negates the product, and bit 1 the third operand.
  Fused,
};

struct Node;
/// An immutable tree with no side effects. Conversions are explicit: both operands of an arithmetic
/// operator have its type, except a shift's count. A comparison or logical operator has type Index
/// if its operands do, and Int otherwise.
using Expr = std::shared_ptr<const Node>;

struct Node {
  Op op;
  Scalar type;
  int lanes = 1;
  int64_t value = 0;
  std::string name;
  std::vector<Expr> operands;
};

Expr make(Node node);
Expr integer(int64_t value, Scalar type = Scalar::Index);
Expr literal(std::string text, Scalar type);
Expr variable(std::string name, Scalar type = Scalar::Index, int lanes = 1);
Expr element(std::string array, Scalar type, std::vector<Expr> subscripts);
/// Returns `operand` itself where it already has the type.
Expr cast(Scalar type, Expr operand);
Expr call(std::string function, Scalar type, std::vector<Expr> arguments);
Expr unary(Op op, Expr operand);
/// Folds constants and identities on Index, and leaves every other type as it is.
Expr binary(Op op, Expr left, Expr right);
inline Expr plus(const Expr& a, const Expr& b) { return binary(Op::Add, a, b); }
inline Expr minus(const Expr& a, const Expr& b) { return binary(Op::Subtract, a, b); }
inline Expr times(const Expr& a, const Expr& b) { return binary(Op::Multiply, a, b); }
Expr select(Expr condition, Expr whenTrue, Expr whenFalse);
Expr within(Expr value, Expr lowest, Expr highest);

bool isComparison(Op op);
/// Whether it gives 0 or 1.
inline bool isTruthValue(Op op) {
  return isComparison(op) || op == Op::And || op == Op::Or || op == Op::Not;
}
/// Whether it is `pow(x, 2)`, of which compilers make a product.
bool isSquare(const Node& call);
bool isConstant(const Expr& expr, int64_t value);
/// A total order on structure: negative, zero or positive.
int compare(const Expr& a, const Expr& b);
inline bool same(const Expr& a, const Expr& b) { return compare(a, b) == 0; }
struct ExprLess {
  bool operator()(const Expr& a, const Expr& b) const { return compare(a, b) < 0; }
};

/// Calls `visitor` on every node, operands first.
void visit(const Expr& expr, const std::function<void(const Expr&)>& visitor);
bool anyOf(const Expr& expr, const std::function<bool(const Expr&)>& predicate);
bool mentions(const Expr& expr, const std::string& variable);
/// Whether it names no variable and no element, so that a compiler folds it.
bool isClosed(const Expr& expr);
/// The same node with each operand replaced.
Expr mapOperands(const Expr& expr, const std::function<Expr(const Expr&)>& replace);
/// Rebuilds the tree, operands first; `replace` returns its argument to keep a node.
Expr rewrite(const Expr& expr, const std::function<Expr(const Expr&)>& replace);
Expr substitute(const Expr& expr, const std::map<std::string, Expr>& variables);

/// The value of an Index expression; nothing if it needs an unknown, overflows or divides by zero.
std::optional<int64_t> evaluate(const Expr& expr, const std::map<std::string, int64_t>& variables);

/// C-like text for messages and tests, with casts and assumptions shown.
std::string toString(const Expr& expr);

}  // namespace tunectl::ir
