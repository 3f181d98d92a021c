#include "compiler/xfor/parse.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/pattern.h"
#include "compiler/ir/syntax.h"

namespace tunectl::xfor {
namespace {

using ir::Expr;
using ir::Op;

constexpr size_t kMostTokens = 2000;
/// Of a number, or a product of factors. Generated code computes in 64 bits.
constexpr double kLargest = 1e12;

const std::map<std::string_view, Op> kFunctions = {{"min", Op::Min},
                                                   {"MIN", Op::Min},
                                                   {"max", Op::Max},
                                                   {"MAX", Op::Max},
                                                   {"floord", Op::FloorDivide}};

struct Value {
  Expr expr;
  Tokens tokens;
  bool hasIndex = false;
  bool isFloating = false;
  std::optional<int64_t> constant;  ///< With the macros as they are defined now.
  double scale = 1;                 ///< Bounds its numbers.
};

std::optional<Op> binaryOperatorOf(std::string_view token) {
  for (Op op = Op::Add; ir::syntaxOf(op); op = Op(static_cast<int>(op) + 1)) {
    if (ir::syntaxOf(op)->token == token) return op;
  }
  return std::nullopt;
}

bool isTypeWord(std::string_view word) {
  static const std::set<std::string_view> keywords = {"char",   "short",    "int",  "long",
                                                      "signed", "unsigned", "const"};
  return keywords.contains(word) || word.ends_with("_t");
}

class Reader {
 public:
  Reader(const Cursor& whole, const Scope& scope) : whole_(whole), scope_(scope) {
    if (whole.rest().size() > kMostTokens) {
      whole.fail(
          fmt::format("this {} is longer than the limit of {} tokens", scope.what, kMostTokens));
    }
  }

  Value integral() {
    const Value value = all(whole_);
    if (value.isFloating) refuse(value, "is not an integer");
    return value;
  }

  int64_t constantOf(const Value& value, const std::string& complaint) const {
    if (!value.constant) refuse(value, complaint);
    if (value.expr->op != Op::Integer) {
      scope_.parameters.assumed[textOf(value.tokens)] = *value.constant;
    }
    return *value.constant;
  }

 private:
  [[noreturn]] void refuse(const Value& value, const std::string& complaint) const {
    whole_.failAt(value.tokens.front().begin,
                  fmt::format("the {} {}: '{}'", scope_.what, complaint, textOf(value.tokens)),
                  "indices may be added, compared, and multiplied or divided by numbers");
  }

  /// How many of the tokens, from the first, are all of one use of a macro; 0 if it is cut.
  size_t macroLength(Tokens tokens) const {
    const auto isPart = [&](const Token& token) {
      return !token.constant.empty() && token.use == tokens.front().use;
    };
    const size_t length = std::ranges::find_if_not(tokens, isPart) - tokens.begin();
    const Tokens field = whole_.rest();
    const Token* past = tokens.data() + length;
    const bool isCut = (tokens.data() > field.data() && isPart(tokens.data()[-1])) ||
                       (past < field.data() + field.size() && isPart(*past));
    return isCut ? 0 : length;
  }

  std::string textOf(Tokens tokens) const {
    std::string text;
    while (!tokens.empty()) {
      const size_t length = macroLength(tokens);
      text += (text.empty() ? "" : " ") + (length > 0 ? tokens[0].constant : tokens[0].spelling);
      tokens = tokens.subspan(std::max<size_t>(length, 1));
    }
    return text;
  }

  bool namesIndex(Tokens tokens) const {
    for (size_t i = 0; i < tokens.size(); ++i) {
      const bool isMember =
          i > 0 && (tokens[i - 1].spelling == "." || tokens[i - 1].spelling == "->");
      if (!isMember && scope_.indices.contains(tokens[i].spelling)) return true;
    }
    return false;
  }

