#include "compiler/ir/syntax.h"

#include <fmt/core.h>

#include <array>

#include "compiler/ir/stmt.h"

namespace tunectl::ir {
namespace {

std::string_view functionName(const Node& node) {
  switch (node.op) {
    case Op::Min: return "min";
    case Op::Max: return "max";
    case Op::FloorDivide: return "floordiv";
    case Op::Modulo: return "mod";
    case Op::Within: return "within";
    case Op::Reinterpret: return "reinterpret";
    case Op::Broadcast: return "broadcast";
    case Op::Compose: return "compose";
    case Op::Shuffle: return "shuffle";
    case Op::Fused: return std::array{"fma", "fnma", "fms", "fnms"}.at(node.value);
    default: return node.name;
  }
}

std::string lanesText(const Expr& expr) {
  return expr->lanes == 1 ? "" : fmt::format("<{}>", expr->lanes);
}

std::string typeText(const Expr& expr) {
  return std::string(expr->type == Scalar::Index ? "index" : spelling(expr->type)) +
         lanesText(expr);
}

std::string text(const Expr& expr, int context) {
  const auto& operands = expr->operands;
  const auto grouped = [&](int precedence, const std::string& inside) {
    return precedence < context ? "(" + inside + ")" : inside;
  };
  if (const auto syntax = syntaxOf(expr->op)) {
    const int level = syntax->precedence;
    if (operands.size() == 1) return fmt::format("{}{}", syntax->token, text(operands[0], level));
    return grouped(level, fmt::format("{} {} {}", text(operands[0], level), syntax->token,
                                      text(operands[1], level + 1)));
  }
  std::string result(functionName(*expr));
  switch (expr->op) {
    case Op::Integer: return std::to_string(expr->value);
    case Op::Literal:
    case Op::Variable: return result;
    case Op::Element:
      for (const Expr& subscript : operands) result += "[" + text(subscript, 0) + "]";
      return result + (expr->value == 0 ? "" : fmt::format("+{}", expr->value)) + lanesText(expr);
    case Op::Lane: return fmt::format("lane({}, {})", text(operands[0], 0), expr->value);
    case Op::Cast:
      return fmt::format("({}){}", typeText(expr), text(operands[0], kUnaryPrecedence));
    case Op::Select:
      return grouped(kSelectPrecedence,
                     fmt::format("{} ? {} : {}", text(operands[0], kSelectPrecedence + 1),
                                 text(operands[1], 0), text(operands[2], kSelectPrecedence)));
    default:
      result += "(";
      for (size_t i = 0; i < operands.size(); ++i) result += (i ? ", " : "") + text(operands[i], 0);
      return result + ")";
  }
}

std::string headOf(const Stmt& stmt) {
  using Kind = Stmt::Kind;
  const std::string value = stmt.value ? toString(stmt.value) : "";
  switch (stmt.kind) {
    case Kind::Assign: return toString(stmt.target) + " = " + value;
    case Kind::Declare:
      return fmt::format("let {}: {}{}", toString(stmt.target), typeText(stmt.target),
                         stmt.value ? " = " + value : "");
    case Kind::If: return "if " + value;
    case Kind::While: return "while " + value;
    case Kind::For:
      return fmt::format("for {} = {} to {}{}", toString(stmt.target), value, toString(stmt.last),
                         stmt.step == 1 ? "" : fmt::format(" by {}", stmt.step));
    case Kind::Break: return "break";
    case Kind::Continue: return "continue";
    case Kind::Outlined:
    case Kind::Scope: return "scope";
    case Kind::Prefetch: return "prefetch " + toString(stmt.value);
    case Kind::Evaluate: return toString(stmt.value);
    case Kind::Line: break;
  }
  return stmt.text;
}

}  // namespace

std::optional<OperatorSyntax> syntaxOf(Op op) {
  switch (op) {
    case Op::Negate: return {{"-", kUnaryPrecedence}};
    case Op::Not: return {{"!", kUnaryPrecedence}};
    case Op::Complement: return {{"~", kUnaryPrecedence}};
    case Op::Multiply: return {{"*", 11}};
    case Op::Divide: return {{"/", 11}};
    case Op::Remainder: return {{"%", 11}};
    case Op::Add: return {{"+", 10}};
    case Op::Subtract: return {{"-", 10}};
    case Op::ShiftLeft: return {{"<<", 9}};
    case Op::ShiftRight: return {{">>", 9}};
    case Op::Less: return {{"<", 8}};
    case Op::LessEqual: return {{"<=", 8}};
    case Op::Greater: return {{">", 8}};
    case Op::GreaterEqual: return {{">=", 8}};
    case Op::Equal: return {{"==", 7}};
    case Op::NotEqual: return {{"!=", 7}};
    case Op::BitAnd: return {{"&", 6}};
    case Op::BitXor: return {{"^", 5}};
    case Op::BitOr: return {{"|", 4}};
    case Op::And: return {{"&&", 3}};
    case Op::Or: return {{"||", 2}};
    default: return std::nullopt;
  }
}

std::string toString(const Expr& expr) { return text(expr, 0); }

std::string toString(const Block& block, int indent) {
  const std::string margin(indent, ' ');
  std::string result;
  for (const Stmt& stmt : block) {
    result += margin + headOf(stmt) + "\n" + toString(stmt.body, indent + 2);
    if (stmt.otherwise.empty()) continue;
    result += margin + (stmt.kind == Stmt::Kind::If ? "else\n" : "advance\n");
    result += toString(stmt.otherwise, indent + 2);
  }
  return result;
}

std::string stringLiteral(const std::string& text) {
  std::string result = "\"";
  for (const unsigned char c : text) {
    const bool plain = c >= ' ' && c < 127 && c != '"' && c != '\\' && c != '?';
    result += plain ? std::string(1, static_cast<char>(c)) : fmt::format("\\{:03o}", c);
  }
  return result + '"';
}

}  // namespace tunectl::ir
