// Assignments to arrays, which read all that they need before they store anything.

#include <fmt/format.h>

#include <ranges>

#include "compiler/fortran/translate/translator.h"
#include "compiler/ir/lists.h"

namespace tunectl::fortran {

/// An assignment, or a mask with those on each side of it.
struct Translator::Masked {
  Operand value;
  std::optional<View> target;
  std::vector<Masked> where;
  std::vector<Masked> elsewhere;

  void collect(std::vector<const View*>& targets, std::vector<Operand::Read>& reads) const {
    extend(reads, value.reads);
    if (target) targets.push_back(&*target);
    for (const auto* side : {&where, &elsewhere}) {
      for (const Masked& inner : *side) inner.collect(targets, reads);
    }
  }
};

namespace {

using Distance = std::vector<int64_t>;

/// How many positions ahead of a read its element is stored. Nothing where that is not fixed, and
/// empty where it is never stored.
std::optional<Distance> distanceBetween(const View& target, const Operand::Read& read) {
  if (read.view.variable != target.variable) return Distance();
  std::optional<Distance> distance;
  if (read.isInStep && read.view.steps.size() == target.steps.size()) distance.emplace();
  for (size_t k = 0; k < std::min(target.steps.size(), read.view.steps.size()); ++k) {
    const Step& stored = target.steps[k];
    const Step& loaded = read.view.steps[k];
    const std::optional<int64_t> gap = (loaded.start - stored.start).constant();
    const std::optional<int64_t> stride = stored.stride.constant();
    if (stored.component != loaded.component) return Distance();
    if (!stored.isRange && !loaded.isRange) {
      if (gap.value_or(0) != 0) return Distance();
    } else if (stored.isRange != loaded.isRange || stored.pick || loaded.pick || !gap ||
               stored.stride != loaded.stride || (*gap != 0 && stride.value_or(0) == 0)) {
      distance.reset();
    } else if (*gap != 0 && *gap % *stride != 0) {
      return Distance();
    } else if (distance) {
      distance->push_back(*gap == 0 ? 0 : *gap / *stride);
    }
  }
  return distance;
}

/// The dimensions to sweep backwards, so that each element is read before it is stored. Nothing
/// where no order does that.
std::optional<std::set<size_t>> orderFor(const View& target,
                                         const std::vector<Operand::Read>& reads) {
  std::set<size_t> forwards;
  std::set<size_t> backwards;
  for (const Operand::Read& read : reads) {
    std::optional<Distance> distance = distanceBetween(target, read);
    if (!distance) return std::nullopt;
    while (!distance->empty() && distance->back() == 0) distance->pop_back();
    if (!distance->empty())
      (distance->back() > 0 ? forwards : backwards).insert(distance->size() - 1);
  }
  const bool conflicts =
      std::ranges::any_of(backwards, [&](size_t k) { return forwards.contains(k); });
  return conflicts ? std::nullopt : std::optional(backwards);
}

bool staysInStep(const View& target, const Operand::Read& read) {
  const std::optional<Distance> distance = distanceBetween(target, read);
  return distance && std::ranges::count(*distance, 0) == std::ssize(*distance);
}

}  // namespace

void Translator::writeAssignment(const Statement& assignment) {
  if (tree_.nodes(assignment.nodes(0)).rank() > 0) return writeSweep(assignment);
  const Meanwhile alone(swept_, {});
  const View target = viewOf(assignment.nodes(0));
  store(target, {}, scalarOf(assignment.nodes(1), target.type));
}

void Translator::store(const View& target, const Position& position, const Value& value) {
  const Value place = elementOf(target, position);
  variables_.noteWritten(*target.variable);
  log_.push_back(target.variable);
  if (target.type.category() != Type::COMPLEX)
    return emit(fmt::format("{} = {};", place.real, value.real));
  const std::string imaginary =
      kept({value.imaginary}, makeType(Type::REAL, target.type.kind())).real;
  emit(fmt::format("{} = {};", place.real, value.real));
  emit(fmt::format("{} = {};", place.imaginary, imaginary));
}

void Translator::conform(std::vector<Index>& shape, const std::vector<Index>& other,
                         bool isTested) {
  if (shape.empty()) shape = other;
  for (size_t k = 0; k < std::min(shape.size(), other.size()); ++k) {
    if (variables_.equate(shape[k], other[k])) continue;
    if (isTested && (shape[k] - other[k]).constant())
      refuse("an array is taken for one of another shape");
    if (isTested || program_.dialect.checksBounds || variables_.hasExtents(shape[k] - other[k]))
      require(fmt::format("{} == {}", shape[k].text(), other[k].text()));
    if (other[k].constant()) shape[k] = other[k];
  }
}

std::string Translator::sweep(const std::vector<Index>& shape,
                              const std::function<void(const Position&)>& body,
                              const std::set<size_t>& backwards) {
  Position position;
  std::string heads;
  for (size_t k = 0; k < shape.size(); ++k) {
    const std::string wanted = fmt::format("i{}", counters_ + k + 1);
    const std::string name = variables_.nameFor("counter " + wanted, wanted);
    position.push_back(Index::term(name));
    heads.insert(
        0, backwards.contains(k)
               ? fmt::format("for (long {0} = {1}; {0} >= 0; {0}--) ", name, (shape[k] - 1).text())
               : fmt::format("for (long {0} = 0; {0} < {1}; {0}++) ", name, shape[k].text()));
  }
  const Meanwhile deeper(counters_, counters_ + static_cast<int>(shape.size()));
  return heads + captured([&] { body(position); });
}

View Translator::temporary(const std::string& name, const Type& type,
                           const std::vector<Index>& shape) {
  Variable made = {.origin = Variable::Origin::Inner, .type = type, .depth = frame_->depth};
  for (const Index& count : shape) made.dimensions.push_back({1, count});
  Variable& added = variables_.add("", made, {name});
  emit(added.declaration(tree_) + ';');
  return wholeOf(added);
}

Translator::Masked Translator::prepare(const Statement& statement, std::vector<Index>& shape) {
  if (statement.kind() == Statement::WHERE) {
    Masked masked = {operandOf(statement.nodes(0))};
    conform(shape, masked.value.shape);
    for (int side = 0; side < statement.blocks_size(); ++side) {
      for (const int inner : statement.blocks(side).statements())
        (side == 0 ? masked.where : masked.elsewhere)
            .push_back(prepare(tree_.statements(inner), shape));
    }
    return masked;
  }
  const View target = viewOf(statement.nodes(0));
  Masked masked = {operandOf(statement.nodes(1)), target};
  const Operand place = operandOf(target);
  conform(shape, place.shape);
  // An allocatable array of another shape would be allocated again.
  const Node& whole = tree_.nodes(statement.nodes(0));
  conform(
      shape, masked.value.shape,
      whole.kind() != Node::ELEMENT && tree_.symbols(whole.symbol()).form() == Symbol::ALLOCATABLE);
  return masked;
}

void Translator::writeElement(const Masked& masked, const Position& position) {
  const Value value = masked.value.at(position);
  if (masked.target)
    return store(*masked.target, position,
                 converted(value, masked.value.type, masked.target->type));
  const auto sideOf = [&](const std::vector<Masked>& side) {
    return captured([&] {
      for (const Masked& inner : side) writeElement(inner, position);
    });
  };
  const std::string text = fmt::format("if ({}) {{ {} }}", value.real, sideOf(masked.where));
  emit(masked.elsewhere.empty() ? text
                                : fmt::format("{} else {{ {} }}", text, sideOf(masked.elsewhere)));
}

void Translator::writeThroughCopy(const Masked& masked, const std::vector<Index>& shape) {
  const Masked& assignment = masked.target ? masked : masked.where[0];
  const View copy = temporary("copy", assignment.target->type, shape);
  Masked reading = {assignment.value, copy};
  Masked storing = {operandOf(copy), assignment.target};
  if (!masked.target) {
    const View mask = temporary("mask", masked.value.type, shape);
    emit(sweep(shape, [&](const Position& at) { store(mask, at, masked.value.at(at)); }));
    reading = {.value = operandOf(mask), .where = {reading}};
    storing = {.value = operandOf(mask), .where = {storing}};
  }
  for (const Masked* half : {&reading, &storing})
    emit(sweep(shape, [&](const Position& at) { writeElement(*half, at); }));
}

void Translator::writeSweep(const Statement& statement) {
  const Meanwhile fresh(swept_, {});
  const Meanwhile unread(hasReadSwept_, false);
  std::set<const Variable*> assigned;
  const auto note = [&](const Statement& one) {
    if (one.kind() == Statement::OTHER) refuse(tree_.nodes(one.nodes(0)).text());
    if (one.kind() == Statement::ASSIGNMENT)
      captured([&] { assigned.insert(viewOf(one.nodes(0)).variable); });
  };
  note(statement);
  for (const tree::Block& block : statement.blocks()) forEach(tree_, statementsOf(block), note);
  swept_ = assigned;

  std::vector<Index> shape;
  const Masked masked = prepare(statement, shape);
  std::vector<const View*> targets;
  std::vector<Operand::Read> reads;
  masked.collect(targets, reads);
  std::optional<std::set<size_t>> backwards = std::set<size_t>();
  if (masked.target ||
      (masked.where.size() == 1 && masked.where[0].target && masked.elsewhere.empty())) {
    backwards = orderFor(*targets[0], reads);
    if (!backwards) return writeThroughCopy(masked, shape);
  } else {
    for (const View* target : targets) reads.push_back({*target});
    for (const View* target : targets) {
      if (hasReadSwept_ ||
          !std::ranges::all_of(reads, [&](const auto& one) { return staysInStep(*target, one); }))
        refuse("a where construct assigns an array that it reads at other elements");
    }
  }
  emit(sweep(shape, [&](const Position& at) { writeElement(masked, at); }, *backwards));
}

}  // namespace tunectl::fortran