  /// Leaves the value to the C compiler.
  Value asParameter(Value value) const {
    if (namesIndex(value.tokens)) refuse(value, "is not affine");
    const std::string text = textOf(value.tokens);
    const bool isName = value.tokens.size() == std::max<size_t>(macroLength(value.tokens), 1) &&
                        std::isalpha(static_cast<unsigned char>(text[0])) != 0;
    const std::string name = (isName ? text : "size") + "#" + text;
    scope_.parameters.texts[name] = text;
    value.expr = ir::variable(name);
    value.scale = 1;
    return value;
  }

  Value completed(Value value, Tokens tokens) const {
    value.tokens = tokens;
    if (!value.expr || (!value.hasIndex && macroLength(tokens) == tokens.size())) {
      value = asParameter(value);
    }
    if (std::max(value.scale, std::abs(static_cast<double>(value.constant.value_or(0)))) >
        kLargest) {
      refuse(value, "has a number above the limit of 10^12");
    }
    return value;
  }

  /// Its expression is null where it is not affine.
  Value combined(Op op, Value left, Value right) const {
    Value result = {.hasIndex = left.hasIndex || right.hasIndex,
                    .isFloating = left.isFloating || right.isFloating,
                    .scale = left.scale + right.scale};
    if (left.constant && right.constant) {
      const Expr whole = ir::binary(op, ir::integer(*left.constant), ir::integer(*right.constant));
      result.constant = ir::evaluate(whole, {});
    }
    if (result.isFloating || (op >= Op::BitAnd && op <= Op::BitXor)) return result;
    if (op == Op::Multiply && (right.hasIndex || left.expr->op == Op::Integer))
      std::swap(left, right);
    const bool scales = op == Op::FloorDivide || (op >= Op::Multiply && op <= Op::ShiftRight);
    if (!scales) {
      result.expr = ir::binary(op, left.expr, right.expr);
      return result;
    }
    const bool needsNumber = left.hasIndex || op == Op::FloorDivide;
    if (!right.constant || (!needsNumber && right.expr->op != Op::Integer)) return result;
    int64_t number = constantOf(right, "");
    if (op == Op::ShiftLeft || op == Op::ShiftRight) {
      if (number < 0 || number > 32) return result;
      number = int64_t{1} << number;
      op = op == Op::ShiftLeft ? Op::Multiply : Op::FloorDivide;
    }
    if (op != Op::Multiply && number <= 0) refuse(right, "divides by a number below 1");
    result.scale = left.scale * std::max(std::abs(static_cast<double>(number)), 1.0);
    if (result.scale <= kLargest) result.expr = ir::binary(op, left.expr, ir::integer(number));
    return result;
  }

  Value number(const Token& token) const {
    static const Pattern whole("(0[xX][0-9a-fA-F]{1,15}|[0-9]{1,18})[uUlL]{0,3}");
    if (!whole.matches(token.spelling)) return {.isFloating = true};
    const int64_t value = std::strtoll(token.spelling.c_str(), nullptr, 0);
    return {.expr = ir::integer(value), .constant = value, .scale = static_cast<double>(value)};
  }

  Value call(Op op, Cursor& cursor) {
    const std::vector<Cursor> arguments = cursor.takeGroup().split(",");
    if (arguments.size() < 2) arguments[0].fail("expected two arguments");
    Value value = all(arguments[0]);
    for (size_t i = 1; i < arguments.size() && value.expr; ++i) {
      const Tokens first = value.tokens;
      value = combined(op, value, all(arguments[i]));
      value.tokens = first;
    }
    return value;
  }

