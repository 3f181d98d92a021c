#include <fmt/format.h>

#include <array>

#include "compiler/fortran/translate/translator.h"
#include "compiler/ir/lists.h"

namespace tunectl::fortran {
namespace {

std::string joined(const std::string& left, std::string_view sign, const std::string& right) {
  return fmt::format("({} {} {})", left, sign, right);
}

/// That in which Fortran combines the two.
Type commonTypeOf(const Type& one, const Type& other) {
  if ((one.category() == Type::INTEGER) != (other.category() == Type::INTEGER))
    return one.category() == Type::INTEGER ? other : one;
  return makeType(std::max(one.category(), other.category()), std::max(one.kind(), other.kind()));
}

/// gcc works out x**n as x**k * x**(n - k), with this k. It optimises for size otherwise.
constexpr std::array kPartOfPower = {0, 1, 1, 2, 2, 3, 3, 4, 4, 6, 5, 6, 6, 10, 7, 9, 8};

}  // namespace

Value Translator::converted(const Value& value, const Type& from, const Type& to) const {
  if ((from.category() == Type::LOGICAL) != (to.category() == Type::LOGICAL))
    refuse("a logical value is taken for a number");
  const std::string type = spelledInC(tree_, to);
  const auto cast = [&](const std::string& text) {
    return type == spelledInC(tree_, from) ? text : fmt::format("(({}){})", type, text);
  };
  if (to.category() == Type::LOGICAL) return value;
  if (to.category() != Type::COMPLEX) return {cast(value.real)};
  const char* zero = to.kind() == 4 ? "0.0f" : "0.0";
  return {cast(value.real), from.category() == Type::COMPLEX ? cast(value.imaginary) : zero};
}

Value Translator::kept(const Value& value, const Type& type) {
  const auto keep = [&](const std::string& text) {
    if (text.empty()) return text;
    std::string name = variables_.freshName("value");
    emit(fmt::format("const {} {} = {};",
                     type.category() == Type::LOGICAL ? "int" : spelledInC(tree_, type), name,
                     text));
    return name;
  };
  return {keep(value.real), keep(value.imaginary)};
}

Value Translator::shared(const Value& value, const Type& type) {
  // A loop's bound must stay in sight.
  constexpr size_t kLongestInteger = 200;
  const std::string text = value.real + value.imaginary;
  const bool isCheap = type.category() == Type::INTEGER ? text.size() < kLongestInteger
                                                        : text.find('(') == std::string::npos;
  return isCheap ? value : kept(value, type);
}

Operand Translator::elementwise(const Type& type, std::vector<Operand> operands,
                                std::function<Value(const Values&)> combine) {
  Operand made = {type};
  for (const Operand& operand : operands) {
    conform(made.shape, operand.shape);
    extend(made.reads, operand.reads);
  }
  made.at = [operands = std::move(operands),
             combine = std::move(combine)](const Position& position) {
    return combine(mapped(operands, [&](const Operand& operand) { return operand.at(position); }));
  };
  if (made.shape.empty()) made.at = [value = made.at({})](const Position&) { return value; };
  return made;
}

/// The site tests those that it can name, since another build may give them other values.
void Translator::noteConstants(int node) {
  std::set<int> symbols;
  addSymbolsIn(tree_, node, symbols);
  const auto& names = tree_.procedures(frames_.front().procedure).names();
  for (const int number : symbols) {
    const Symbol& symbol = tree_.symbols(number);
    if (names.count(number) == 0 || !symbol.obstacle().empty()) continue;
    const std::string& name = names.at(number);
    const Type::Category category = symbol.type().category();
    if (symbol.has_value() && symbol.shape().empty() && category != Type::COMPLEX) {
      const std::string value = elementsInFortran(symbol.value(), symbol.type()).at(0);
      conditions_.insert(fmt::format(
          fmt::runtime(category == Type::LOGICAL ? "{0} .eqv. {1}"
                       : category == Type::INTEGER
                           ? "{0} == {1}"
                           : "storage_size({0}) == {2} .and. {0} >= {1} .and. {0} <= {1}"),
          name, value, 8 * symbol.type().kind()));
    }
    // Its size may have been folded.
    for (int k = 0; k < symbol.shape_size() && !symbol.has_value(); ++k) {
      for (const auto& [inquiry, bound] :
           {std::pair("lbound", symbol.shape(k).lower()), {"ubound", symbol.shape(k).upper()}}) {
        if (tree_.nodes(bound).has_value() && !symbol.is_optional())
          conditions_.insert(fmt::format("{}({}, {}) == {}", inquiry, name, k + 1,
                                         tree_.nodes(bound).value().integers(0)));
      }
    }
  }
}

Operand Translator::constantOf(int node) {
  const Node& constant = tree_.nodes(node);
  noteConstants(node);
  if (constant.rank() > 0) {
    const auto bounds = mapped(constant.value().extents(), [](int64_t extent) {
      return std::pair<int64_t, int64_t>(1, extent);
    });
    const View table = tableOf("table", constant.value(), constant.type(), bounds);
    frame_->variables[node] = table.variable;
    return operandOf(table);
  }
  std::vector<std::string> parts = numbersInC(constant.value(), constant.type());
  parts.resize(2);
  return {constant.type(), {}, [parts](const Position&) { return Value{parts[0], parts[1]}; }};
}

Operand Translator::operandOf(int node) {
  const Node& one = tree_.nodes(node);
  if (isFolded(tree_, one)) return constantOf(node);
  std::optional<Index> index;
  if (one.kind() == Node::NAME && frame_->values.contains(one.symbol()))
    index = frame_->values.at(one.symbol());
  if (one.kind() == Node::INTRINSIC) index = inquiryOf(one);
  if (index)
    return {one.type(), {}, [text = index->operand()](const Position&) { return Value{text}; }};
  if (isDesignator(one)) return operandOf(viewOf(node));
  if (one.kind() == Node::UNKNOWN) refuse(one.text());
  if (one.kind() == Node::CALL) return callOf(node);
  requireTypeOfC(tree_, one.type());
  return one.kind() == Node::INTRINSIC ? intrinsicOf(node) : operationOf(one);
}

Value Translator::scalarOf(int node, const Type& type) {
  const Operand operand = operandOf(node);
  if (!operand.shape.empty()) refuse("an array stands where a scalar must");
  return converted(operand.at({}), operand.type, type);
}

std::string Translator::conditionOf(int node) {
  return scalarOf(node, makeType(Type::LOGICAL, 4)).real;
}

Index Translator::indexOf(int node) {
  const Node& one = tree_.nodes(node);
  if (one.type().category() != Type::INTEGER || one.rank() > 0)
    return Index::term(scalarOf(node, makeType(Type::INTEGER, 8)).real);
  if (isFolded(tree_, one)) {
    noteConstants(node);
    return one.value().integers(0);
  }
  if (one.kind() == Node::NAME && frame_->values.contains(one.symbol()))
    return frame_->values.at(one.symbol());
  if (const auto inquiry = one.kind() == Node::INTRINSIC ? inquiryOf(one) : std::nullopt)
    return *inquiry;
  const std::string& sign = one.text();
  if (one.kind() != Node::OPERATOR || sign == "/" || sign == "**")
    return Index::term(operandOf(node).at({}).real);
  const Index left = indexOf(one.operands(0));
  if (one.operands_size() == 1) return sign == "-" ? 0 - left : left;
  const Index right = indexOf(one.operands(1));
  return sign == "+" ? left + right : sign == "-" ? left - right : left * right;
}

/// A real operand of a complex operation has the imaginary part 0, as it has in gfortran.
Value Translator::arithmetic(const std::string& sign, const Type& type, Value left, Value right) {
  if (type.category() != Type::COMPLEX) return {joined(left.real, sign, right.real)};
  if (sign == "/") refuse("complex numbers are divided, which gfortran does in its own way");
  if (sign != "*")
    return {joined(left.real, sign, right.real), joined(left.imaginary, sign, right.imaginary)};
  left = shared(left, type);
  right = shared(right, type);
  return {
      joined(joined(left.real, "*", right.real), "-", joined(left.imaginary, "*", right.imaginary)),
      joined(joined(left.real, "*", right.imaginary), "+",
             joined(left.imaginary, "*", right.real))};
}

Value Translator::power(const Node& node, const Type& exponentType, const Value& base,
                        const Value& exponent) {
  const Type& type = node.type();
  const Node& given = tree_.nodes(node.operands(1));
  const bool isReal = type.category() == Type::REAL;
  // gfortran rounds a power of constants just once.
  if (isReal && (exponentType.category() == Type::REAL || node.has_value())) {
    return {fmt::format("__builtin_pow{}({}, {})", type.kind() == 4 ? "f" : "", base.real,
                        converted(exponent, exponentType, type).real)};
  }
  const bool isKnown = given.rank() == 0 && !given.value().integers().empty();
  const int64_t count = isKnown ? given.value().integers(0) : 0;
  if (!isKnown || std::abs(count) >= std::ssize(kPartOfPower) || (!isReal && count < 1) ||
      (type.category() == Type::COMPLEX && count > 2))
    refuse("gfortran works this power out with a routine of its own");
  if (isReal && std::abs(count) > 4) isOptimisedForSpeed_ = true;
  const Value one = {type.kind() == 4 ? "1.0f" : "1.0"};
  std::map<int64_t, Value> powers = {{0, one}, {1, shared(base, type)}};
  const std::function<Value(int64_t)> raised = [&](int64_t to) {
    if (powers.contains(to)) return powers.at(to);
    const Value left = raised(to - kPartOfPower.at(to));
    const Value product = arithmetic("*", type, left, raised(kPartOfPower.at(to)));
    return powers[to] = to == std::abs(count) ? product : shared(product, type);
  };
  return count < 0 ? arithmetic("/", type, one, raised(-count)) : raised(count);
}

Operand Translator::operationOf(const Node& node) {
  std::vector<Operand> operands =
      mapped(node.operands(), [&](int operand) { return operandOf(operand); });
  const std::vector<Type> types = mapped(operands, &Operand::type);
  return elementwise(
      node.type(), std::move(operands), [this, &node, types](const Values& values) -> Value {
        static const std::map<std::string, std::string> signs = {
            {".and.", "&&"}, {".or.", "||"}, {".eqv.", "=="}, {".neqv.", "!="}, {"/=", "!="}};
        const std::string sign = signs.contains(node.text()) ? signs.at(node.text()) : node.text();
        const Type& type = node.type();
        const auto as = [&](int k, const Type& wanted) {
          return converted(values[k], types[k], wanted);
        };
        if (values.size() == 1) {
          if (sign == "()" || sign == "+") return values[0];
          const auto negated = [&](const std::string& text) {
            return text.empty() ? text : fmt::format("({}{})", sign == "-" ? '-' : '!', text);
          };
          return {negated(values[0].real), negated(values[0].imaginary)};
        }
        if (sign == ",") return {as(0, type).real, as(1, type).real};
        if (sign == "**") return power(node, types[1], as(0, type), values[1]);
        if (type.category() != Type::LOGICAL)
          return arithmetic(sign, type, as(0, type), as(1, type));
        const Type common = commonTypeOf(types[0], types[1]);
        const Value result = arithmetic(sign, common, as(0, common), as(1, common));
        return {result.imaginary.empty()
                    ? result.real
                    : joined(result.real, sign == "==" ? "&&" : "||", result.imaginary)};
      });
}

}  // namespace tunectl::fortran
