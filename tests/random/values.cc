#include "tests/random/values.h"

#include <fmt/format.h>

namespace tunectl::random {
namespace {

constexpr int kCentre = 2;

std::string plus(const std::string& iterator, int offset) {
  return offset == 0 ? iterator : fmt::format("{} + {}", iterator, offset);
}

std::string oddSubscript(Dice& dice, const Nest::Array& array, const Iterators& iterators) {
  const std::string& one = dice.pick(iterators);
  const std::string& other = dice.pick(iterators);
  switch (dice.between(0, array.rank == 3 ? 5 : 8)) {
    case 0: return std::to_string(dice.between(0, 3));
    case 1: return fmt::format("side - 3 - {}", one);
    case 2: return fmt::format("{} {} 2", one, dice.pick({'/', '%'}));
    case 3:
    case 4: return plus(one, dice.between(0, 4));
    case 5: return fmt::format("({0} == 0 ? n : {0} - 1)", one);
    case 6: return plus("2 * " + one, dice.between(0, 2));
    case 7: return fmt::format("{} + {}", one, other);
    default: return fmt::format("side + {} - {}", one, other);
  }
}

/// Operations that raise exceptions or set errno, most of them under a test that prevents it.
std::string hazard(Dice& dice, const std::string& term, const std::string& other, bool mayDivide,
                   const char* suffix) {
  switch (dice.between(mayDivide ? 0 : 3, 8)) {
    case 0:
    case 1: return fmt::format("({0} != 0 ? 0.01{1} / {0} : 0.5{1})", term, suffix);
    case 2: return fmt::format("(0.01{1} / {0})", term, suffix);
    case 3:
    case 4: return fmt::format("({0} > 0 ? __builtin_sqrt{1}({0}) : 0.25{1})", term, suffix);
    case 5: return fmt::format("__builtin_sqrt{1}({0})", term, suffix);
    case 6: return fmt::format("(__builtin_fabs({0}) < 1 ? {0} * {0} : 0.5{1})", term, suffix);
    default:
      return fmt::format("__builtin_{}{}({}, {})", dice.pick({"fmax", "fmin"}), suffix, term,
                         other);
  }
}

std::string floatingValue(Dice& dice, const Operand& target, const std::vector<Operand>& operands,
                          bool dividesExactly) {
  const char* suffix = target.type == "float" && dice.percent(80) ? "f" : "";
  std::string sum;
  for (size_t k = 0; k < operands.size(); ++k) {
    std::string term = operands[k].text;
    // A product of integers could overflow.
    if (!operands[k].isFloating() && (k > 0 || dice.percent(50)))
      term = fmt::format("({}){}", target.type, term);
    if (dice.percent(7))
      term = hazard(dice, term, dice.pick(operands).text, !dividesExactly, suffix);
    if (dice.percent(6)) term = fmt::format("__builtin_fabs({})", term);
    if (dice.percent(6)) term = fmt::format("({0} > 0 ? {0} : 0.125{1})", term, suffix);
    if (dice.percent(3)) term = fmt::format("__builtin_sqrt(__builtin_fabs({}))", term);
    if (dice.percent(3)) {
      const std::string& other = dice.pick(operands).text;
      term = fmt::format("({0} < {1} {2} !({1} > 0) ? -{1} : {0})", term, other,
                         dice.pick({"&&", "||"}));
    }
    if (dice.percent(dividesExactly ? 50 : 6)) term += dividesExactly ? " / 2" : " / 3";
    if (k > 0) sum += dice.pick({" + ", " + ", " + ", " - ", " - ", " * "});
    sum += term;
  }
  // Only a value with nothing added keeps the sign of a zero.
  if (operands.size() <= 2 && dice.percent(12))
    return dice.percent(70) ? sum : fmt::format("-({})", sum);
  // Weights near 1 / count neither blow up nor forget what they were given.
  const double weight = dice.between(80, 105) / (100.0 * static_cast<double>(operands.size()));
  return fmt::format("{:.3f}{} * ({}) + 0.0{}{}", weight, suffix, sum, dice.between(1, 9), suffix);
}

std::string integerValue(Dice& dice, const Operand& target, const std::vector<Operand>& operands) {
  const bool wraps = target.type == "unsigned";
  std::string sum;
  for (const Operand& operand : operands) {
    if (!sum.empty()) sum += dice.pick({" + ", " + ", " - ", " ^ "});
    switch (dice.between(0, 11)) {
      case 0: sum += fmt::format("{} / 3", operand.text); break;
      case 1: sum += fmt::format("({} >> 1)", operand.text); break;
      case 2:
        sum += fmt::format("{} % 31 * ({} % 17)", operand.text, dice.pick(operands).text);
        break;
      case 3: sum += fmt::format("({0} ? 90 / {0} : 2)", operand.text); break;
      case 4:
        sum += fmt::format("({0} < {1} ? {0} : {1})", operand.text, dice.pick(operands).text);
        break;
      default:
        sum += wraps ? fmt::format("{}u * {}", dice.pick({3, 5, 7}), operand.text) : operand.text;
    }
  }
  return wraps ? fmt::format("({}) + 1u", sum) : fmt::format("(({}) + 1) % 101", sum);
}

}  // namespace

Operand elementAt(const Nest::Array& array, const std::vector<std::string>& subscripts) {
  if (array.layout != Nest::Layout::Flat) {
    return {fmt::format("{}[{}]", array.name, fmt::join(subscripts, "][")), array.type};
  }
  std::string offset = subscripts.front();
  for (size_t k = 1; k < subscripts.size(); ++k) {
    offset = fmt::format("({}) * {} + {}", offset, array.extent(), subscripts[k]);
  }
  return {fmt::format("{}[{}]", array.name, offset), array.type};
}

Operand neighbour(Dice& dice, const Nest::Array& array, const Iterators& iterators, int reach) {
  std::vector<std::string> subscripts;
  for (const std::string& iterator : iterators) {
    subscripts.push_back(plus(iterator, kCentre + dice.between(-reach, reach)));
  }
  return elementAt(array, subscripts);
}

Operand randomElement(Dice& dice, const Nest::Array& array, const Iterators& iterators) {
  Iterators chosen = dice.percent(25) ? dice.shuffled(iterators) : iterators;
  while (std::ssize(chosen) < array.rank) chosen.insert(chosen.begin(), "1");
  while (std::ssize(chosen) > array.rank) {
    chosen.erase(chosen.begin() + (dice.percent(50) ? 0 : dice.between(0, array.rank)));
  }
  if (iterators.empty() || dice.percent(80)) {
    return neighbour(dice, array, chosen, dice.pick({0, 0, 0, 1, 1, 2}));
  }
  for (std::string& subscript : chosen) {
    if (dice.percent(60)) subscript = oddSubscript(dice, array, iterators);
  }
  return elementAt(array, chosen);
}

std::string randomAssignment(Dice& dice, const Operand& target, std::vector<Operand> operands,
                             bool isUpdate, bool dividesExactly) {
  if (!target.isFloating()) {
    for (Operand& operand : operands) {
      if (operand.isFloating()) operand = {fmt::format("(7 & -({} > 0.25))", operand.text), "int"};
    }
  }
  if (isUpdate && dice.percent(target.isFloating() ? 5 : 25)) {
    const char* order = dice.pick({"<", ">", ">="});
    return fmt::format(
        fmt::runtime(dice.pick({"{0} = {1} {2} {0} ? {1} : {0};", "if ({1} {2} {0}) {0} = {1};"})),
        target.text, operands[0].text, order);
  }
  const char* update = dice.pick({"+=", "+=", "-=", target.isFloating() ? "+=" : "^="});
  const std::string value = target.isFloating()
                                ? floatingValue(dice, target, operands, dividesExactly)
                                : integerValue(dice, target, operands);
  return fmt::format("{} {} {};", target.text, isUpdate ? update : "=", value);
}

std::string affineCondition(Dice& dice, const Iterators& iterators) {
  const std::string& one = dice.pick(iterators);
  const std::string& other = dice.pick(iterators);
  const int constant = dice.between(0, 4);
  switch (dice.between(0, 5)) {
    case 0: return fmt::format("{} {} {}", one, dice.pick({">", "==", "!="}), constant);
    case 1: return fmt::format("{} {} {} + 1", one, dice.pick({"<", ">=", "!="}), other);
    case 2: return fmt::format("({} + {}) % {} == 0", one, other, dice.between(2, 3));
    case 3: return fmt::format("{} + {} < n", one, other);
    case 4: return fmt::format("{} > {} && {} < m - 2", one, constant, other);
    default: return fmt::format("{} == 0 || {} >= n / 2", one, other);
  }
}

}  // namespace tunectl::random