  Value primary(Cursor& cursor) {
    if (cursor.peek() == "(") return all(cursor.takeGroup());
    const Token& token = cursor.take();
    if (kFunctions.contains(token.spelling) && cursor.peek() == "(") {
      return call(kFunctions.at(token.spelling), cursor);
    }
    if (scope_.indices.contains(token.spelling)) {
      if (!scope_.visible.contains(token.spelling)) {
        cursor.failAt(token.begin,
                      fmt::format("this {} cannot use the index '{}'", scope_.what, token.spelling),
                      "a bound may use its own nest's outer indices, and an offset all of them");
      }
      return {.expr = ir::variable(token.spelling), .hasIndex = true};
    }
    if (token.isWord || token.spelling.ends_with('\'')) return {};
    if (std::isdigit(static_cast<unsigned char>(token.spelling.back())) == 0 &&
        std::isdigit(static_cast<unsigned char>(token.spelling[0])) == 0) {
      cursor.failAt(token.begin, fmt::format("unexpected '{}'", token.spelling));
    }
    return number(token);
  }

  Value postfix(Cursor& cursor) {
    const Tokens start = cursor.rest();
    Value value = primary(cursor);
    for (;; value = {}) {
      if (cursor.peek() == "(" || cursor.peek() == "[") {
        cursor.takeGroup();
      } else if (cursor.accept(".") || cursor.accept("->")) {
        cursor.take();
      } else {
        return completed(value, cursor.since(start));
      }
    }
  }

  Value unary(Cursor& cursor) {
    const Nesting nesting(depth_, cursor);
    const Tokens start = cursor.rest();
    Value value;
    if (cursor.accept("+")) {
      value = unary(cursor);
    } else if (cursor.peek() == "-" || cursor.peek() == "!") {
      const Value zero = {.expr = ir::integer(0), .constant = 0, .scale = 0};
      const Op op = cursor.take().spelling == "-" ? Op::Subtract : Op::Equal;
      value = combined(op, zero, unary(cursor));
    } else if (cursor.peek() == "sizeof" && cursor.peek(1) == "(") {
      cursor.take();
      cursor.takeGroup();
    } else if (cursor.accept("*") || cursor.accept("~") || cursor.accept("sizeof")) {
      unary(cursor);
    } else if (cursor.peek() == "(" && isTypeWord(cursor.peek(1)) &&
               (cursor.peek(2) == ")" || isTypeWord(cursor.peek(2))) &&
               !binaryOperatorOf(cursor.peek(3))) {
      cursor.takeGroup();
      if (const Value operand = unary(cursor); operand.hasIndex) value = operand;
    } else {
      return postfix(cursor);
    }
    return completed(value, cursor.since(start));
  }

  Value binary(Cursor& cursor, int loosest) {
    const Tokens start = cursor.rest();
    Value value = unary(cursor);
    while (const auto op = binaryOperatorOf(cursor.peek())) {
      const int precedence = ir::syntaxOf(*op)->precedence;
      if (precedence < loosest) break;
      cursor.take();
      value = combined(*op, value, binary(cursor, precedence + 1));
      value = completed(value, cursor.since(start));
    }
    return value;
  }

  Value conditional(Cursor& cursor) {
    const Nesting nesting(depth_, cursor);
    const Tokens start = cursor.rest();
    Value value = binary(cursor, 1);
    if (!cursor.accept("?")) return value;
    const Value first = conditional(cursor);
    cursor.expect(":");
    const Value second = conditional(cursor);
    if (value.constant) value.constant = (*value.constant != 0 ? first : second).constant;
    value.expr = ir::select(value.expr, first.expr, second.expr);
    value.hasIndex = value.hasIndex || first.hasIndex || second.hasIndex;
    value.isFloating = value.isFloating || first.isFloating || second.isFloating;
    value.scale = std::max(first.scale, second.scale);
    return completed(value, cursor.since(start));
  }

  Value all(Cursor cursor) {
    Value value = conditional(cursor);
    cursor.expectEnd();
    return value;
  }

  Cursor whole_;
  const Scope& scope_;
  int depth_ = 0;
};

}  // namespace

Expr readFormula(Cursor cursor, const Scope& scope) {
  return Reader(cursor, scope).integral().expr;
}

int64_t readConstant(Cursor cursor, const Scope& scope) {
  Reader reader(cursor, scope);
  return reader.constantOf(reader.integral(), "is not a number, or a macro for one");
}

}  // namespace tunectl::xfor
