#include "compiler/fortran/translate/variables.h"

#include <fmt/format.h>

#include <ranges>

#include "base/language.h"
#include "compiler/fortran/text/refusal.h"
#include "compiler/fortran/translate/types.h"
#include "compiler/ir/lists.h"

namespace tunectl::fortran {

bool Variable::isBounded() const {
  return !dimensions.empty() && dimensions.back().extent &&
         (dimensions.back().isCounted || !dimensions.back().hasFreeExtent());
}

std::string Variable::declaration(const Tree& tree) const {
  std::string brackets;
  for (const Dimension& dimension : dimensions | std::views::reverse)
    brackets += brackets.empty() && !isBounded() ? "[]" : '[' + dimension.extent->text() + ']';
  if (type.category() == Type::COMPLEX) brackets += "[2]";
  const bool isPointer = isMemory && brackets.empty();
  return fmt::format("{} {}{}{}", spelledInC(tree, type), isPointer ? "*" : "", name, brackets);
}

bool Variables::startAgain() {
  if (!std::exchange(hasLearnt_, passes_ == 0)) return false;
  ++passes_;
  all_.clear();
  byKey_.clear();
  byName_.clear();
  extents_.clear();
  freshNames_ = 0;
  return true;
}

Variable* Variables::find(const std::string& key) const {
  return byKey_.contains(key) ? byKey_.at(key) : nullptr;
}

std::string Variables::choose(const std::string& key, const std::vector<std::string>& names,
                              bool isUsers) {
  constexpr size_t kLongest = 48;  // The reference adds to it, and Fortran takes 63.
  const auto [known, isNew] = names_.emplace(key, "");
  for (size_t k = 0; known->second.empty(); ++k) {
    std::string name = names[std::min(k, names.size() - 1)].substr(0, kLongest);
    if (k >= names.size()) name += fmt::format("_{}", k - names.size() + 2);
    const bool isAnothers = usersNames_.contains(name) && !(isUsers && k == 0);
    if (!isAnothers && !isReservedInC(name) && taken_.insert(name).second) known->second = name;
  }
  return known->second;
}

std::string Variables::nameFor(const std::string& key, const std::string& wanted) {
  return choose(key, {wanted}, false);
}

std::string Variables::freshName(const std::string& wanted) {
  return nameFor(fmt::format("{} {}", wanted, freshNames_++), wanted);
}

Variable& Variables::add(const std::string& key, Variable variable,
                         const std::vector<std::string>& names) {
  const bool isOfHost = variable.origin == Variable::Origin::Host;
  variable.name = variable.origin == Variable::Origin::Inner
                      ? freshName(names[0])
                      : choose(key, names, variable.designator == names[0]);
  variable.isWritten = written_.contains(variable.name);
  const Type& type = variable.type;
  // A copy would miss what is stored under another name.
  const bool isExposed =
      variable.isAliased && (writtenThroughAliases_.contains({type.category(), type.kind()}) ||
                             writtenThroughAliases_.contains({Type::DERIVED, 0}));
  variable.isMemory =
      variable.isMemory || type.category() == Type::COMPLEX || (isOfHost && isExposed);
  for (const Variable& other : all_) {
    if (isOfHost && !variable.family.empty() && other.family == variable.family &&
        !variable.isMemory && (other.isWritten || variable.isWritten))
      refuse(fmt::format("'{}' and '{}' may be one", other.designator, variable.designator));
  }
  Variable& added = all_.emplace_back(std::move(variable));
  if (!key.empty()) byKey_[key] = &added;
  byName_[added.name] = &added;
  return added;
}

void Variables::noteWritten(Variable& variable) {
  if (variable.origin == Variable::Origin::Table) refuse("a constant is assigned");
  variable.isWritten = true;
  if (variable.origin == Variable::Origin::Inner) return;
  hasLearnt_ |= written_.insert(variable.name).second;
  if (variable.isAliased)
    writtenThroughAliases_.emplace(variable.type.category(), variable.type.kind());
}

bool Variables::isInvariant(const Index& index) const {
  return std::ranges::all_of(index.terms() | std::views::keys, [&](const std::string& name) {
    const Variable* variable = byName_.contains(name) ? byName_.at(name) : nullptr;
    return variable && variable->origin == Variable::Origin::Host && !variable->isWritten;
  });
}

std::string Variables::inUsersText(const Index& index, Variable& user) const {
  return index
      .replaced([&](const std::string& name) {
        const Variable& part = *byName_.at(name);
        extend(user.conditions, part.conditions);
        if (!part.use.empty()) user.use += part.use;
        return Index::term(part.symbol ? part.designator : '(' + part.designator + ')');
      })
      .text();
}

void Variables::addFreeDimensions(Variable& array, int rank) {
  const auto inquiry = [&](const char* kind, int dimension, const std::string& text) {
    const std::string name = fmt::format("{}_{}{}", array.name, kind, dimension);
    return add(text,
               {.type = makeType(Type::INTEGER, 8),
                .designator = text,
                .conditions = array.conditions,
                .use = array.use},
               {name})
        .name;
  };
  for (int k = 1; k <= rank; ++k) {
    const std::string lower = fmt::format("lbound({}, {}, 8)", array.designator, k);
    Dimension& made = array.dimensions.emplace_back();
    // gfortran forgets the kind of a bound that is constant.
    made.lowerName = inquiry("lbound", k, lower + " + 0_8");
    made.lower = Index::term(made.lowerName);
    if (k == rank && array.symbol->form() == Symbol::ASSUMED_SIZE) break;
    made.extentName =
        inquiry("size", k, fmt::format("ubound({}, {}, 8) - {} + 1_8", array.designator, k, lower));
    made.extent = solved(Index::term(made.extentName));
    extents_.push_back(made.extentName);
  }
}

Index Variables::solved(const Index& index) const {
  return index.replaced([&](const std::string& name) {
    return solutions_.contains(name) ? solved(solutions_.at(name)) : Index::term(name);
  });
}

bool Variables::hasExtents(const Index& index) const {
  const auto terms = index.terms();
  return std::ranges::any_of(extents_, [&](const auto& name) { return terms.contains(name); });
}

bool Variables::equate(const Index& one, const Index& other) {
  const Index difference = solved(one - other);
  // The first time, it is not yet known what keeps its value.
  if (difference == 0 || passes_ == 1) return true;
  if (!isInvariant(difference)) return false;
  const auto terms = difference.terms();
  for (const std::string& extent : extents_ | std::views::reverse) {
    if (!terms.contains(extent) || std::abs(terms.at(extent)) != 1) continue;
    solutions_[extent] = Index::term(extent) - terms.at(extent) * difference;
    return hasLearnt_ = true;
  }
  return false;
}

}  // namespace tunectl::fortran
