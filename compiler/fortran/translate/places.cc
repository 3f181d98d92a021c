// Designators: which variable they are of, and which of its elements.

#include <fmt/format.h>

#include <ranges>

#include "compiler/fortran/translate/translator.h"
#include "compiler/ir/lists.h"

namespace tunectl::fortran {
namespace {

/// The call of tuned loops uses the intrinsics of these names.
const std::set<std::string> kNeededNames = {"allocated", "associated",   "is_contiguous", "lbound",
                                            "present",   "storage_size", "ubound"};

void requireNoObstacle(const Symbol& symbol) {
  if (!symbol.obstacle().empty()) refuse(fmt::format("'{}' {}", symbol.name(), symbol.obstacle()));
}

}  // namespace

std::vector<Step*> View::ranges() {
  std::vector<Step*> found;
  for (Step& step : steps) {
    if (step.isRange) found.push_back(&step);
  }
  return found;
}

std::vector<Translator::Part> Translator::partsOf(int node, Frame& frame) const {
  const Node& one = tree_.nodes(node);
  if (!isDesignator(one))
    refuse(one.kind() == Node::UNKNOWN ? one.text() : "an argument is no variable");
  if (one.kind() == Node::NAME) {
    const auto substitute = frame.substitutes.find(one.symbol());
    if (substitute != frame.substitutes.end()) return partsOf(substitute->second, *frame.caller);
    return {{&frame, node}};
  }
  std::vector<Part> parts = partsOf(one.operands(0), frame);
  if (one.kind() == Node::COMPONENT) parts.push_back({&frame, node});
  if (one.kind() == Node::ELEMENT) parts.back().element = node;
  return parts;
}

const Symbol& Translator::symbolOf(const Part& part) const {
  return tree_.symbols(tree_.nodes(part.node).symbol());
}

bool Translator::isOfHost(const Part& root) const {
  const Symbol& symbol = symbolOf(root);
  const int number = tree_.nodes(root.node).symbol();
  if (root.frame->views.contains(number) || symbol.has_value() || blockLocals_.contains(number))
    return false;
  if (!symbol.common().empty()) return true;
  for (const Frame* frame = root.frame; frame->depth > 0; frame = frame->caller) {
    if (frame->procedure != symbol.procedure()) continue;
    if (frame == root.frame) return false;
    refuse(fmt::format("'{}' belongs to a procedure that is itself called in the loops",
                       symbol.name()));
  }
  return true;
}

size_t Translator::leadingParts(const std::vector<Part>& parts) const {
  const auto leads = [&](const Part& part) {
    const Symbol& symbol = symbolOf(part);
    if (symbol.type().category() != Type::DERIVED) return false;
    if (symbol.shape().empty()) return true;
    return part.element != 0 && !isPlainRecord(tree_, symbol.type()) &&
           std::ranges::none_of(tree_.nodes(part.element).operands(), [&](int operand) {
             return tree_.nodes(operand).kind() == Node::RANGE || tree_.nodes(operand).rank() > 0;
           });
  };
  return isOfHost(parts[0]) ? std::ranges::find_if_not(parts, leads) - parts.begin() : 0;
}

View Translator::viewOf(int node) {
  const std::vector<Part> parts = partsOf(node, *frame_);
  for (const Part& part : parts) requireNoObstacle(symbolOf(part));
  const size_t last = leadingParts(parts);
  if (last == parts.size()) refuse("a whole value of a derived type is used");
  const Symbol& root = symbolOf(parts[0]);
  View view = isOfHost(parts[0]) ? wholeOf(hostVariable(std::span(parts).first(last + 1)))
              : root.has_value()
                  ? tableOf(root.name(), root.value(), root.type(), fixedShapeOf(tree_, root))
                  : ownVariable(tree_.nodes(parts[0].node).symbol());
  if (!frame_->views.contains(tree_.nodes(parts[0].node).symbol()) || isOfHost(parts[0]))
    frame_->variables[parts[last].node] = view.variable;
  if (busy_.contains(view.variable))
    refuse(fmt::format("a function reads '{}' while that is assigned", view.variable->name));

  for (const Part& part : parts | std::views::drop(last)) {
    if (&part != &parts[last]) {
      const Symbol& component = symbolOf(part);
      view.type = component.type();
      view.steps.push_back({.component = fieldNameOf(component)});
      const auto shape = fixedShapeOf(tree_, component);
      View inner = {};
      for (const auto& [lower, upper] : shape)
        inner.steps.push_back({.isRange = true, .lower = lower, .count = upper - lower + 1});
      if (part.element != 0) subscript(inner, tree_.nodes(part.element));
      extend(view.steps, inner.steps);
    } else if (part.element != 0) {
      subscript(view, tree_.nodes(part.element));
    }
  }
  return touched_.emplace_back(std::move(view));
}

/// Of a `block` among the statements, or of the procedure that is being inlined.
View Translator::ownVariable(int symbol) {
  if (frame_->views.contains(symbol)) return frame_->views.at(symbol);
  const Symbol& own = tree_.symbols(symbol);
  const bool isOfBlock = frame_->depth == 0;
  const std::string key = fmt::format("block {}", symbol);
  if (Variable* known = isOfBlock ? variables_.find(key) : nullptr) return wholeOf(*known);
  if (frame_->values.contains(symbol))
    refuse(fmt::format("'{}' is assigned, and is no variable", own.name()));
  const bool isSaved = own.is_static() || (program_.dialect.savesLocals && own.is_local() &&
                                           !tree_.procedures(own.procedure()).is_pure());
  if (own.form() != Symbol::EXPLICIT || isSaved)
    refuse(fmt::format("'{}' is saved or allocated inside the loops", own.name()));
  requireTypeOfC(tree_, own.type());
  Variable made = {.origin = isOfBlock ? Variable::Origin::Block : Variable::Origin::Inner,
                   .type = own.type(),
                   .symbol = &own,
                   .wholeSymbol = symbol,
                   .depth = frame_->depth,
                   .designator = isOfBlock ? own.name() : ""};
  for (const Symbol::Bounds& bounds : own.shape()) {
    const Index lower = indexOf(bounds.lower());
    made.dimensions.push_back({lower, indexOf(bounds.upper()) - lower + 1});
    if (isOfBlock && !(lower.constant() && made.dimensions.back().extent->constant()))
      refuse(fmt::format("the bounds of '{}' are not constant", own.name()));
    frame_->reliedOn += fmt::format(" {} {}", lower.text(), made.dimensions.back().extent->text());
  }
  Variable& added = variables_.add(isOfBlock ? key : "", made, {own.name()});
  if (isOfBlock) return wholeOf(added);
  frame_->declarations += added.declaration(tree_) + "; ";
  return frame_->views.emplace(symbol, wholeOf(added)).first->second;
}

/// What the passage's own procedure calls it.
std::string Translator::nameInHost(const Part& root, Variable& variable) const {
  const Node& node = tree_.nodes(root.node);
  const Symbol& symbol = symbolOf(root);
  if (root.frame->depth == 0 && !node.text().empty()) return node.text();
  const auto& names = tree_.procedures(frames_.front().procedure).names();
  if (names.count(node.symbol()) > 0) return names.at(node.symbol());
  for (const auto& [other, name] : names) {
    const Symbol& twin = tree_.symbols(other);
    if (symbol.common().empty() || twin.common() != symbol.common() ||
        !areSame(twin.type(), symbol.type()) ||
        fixedShapeOf(tree_, twin) != fixedShapeOf(tree_, symbol))
      continue;
    variable.wholeSymbol = other;
    return name;
  }
  if (symbol.module().empty()) {
    refuse(fmt::format("'{}' cannot be named where the loops are", symbol.name()));
  }
  const std::string alias = fmt::format("tunectl_{:.25}_{:.25}", symbol.module(), symbol.name());
  variable.use = fmt::format("use {}, only: {} => {}\n", symbol.module(), alias, symbol.name());
  return alias;
}

Variable& Translator::hostVariable(std::span<const Part> parts) {
  const Symbol& last = symbolOf(parts.back());
  Variable made = {.type = last.type(),
                   .symbol = &last,
                   .wholeSymbol = tree_.nodes(parts[0].node).symbol(),
                   .isMemory = !last.shape().empty()};
  requireTypeOfC(tree_, made.type);
  const std::string root = made.designator = nameInHost(parts[0], made);
  if (kNeededNames.contains(root)) refuse(fmt::format("a variable hides the intrinsic '{}'", root));
  std::string path;
  for (const Part& part : parts) {
    const Symbol& symbol = symbolOf(part);
    if (!path.empty()) made.designator += '%' + symbol.name();
    path += (path.empty() ? "" : "_") + symbol.name();
    made.family += fmt::format("{} ", tree_.nodes(part.node).symbol());
    made.isAliased = made.isAliased || symbol.is_aliased();
    const auto demand = [&](const char* test) {
      made.conditions.push_back(fmt::format("{}({})", test, made.designator));
    };
    if (symbol.is_optional()) demand("present");
    if (symbol.form() == Symbol::ALLOCATABLE) demand("allocated");
    if (symbol.form() == Symbol::POINTER) demand("associated");
    if (&part == &parts.back() || part.element == 0) continue;
    std::vector<std::string> subscripts;
    const Meanwhile there(frame_, part.frame);
    for (const int operand : tree_.nodes(part.element).operands() | std::views::drop(1)) {
      const Index index = indexOf(operand);
      if (!variables_.isInvariant(index)) requireTypeOfC(tree_, symbol.type());
      const std::string& text = subscripts.emplace_back(variables_.inUsersText(index, made));
      made.conditions.push_back(fmt::format("lbound({0}, {1}) <= {2} .and. ubound({0}, {1}) >= {2}",
                                            made.designator, subscripts.size(), text));
      if (symbol.form() == Symbol::ASSUMED_SIZE) made.conditions.pop_back();
    }
    made.designator += fmt::format("({})", fmt::join(subscripts, ", "));
  }
  const std::string key = fmt::format("{} {}", made.wholeSymbol, made.designator);
  if (Variable* known = variables_.find(key)) return *known;
  if (parts.size() > 1) made.wholeSymbol = 0;
  const bool isNamedSo = parts.size() == 1 && made.use.empty();
  Variable& added = variables_.add(key, made, {isNamedSo ? root : last.name(), path});
  if (!last.shape().empty()) describeShape(added);
  return added;
}

/// The declaration's bounds are taken where they are simple. They were worked out on entry, and
/// their variables may have changed since, so each call tests them.
void Translator::describeShape(Variable& array) {
  const Symbol& symbol = *array.symbol;
  variables_.addFreeDimensions(array, symbol.shape_size());
  const auto simple = [&](int node) -> std::optional<Index> {
    const Meanwhile own(frame_, &frames_.front());
    const Meanwhile idle(swept_, {});
    const Meanwhile aside(code_, {});
    try {
      if (node == 0) return std::nullopt;
      const Index index = indexOf(node);
      return variables_.isInvariant(index) ? std::optional(index) : std::nullopt;
    } catch (const Refusal&) {
      return std::nullopt;
    }
  };
  for (int k = 0; k < symbol.shape_size(); ++k) {
    const std::optional<Index> lower = simple(symbol.shape(k).lower());
    const std::optional<Index> upper = simple(symbol.shape(k).upper());
    Dimension& dimension = array.dimensions[k];
    if (lower) dimension.lower = *lower;
    if (lower && upper) dimension.extent = *upper - *lower + 1;
  }
  // Old programs write a dummy of any length so.
  const bool isDummy = contains(tree_.procedures(symbol.procedure()).dummies(), array.wholeSymbol);
  if (isDummy && array.dimensions.back().extent == 1 && !program_.dialect.checksBounds)
    array.dimensions.back().extent = Index::term(array.dimensions.back().extentName);
}

View Translator::wholeOf(Variable& variable) const {
  View view = {&variable, variable.type};
  for (Dimension& dimension : variable.dimensions) {
    view.steps.push_back({.isRange = true,
                          .lower = dimension.lower,
                          .count = dimension.extent,
                          .whole = &dimension});
  }
  return view;
}

View Translator::tableOf(const std::string& name, const tree::Constant& value, const Type& type,
                         const std::vector<std::pair<int64_t, int64_t>>& bounds) {
  constexpr int kMostNumbers = 4096;
  if (value.integers_size() + value.reals_size() > kMostNumbers)
    refuse(fmt::format("a constant has more than the limit of {} numbers", kMostNumbers));
  if (value.integers().empty() && value.reals().empty()) refuse("a constant array is empty");
  const std::string key = fmt::format("table {}", fmt::ptr(&value));
  if (Variable* known = variables_.find(key)) return wholeOf(*known);
  Variable made = {
      .origin = Variable::Origin::Table, .type = type, .value = &value, .designator = name};
  for (const auto& [lower, upper] : bounds) made.dimensions.push_back({lower, upper - lower + 1});
  return wholeOf(variables_.add(key, made, {name}));
}

Index Translator::countOf(const Step& range) {
  if (!range.count) refuse("the size of an array is not declared");
  if (range.whole != nullptr) range.whole->isCounted = true;
  return *range.count;
}

void Translator::checkBound(const Step& range, const Index& offset, const std::string& unless) {
  if (!program_.dialect.checksBounds) return;
  const std::string below =
      range.count ? fmt::format(" && {} < {}", offset.text(), countOf(range).text()) : "";
  require(fmt::format("{}({} >= 0{})", unless.empty() ? "" : unless + " || ", offset.text(), below),
          /*isOfElement=*/unless.empty() && !loops_.empty());
}

void Translator::subscript(View& view, const Node& element) {
  const std::vector<Step*> ranges = view.ranges();
  if (std::ssize(ranges) != element.operands_size() - 1) refuse("an array has another rank here");
  for (int k = 0; k < std::ssize(ranges); ++k) {
    const int number = element.operands(k + 1);
    const Node& given = tree_.nodes(number);
    const Step outer = *ranges[k];
    if (outer.pick) refuse("an argument has a vector of subscripts");
    Step made;
    if (given.kind() == Node::RANGE) {
      const auto [from, to, by] =
          std::tuple(given.operands(0), given.operands(1), given.operands(2));
      const Index first = from != 0 ? indexOf(from) : outer.lower;
      const Index last = to != 0 ? indexOf(to) : outer.lower + countOf(outer) - 1;
      const Index step = by != 0 ? indexOf(by) : 1;
      const Index count = tripsOf(first, last, step);
      for (const Index& end : {first, first + (count - 1) * step})
        checkBound(outer, end - outer.lower, count.text() + " <= 0");
      made = {.start = outer.start + (first - outer.lower) * outer.stride,
              .isRange = true,
              .stride = outer.stride * step,
              .count = count};
    } else if (given.rank() > 0) {
      const Operand vector = operandOf(number);
      for (const Operand::Read& read : vector.reads) {
        if (swept_.contains(read.view.variable))
          refuse("an array is assigned while it gives subscripts");
      }
      made = {.isRange = true,
              .count = vector.shape.at(0),
              .pick = [this, outer, vector](const Index& at) {
                const Index offset = Index::term(vector.at({at}).real) - outer.lower;
                checkBound(outer, offset);
                return outer.start + offset * outer.stride;
              }};
    } else {
      const Index offset = indexOf(number) - outer.lower;
      checkBound(outer, offset);
      made = {.start = outer.start + offset * outer.stride};
    }
    *ranges[k] = made;
  }
}

Value Translator::elementOf(const View& view, const Position& position) {
  const bool isComplex = view.type.category() == Type::COMPLEX;
  const Variable& variable = *view.variable;
  std::string text = variable.isMemory && view.steps.empty() && !isComplex
                         ? "(*" + variable.name + ')'
                         : variable.name;
  std::string brackets;
  auto at = position.begin();
  for (const Step& step : view.steps) {
    if (!step.component.empty()) {
      text += std::exchange(brackets, "") + '.' + step.component;
      continue;
    }
    if (step.isRange && at == position.end()) refuse("an array stands where a scalar must");
    const Index offset = !step.isRange ? step.start
                         : step.pick   ? step.pick(*at++)
                                       : step.start + *at++ * step.stride;
    brackets.insert(0, '[' + offset.text() + ']');
  }
  text += brackets;
  return isComplex ? Value{text + "[0]", text + "[1]"} : Value{text};
}

Operand Translator::operandOf(View view) {
  if (view.type.category() == Type::DERIVED) refuse("a whole value of a derived type is used");
  Operand made = {view.type};
  for (const Step* range : view.ranges()) made.shape.push_back(countOf(*range));
  if (made.shape.empty()) {
    const bool isSwept = swept_.contains(view.variable);
    hasReadSwept_ = hasReadSwept_ || isSwept;
    made.at = [value = isSwept ? kept(elementOf(view, {}), view.type)
                               : elementOf(view, {})](const Position&) { return value; };
    return made;
  }
  made.reads.push_back({view});
  made.at = [this, view](const Position& position) { return elementOf(view, position); };
  return made;
}

}  // namespace tunectl::fortran
