#include "compiler/codegen/c/c_printer.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "compiler/codegen/c/instructions.h"
#include "compiler/codegen/vectors/lanes.h"
#include "compiler/codegen/vectors/masks.h"
#include "compiler/codegen/vectors/selects.h"
#include "compiler/ir/syntax.h"

namespace tunectl::codegen {
namespace {

void collectTerms(const Expr& expr, const ir::Node& chain, std::vector<Expr>& terms) {
  if (expr->op != chain.op || expr->type != chain.type) return terms.push_back(expr);
  for (const Expr& operand : expr->operands) collectTerms(operand, chain, terms);
}

std::string integerLiteral(const ir::Node& node) {
  const auto bits = static_cast<uint64_t>(node.value);
  switch (node.type) {
    case Scalar::Index:
    case Scalar::Int:
      if (node.value > INT32_MIN || node.type == Scalar::Index) return std::to_string(node.value);
      return "(-2147483647 - 1)";
    case Scalar::UnsignedInt: return fmt::format("{}u", static_cast<uint32_t>(bits));
    case Scalar::UnsignedLong: return fmt::format("{}ul", bits);
    case Scalar::UnsignedLongLong: return fmt::format("{}ull", bits);
    default: break;
  }
  if (node.value == INT64_MIN) return fmt::format("(({}){}ull)", spelling(node.type), bits);
  return fmt::format("(({}){})", spelling(node.type), node.value);
}

bool isArithmetic(Op op) { return op >= Op::Add && op <= Op::Remainder; }

}  // namespace

void CPrinter::printFor(Dialect dialect) {
  dialect_ = dialect;
  vectors_.clear();
  domainErrors_.clear();
  ties_.clear();
}

std::string CPrinter::stemOf(const std::string& name) {
  std::string stem = name.substr(0, name.find('#'));
  std::ranges::replace_if(stem, [](char c) { return c == '.' || c == ' '; }, '_');
  return stem;
}

const std::string& CPrinter::identifier(const std::string& name) {
  if (const auto found = identifiers_.find(name); found != identifiers_.end()) return found->second;
  const std::string stem = stemOf(name);
  std::string chosen = stem;
  while (reserved_.contains(chosen) || !taken_.insert(chosen).second) {
    chosen = fmt::format("{}_{}", stem, ++nextNumber_[stem]);
  }
  return identifiers_[name] = chosen;
}

std::string CPrinter::type(Scalar scalar, int lanes) {
  if (lanes == 1) return std::string(spelling(scalar));
  if (scalar == Scalar::Bool) scalar = Scalar::UnsignedChar;
  vectors_.emplace(scalar, lanes);
  return identifier(fmt::format("{}{}#type", spelling(scalar), lanes));
}

std::string CPrinter::functionBody(const Block& code) {
  std::string body = block(code, 2);
  for (const auto& [noted, mask] : domainErrors_)
    body = fmt::format("  {0} {1} = {{0}};\n{2}  TUNECTL_REPORT_DOMAIN({1})\n", mask, noted, body);
  for (const auto& [asked, name] : ties_)
    body.insert(0, fmt::format("  TUNECTL_TIES({}, {})\n", name, asked));
  std::string types;
  for (const auto& [scalar, lanes] : vectors_) {
    types += fmt::format(
        "  typedef {} {} __attribute__((__vector_size__({}), __aligned__({}), __unused__));\n",
        spelling(scalar), type(scalar, lanes), lanes * sizeOf(scalar), sizeOf(scalar));
  }
  return types + body;
}

int CPrinter::widestVectorBits() const {
  int bits = 0;
  for (const auto& [scalar, lanes] : vectors_) bits = std::max(bits, 8 * lanes * sizeOf(scalar));
  return bits;
}

std::string CPrinter::list(const std::vector<Expr>& exprs) {
  const auto items = mapped(exprs, [&](const Expr& expr) { return expression(expr); });
  return fmt::to_string(fmt::join(items, ", "));
}

std::string CPrinter::offsetOf(const Expr& element) {
  const Array& array = storage_.arrays.at(element->name);
  Linear offset;
  for (size_t i = 0; i < element->operands.size(); ++i) {
    if (!array.strides[i]) continue;
    // Neighbours of a row that data choose then share its product, which no loop carries along.
    const Expr& subscript = element->operands[i];
    const int64_t apart = anyOf(subscript, readsData) ? linearize(subscript).constant : 0;
    offset.add(linearize(times(plus(subscript, -apart), array.strides[i])));
    offset.add(linearize(array.strides[i]), apart);
  }
  return expression(offset.toExpr());
}

/// With no more subscripts than tables of pointers, this is a pointer.
std::string CPrinter::element(const Expr& expr) {
  const Array& array = storage_.arrays.at(expr->name);
  std::string text = identifier(array.name);
  for (size_t i = 0; i < expr->operands.size(); ++i) {
    if (!array.strides[i]) text += "[" + expression(expr->operands[i]) + "]";
  }
  if (expr->type != array.element) return text;
  text += "[" + offsetOf(expr) + "]";
  if (expr->lanes == 1) return text;
  text = expr->value == 0 ? "&" + text : fmt::format("(&{} + {})", text, expr->value);
  return fmt::format("*({} *){}", type(expr->type, expr->lanes), text);
}

/// Has the parentheses that C needs, and those that compilers ask for.
std::string CPrinter::operand(const Expr& parent, size_t index) {
  const Expr& child = parent->operands[index];
  const bool reads =
      isArithmetic(parent->op) || (isComparison(parent->op) && isArithmetic(child->op)) ||
      (parent->op >= Op::And && (isComparison(child->op) || child->op == parent->op));
  if (!reads)
    return print(child, child->op == Op::Not ? ir::kPrimaryPrecedence : ir::kUnaryPrecedence);
  return print(child, ir::syntaxOf(parent->op)->precedence + static_cast<int>(index));
}

/// A long chain becomes a balanced tree, since Clang nests brackets only 256 deep.
std::string CPrinter::extreme(const Expr& expr) {
  constexpr size_t kLongestChain = 8;
  const char* macro = expr->op == Op::Min ? "TUNECTL_MIN" : "TUNECTL_MAX";
  std::vector<Expr> terms;
  collectTerms(expr, *expr, terms);
  if (terms.size() <= kLongestChain) return fmt::format("{}({})", macro, list(expr->operands));
  auto level = mapped(terms, [&](const Expr& term) { return expression(term); });
  while (level.size() > 1) {
    Names pairs;
    for (size_t i = 0; i < level.size(); i += 2) {
      pairs.push_back(i + 1 == level.size()
                          ? level[i]
                          : fmt::format("{}({}, {})", macro, level[i], level[i + 1]));
    }
    level = std::move(pairs);
  }
  return level.front();
}

std::string CPrinter::fused(const Expr& expr, int context) {
  const auto& operands = expr->operands;
  const bool negatesProduct = (expr->value & 1) != 0;
  const bool negatesAddend = (expr->value & 2) != 0;
  const auto negatedIf = [](bool negates, const Expr& value) {
    return negates ? unary(Op::Negate, value) : value;
  };
  if (!dialect_.fuses) {
    // The product keeps its sign while it is rounded, which matters unless that is to nearest.
    const Expr product = times(operands[0], operands[1]);
    if (negatesProduct && !negatesAddend) return print(minus(operands[2], product), context);
    return print(binary(negatesAddend ? Op::Subtract : Op::Add, negatedIf(negatesProduct, product),
                        operands[2]),
                 context);
  }
  const std::string arguments = list(
      {negatedIf(negatesProduct, operands[0]), operands[1], negatedIf(negatesAddend, operands[2])});
  const char* scalar = expr->type == Scalar::Float ? "__builtin_fmaf" : "__builtin_fma";
  if (expr->lanes == 1) return fmt::format("{}({})", scalar, arguments);
  const std::string registers = registersFor(dialect_.target, expr->type, expr->lanes);
  if (hasFusedMultiplyAdd(dialect_.target) && !registers.empty())
    return fmt::format("TUNECTL_FMA_{}({})", registers, arguments);
  return fmt::format("TUNECTL_VECTOR_FMA({}, {}, {})", type(expr->type, expr->lanes), scalar,
                     arguments);
}

/// An assignment that leaves alone the elements that it does not change.
std::string CPrinter::update(const Stmt& stmt) {
  const Expr& target = stmt.target;
  const std::string own = type(target->type, target->lanes);
  const std::string arguments = list({target, stmt.value});
  const std::string form = maskedFormFor(dialect_.target, target->type, target->lanes);
  if (!form.empty()) return fmt::format("TUNECTL_UPDATE_{}({}, {});", form, own, arguments);
  return fmt::format("TUNECTL_UPDATE_LANES({}, {}, {});", own, sizeOf(target->type), arguments);
}

std::string CPrinter::print(const Expr& expr, int context) {
  const auto& operands = expr->operands;
  const auto grouped = [&](int precedence, const std::string& text) {
    return precedence < context ? "(" + text + ")" : text;
  };
  const auto prefixed = [&](const std::string& prefix) {
    return grouped(ir::kUnaryPrecedence, prefix + print(operands[0], ir::kPrimaryPrecedence));
  };
  if (const auto syntax = ir::syntaxOf(expr->op)) {
    if (operands.size() == 1) return prefixed(std::string(syntax->token));
    const std::string left = operand(expr, 0);
    return grouped(syntax->precedence,
                   fmt::format("{} {} {}", left, syntax->token, operand(expr, 1)));
  }
  switch (expr->op) {
    case Op::Integer:
      return grouped(expr->value < 0 ? ir::kUnaryPrecedence : context, integerLiteral(*expr));
    case Op::Literal:
      return grouped(expr->name.starts_with('-') ? ir::kUnaryPrecedence : context, expr->name);
    case Op::Variable: return identifier(expr->name);
    case Op::Element:
      return grouped(expr->lanes > 1 ? ir::kUnaryPrecedence : context, element(expr));
    case Op::Call:
      if (isGuardedRead(expr)) return print(operands[0], context);
      if (expr->name == kAnyLane)
        return anyLane(operands[0]->type, operands[0]->lanes, list(operands));
      if (expr->name == kSetLanes) {
        const std::string registers =
            registersFor(dialect_.target, Scalar::Int, operands[0]->lanes);
        return fmt::format("{}_{}({})", kSetLanes, registers.empty() ? "OF" : registers,
                           list(operands));
      }
      if (expr->name == kMaskedLoad || expr->name == kMaskedStore) return maskedAccess(expr);
      return expr->lanes > 1 ? vectorCall(expr) : fmt::format("{}({})", expr->name, list(operands));
    case Op::Fused: return fused(expr, context);
    case Op::Cast:
      if (expr->lanes == 1) return prefixed("(" + type(expr->type, 1) + ")");
      if (sizeOf(expr->type) > sizeOf(operands[0]->type)) {
        const Scalar narrow = operands[0]->type;
        const std::string how =
            fmt::format("{}, TUNECTL_{}_FROM", type(expr->type, expr->lanes), expr->lanes);
        const int lanes = sizeOf(narrow) * expr->lanes == 8 ? 2 * expr->lanes : expr->lanes;
        // Eight bytes are half of a register.
        if (sizeOf(narrow) > 2 || registersFor(dialect_.target, narrow, lanes).empty())
          return fmt::format("TUNECTL_WIDEN({}, {})", how, list(operands));
        return fmt::format("TUNECTL_AVX_WIDEN({}, {}, {})", how, type(narrow, expr->lanes),
                           list(operands));
      }
      return fmt::format("__builtin_convertvector({}, {})", list(operands),
                         type(expr->type, expr->lanes));
    case Op::Reinterpret:
      if (expr->lanes > 1) return prefixed("(" + type(expr->type, expr->lanes) + ")");
      return fmt::format("TUNECTL_BITS({}, {}, {})", type(expr->type, 1),
                         type(operands[0]->type, operands[0]->lanes), list(operands));
    case Op::Select: {
      const std::string condition = print(operands[0], ir::syntaxOf(Op::Less)->precedence);
      const std::string whenTrue = print(operands[1], ir::kSelectPrecedence + 1);
      return grouped(ir::kSelectPrecedence, fmt::format("{} ? {} : {}", condition, whenTrue,
                                                        print(operands[2], ir::kSelectPrecedence)));
    }
    case Op::Min:
    case Op::Max: return expr->lanes > 1 ? vectorExtreme(expr) : extreme(expr);
    case Op::FloorDivide:
    case Op::Modulo: {
      const bool divides = expr->op == Op::FloorDivide;
      const auto divisor = static_cast<uint64_t>(operands[1]->value);
      if (!std::has_single_bit(divisor)) {
        return fmt::format("TUNECTL_{}({})", divides ? "FLOOR" : "MOD", list(operands));
      }
      const auto mask = static_cast<int64_t>(divides ? std::countr_zero(divisor) : divisor - 1);
      return print(binary(divides ? Op::ShiftRight : Op::BitAnd, operands[0], integer(mask)),
                   context);
    }
    case Op::Within: return print(operands[0], context);
    case Op::Broadcast:
      return fmt::format("(({}){{TUNECTL_{}_OF({})}})", type(expr->type, expr->lanes), expr->lanes,
                         list(operands));
    case Op::Compose:
      if (sizeOf(expr->type) < 4 && expr->lanes >= 8) {
        return fmt::format("TUNECTL_GATHER({}, {}, {})", type(expr->type, expr->lanes),
                           type(expr->type, 1), list(operands));
      }
      return fmt::format("(({}){{{}}})", type(expr->type, expr->lanes), list(operands));
    case Op::Lane:
      return fmt::format("{}[{}]", print(operands[0], ir::kPrimaryPrecedence), expr->value);
    case Op::Shuffle: return fmt::format("TUNECTL_SHUFFLE({})", list(operands));
    default: throw InternalError("no C for " + ir::toString(expr));
  }
}

std::string CPrinter::statement(const Stmt& stmt, int indent) {
  using Kind = Stmt::Kind;
  const auto braced = [&](const Block& body) {
    return fmt::format("{{\n{}{:{}}}}", block(body, indent + 2), "", indent);
  };
  const auto assignment = [&](const Stmt& one) {
    const std::string target = expression(one.target);
    return target + " = " + expression(one.value);
  };
  switch (stmt.kind) {
    case Kind::Assign:
      if (isChange(stmt.value))
        return statement(
            storeIfChanged(stmt.target, stmt.value->operands[0], stmt.value->operands[1]), indent);
      if (stmt.target->op == Op::Element && storage_.spared.contains(stmt.target->name))
        return update(stmt);
      return assignment(stmt) + ";";
    case Kind::Declare: {
      const std::string head = type(stmt.target->type, stmt.target->lanes) + " ";
      if (stmt.value) return head + assignment(stmt) + ";";
      if (stmt.target->op == Op::Variable) return head + expression(stmt.target) + " = 0;";
      return fmt::format("{}{}[{}] __attribute__((__aligned__(64))) = {{0}};", head,
                         identifier(stmt.target->name), list(stmt.target->operands));
    }
    case Kind::If: {
      std::string text = "if (" + expression(stmt.value) + ") ";
      text += braced(stmt.body);
      return stmt.otherwise.empty() ? text : text + " else " + braced(stmt.otherwise);
    }
    case Kind::While: {
      const auto advances = mapped(stmt.otherwise, assignment);
      const std::string head =
          fmt::format("for (; {}; {}) ", expression(stmt.value), fmt::join(advances, ", "));
      return head + braced(stmt.body);
    }
    case Kind::For: {
      const std::string counter = expression(stmt.target);
      const std::string first = expression(stmt.value);
      const std::string last = print(stmt.last, ir::syntaxOf(Op::Add)->precedence);
      return fmt::format("for (long {0} = {1}; {0} <= {2}; {0}{3}) ", counter, first, last,
                         stmt.step == 1 ? "++" : fmt::format(" += {}", stmt.step)) +
             braced(stmt.body);
    }
    case Kind::Break: return "break;";
    case Kind::Continue: return "continue;";
    case Kind::Outlined:
    case Kind::Scope: return braced(stmt.body);
    case Kind::Prefetch:
      return fmt::format("TUNECTL_PREFETCH({}, {});", identifier(stmt.value->name),
                         offsetOf(stmt.value));
    case Kind::Evaluate: return expression(stmt.value) + ";";
    case Kind::Line: break;
  }
  return stmt.text;
}

std::string CPrinter::block(const Block& code, int indent) {
  std::string text;
  for (const Stmt& stmt : code) text += std::string(indent, ' ') + statement(stmt, indent) + "\n";
  return text;
}

}  // namespace tunectl::codegen
