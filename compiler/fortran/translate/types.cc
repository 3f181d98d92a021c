#include "compiler/fortran/translate/types.h"

#include <fmt/format.h>

#include <cmath>
#include <ranges>

#include "base/hash.h"
#include "base/language.h"
#include "compiler/fortran/text/refusal.h"
#include "compiler/ir/lists.h"

namespace tunectl::fortran {
namespace {

const char* integerInC(int kind) {
  return kind == 1 ? "signed char" : kind == 2 ? "short" : kind == 4 ? "int" : "long";
}

/// The shortest that reads back as the same number.
std::string digitsOf(double value, int kind) {
  if (!std::isfinite(value)) refuse("a constant is infinite, or no number");
  const std::string text =
      kind == 4 ? fmt::format("{}", static_cast<float>(value)) : fmt::format("{}", value);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

std::string asOperand(const std::string& number) {
  return number.starts_with('-') ? '(' + number + ')' : number;
}

std::string fieldsInC(const Tree& tree, const Type& type) {
  std::string text;
  for (const int component : tree.records(type.record()).components()) {
    const Symbol& field = tree.symbols(component);
    text += fmt::format(" {} {}", spelledInC(tree, field.type()), fieldNameOf(field));
    const auto shape = fixedShapeOf(tree, field);
    for (const auto& [lower, upper] : shape | std::views::reverse)
      text += fmt::format("[{}]", upper - lower + 1);
    text += field.type().category() == Type::COMPLEX ? "[2];" : ";";
  }
  return text;
}

/// Types of one name in two scopes differ in this.
std::string recordNameOf(const Tree& tree, const Type& type) {
  return fmt::format("record_{:.8}", sha256(fieldsInC(tree, type)));
}

void addOnce(std::vector<std::string>& declarations, const std::string& text) {
  if (!contains(declarations, text)) declarations.push_back(text);
}

}  // namespace

Type makeType(Type::Category category, int kind) {
  Type type;
  type.set_category(category);
  type.set_kind(kind);
  return type;
}

bool areSame(const Type& one, const Type& other) {
  return one.category() == other.category() && one.kind() == other.kind() &&
         one.record() == other.record();
}

bool isPlainRecord(const Tree& tree, const Type& type) {
  return type.category() == Type::DERIVED && !tree.records(type.record()).components().empty();
}

void requireTypeOfC(const Tree& tree, const Type& type) {
  if (type.category() == Type::OTHER) refuse("a value is text, or of a kind that C lacks");
  if (type.category() != Type::DERIVED || isPlainRecord(tree, type)) return;
  refuse(
      fmt::format("the type '{}' has more than numbers, so the loops can neither copy it nor "
                  "pass over an array of it",
                  tree.records(type.record()).name()));
}

std::string spelledInC(const Tree& tree, const Type& type) {
  requireTypeOfC(tree, type);
  switch (type.category()) {
    case Type::INTEGER: return integerInC(type.kind());
    case Type::LOGICAL: return fmt::format("{}{}", kLogicalTypePrefix, type.kind());
    case Type::DERIVED: return "struct " + recordNameOf(tree, type);
    default: return type.kind() == 4 ? "float" : "double";
  }
}

void addDeclarationsInC(const Tree& tree, const Type& type,
                        std::vector<std::string>& declarations) {
  if (type.category() == Type::LOGICAL) {
    addOnce(declarations,
            fmt::format("typedef {} {};", integerInC(type.kind()), spelledInC(tree, type)));
  }
  if (type.category() != Type::DERIVED) return;
  for (const int component : tree.records(type.record()).components())
    addDeclarationsInC(tree, tree.symbols(component).type(), declarations);
  addOnce(declarations, fmt::format("{} {{{} }};", spelledInC(tree, type), fieldsInC(tree, type)));
}

std::string spelledInFortran(const Tree& tree, const Type& type) {
  if (type.category() == Type::DERIVED) return fmt::format("type({})", recordNameOf(tree, type));
  return fmt::format("{}({})", lowercase(Type::Category_Name(type.category())), type.kind());
}

void addDeclarationsInFortran(const Tree& tree, const Type& type,
                              std::vector<std::string>& declarations) {
  if (type.category() != Type::DERIVED) return;
  std::string text = fmt::format("type, bind(C) :: {}\n", recordNameOf(tree, type));
  for (const int component : tree.records(type.record()).components()) {
    const Symbol& field = tree.symbols(component);
    addDeclarationsInFortran(tree, field.type(), declarations);
    const auto bounds = mapped(fixedShapeOf(tree, field), [](const auto& pair) {
      return fmt::format("{}:{}", pair.first, pair.second);
    });
    text += fmt::format("{} :: {}{}\n", spelledInFortran(tree, field.type()), fieldNameOf(field),
                        bounds.empty() ? "" : fmt::format("({})", fmt::join(bounds, ", ")));
  }
  addOnce(declarations, text + "end type\n");
}

std::string interoperableType(const Type& type) {
  const char* floating = type.kind() == 4 ? "float" : "double";
  switch (type.category()) {
    case Type::INTEGER: return fmt::format("integer(c_int{}_t)", 8 * type.kind());
    case Type::REAL: return fmt::format("real(c_{})", floating);
    case Type::COMPLEX: return fmt::format("complex(c_{}_complex)", floating);
    case Type::LOGICAL: return type.kind() == 1 ? "logical(c_bool)" : "";
    default: return "";
  }
}

std::string fieldNameOf(const Symbol& component) {
  return isReservedInC(component.name()) ? component.name() + "_part" : component.name();
}

std::vector<std::pair<int64_t, int64_t>> fixedShapeOf(const Tree& tree, const Symbol& symbol) {
  std::vector<std::pair<int64_t, int64_t>> shape;
  for (const Symbol::Bounds& bounds : symbol.shape()) {
    const Node& lower = tree.nodes(bounds.lower());
    const Node& upper = tree.nodes(bounds.upper());
    if (!lower.has_value() || !upper.has_value())
      refuse(fmt::format("the bounds of '{}' are not constant", symbol.name()));
    shape.emplace_back(lower.value().integers(0), upper.value().integers(0));
  }
  return shape;
}

std::vector<std::string> numbersInC(const tree::Constant& value, const Type& type) {
  std::vector<std::string> numbers;
  for (const int64_t integer : value.integers())
    numbers.push_back(asOperand(fmt::format("{}{}", integer, type.kind() == 8 ? "L" : "")));
  for (const double real : value.reals())
    numbers.push_back(asOperand(digitsOf(real, type.kind()) + (type.kind() == 4 ? "f" : "")));
  return numbers;
}

std::vector<std::string> elementsInFortran(const tree::Constant& value, const Type& type) {
  std::vector<std::string> elements;
  const auto ofKind = [&](const auto& text) { return fmt::format("{}_{}", text, type.kind()); };
  for (const int64_t integer : value.integers()) {
    elements.push_back(type.category() == Type::LOGICAL
                           ? ofKind(integer != 0 ? ".true." : ".false.")
                           : asOperand(ofKind(integer)));
  }
  const auto real = [&](int k) { return ofKind(digitsOf(value.reals(k), type.kind())); };
  const bool isComplex = type.category() == Type::COMPLEX;
  for (int k = 0; k < value.reals_size(); k += isComplex ? 2 : 1)
    elements.push_back(isComplex ? fmt::format("({}, {})", real(k), real(k + 1))
                                 : asOperand(real(k)));
  return elements;
}

}  // namespace tunectl::fortran
