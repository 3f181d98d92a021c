#include "compiler/fortran/translate/index.h"

#include <fmt/format.h>

namespace tunectl::fortran {

Index Index::term(const std::string& text) {
  Index made;
  made.sum_.terms[ir::variable(text)] = 1;
  return made;
}

Index operator+(Index left, const Index& right) {
  left.sum_.add(right.sum_);
  return left;
}

Index operator-(Index left, const Index& right) {
  left.sum_.add(right.sum_, -1);
  return left;
}

Index operator*(const Index& left, const Index& right) {
  if (!left.constant() && right.constant()) return right * left;
  if (!left.constant())
    return Index::term(fmt::format("({} * {})", left.operand(), right.operand()));
  Index made;
  made.sum_.add(right.sum_, *left.constant());
  return made;
}

std::optional<int64_t> Index::constant() const {
  return terms().empty() ? std::optional(sum_.constant) : std::nullopt;
}

std::map<std::string, int64_t> Index::terms() const {
  std::map<std::string, int64_t> all;
  for (const auto& [term, factor] : sum_.terms) {
    if (factor != 0) all[term->name] = factor;
  }
  return all;
}

Index Index::replaced(const std::function<Index(const std::string&)>& replace) const {
  Index made = sum_.constant;
  for (const auto& [name, factor] : terms()) made = made + factor * replace(name);
  return made;
}

std::string Index::text() const {
  std::string text;
  const auto add = [&](int64_t factor, const std::string& what) {
    text += text.empty() ? (factor < 0 ? "-" : "") : (factor < 0 ? " - " : " + ");
    text += what;
  };
  // Those that are added come first, since a sum must not start beyond what its type holds.
  for (const bool isAdded : {true, false}) {
    for (const auto& [name, factor] : terms()) {
      if ((factor > 0) != isAdded) continue;
      add(factor, std::abs(factor) == 1 ? name : fmt::format("{} * {}", std::abs(factor), name));
    }
  }
  if (sum_.constant != 0 || text.empty())
    add(sum_.constant, std::to_string(std::abs(sum_.constant)));
  return text;
}

std::string Index::operand() const {
  const std::string plain = text();
  return terms().contains(plain) || constant() >= 0 ? plain : '(' + plain + ')';
}

}  // namespace tunectl::fortran
