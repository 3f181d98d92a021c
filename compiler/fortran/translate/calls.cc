// Procedures of the program, which are written out where they are called.

#include <fmt/format.h>

#include <ranges>

#include "compiler/fortran/translate/translator.h"
#include "compiler/ir/lists.h"

namespace tunectl::fortran {
namespace {

constexpr int kDeepestCall = 16;

std::string textOf(const View& view) {
  std::string text;
  for (const Step& step : view.steps)
    text += fmt::format(" {} {} {}", step.start.text(), step.stride.text(),
                        step.count.value_or(0).text());
  return text;
}

}  // namespace

Operand Translator::callOf(int node) {
  const Node& call = tree_.nodes(node);
  if (call.rank() == 0) {
    hasReadSwept_ = hasReadSwept_ || !tree_.procedures(call.procedure()).is_elemental();
    return {call.type(), {}, [value = inlined(node, *frame_)](const Position&) { return value; }};
  }
  if (!tree_.procedures(call.procedure()).is_elemental())
    refuse(fmt::format("'{}' returns an array", call.text()));
  requireInlinable(call, *frame_);
  return elementwise(call.type(),
                     mapped(call.operands(), [&](int operand) { return operandOf(operand); }),
                     [this, node, caller = frame_](const Values& values) {
                       std::set<const Variable*> assigned = busy_;
                       assigned.insert(swept_.begin(), swept_.end());
                       const Meanwhile busy(busy_, assigned);
                       return inlined(node, *caller, values);
                     });
}

void Translator::requireInlinable(const Node& call, const Frame& caller) const {
  if (call.kind() != Node::CALL) refuse(call.text());
  const tree::Procedure& callee = tree_.procedures(call.procedure());
  const auto refuseIf = [&](bool holds, const std::string& cause) {
    if (holds) refuse(fmt::format("'{}' {}", call.text(), cause));
  };
  refuseIf(!callee.obstacle().empty(), callee.obstacle());
  for (const Frame* frame = &caller; frame != nullptr; frame = frame->caller)
    refuseIf(frame->procedure == call.procedure(), "is recursive");
  refuseIf(caller.depth >= kDeepestCall,
           fmt::format("is called deeper than the limit of {}", kDeepestCall));
  refuseIf(contains(call.operands(), 0), "is called without all its arguments");
  refuseIf(!tree_.symbols(callee.result()).shape().empty(), "returns an array");
  for (int k = 0; k < callee.dummies_size(); ++k) {
    const Symbol& dummy = tree_.symbols(callee.dummies(k));
    const Node& actual = tree_.nodes(call.operands(k));
    if (actual.kind() == Node::UNKNOWN) refuse(actual.text());
    refuseIf(!dummy.obstacle().empty() || dummy.form() >= Symbol::ALLOCATABLE,
             fmt::format("takes '{}', which is a procedure, a pointer or the like", dummy.name()));
    refuseIf(!areSame(dummy.type(), actual.type()),
             fmt::format("is given another type for '{}'", dummy.name()));
  }
}

void Translator::bindCopy(int dummy, const Value& value, Frame& callee) {
  const Symbol& symbol = tree_.symbols(dummy);
  const Meanwhile inside(frame_, &callee);
  store(callee.views.emplace(dummy, temporary(symbol.name(), symbol.type(), {})).first->second, {},
        value);
}

void Translator::bindScalar(int dummy, int actual, Frame& callee) {
  const Symbol& symbol = tree_.symbols(dummy);
  const Node& given = tree_.nodes(actual);
  const bool isVariable = isDesignator(given) && !isFolded(tree_, given) &&
                          !(given.kind() == Node::NAME && frame_->values.contains(given.symbol()));
  if (given.rank() > 0) refuse(fmt::format("'{}' is given an array", symbol.name()));
  if (isVariable && symbol.intent() != Symbol::VALUE) {
    const std::vector<Part> parts = partsOf(actual, *frame_);
    if (leadingParts(parts) == parts.size()) {
      callee.substitutes[dummy] = actual;
    } else {
      callee.reliedOn += textOf(callee.views.emplace(dummy, viewOf(actual)).first->second);
    }
  } else if (symbol.type().category() == Type::INTEGER && symbol.intent() != Symbol::VALUE) {
    callee.reliedOn += ' ' + (callee.values[dummy] = indexOf(actual)).text();
  } else {
    bindCopy(dummy, scalarOf(actual, symbol.type()), callee);
  }
}

/// Makes the view that of a dummy with these extents, whose elements follow on from its first.
void Translator::takeSequence(View& view, const std::vector<std::optional<Index>>& extents,
                              bool isElement) {
  const auto fail = [&] {
    refuse(
        fmt::format("a procedure takes '{}' for an array of another shape", view.variable->name));
  };
  std::vector<Step*> ranges = view.ranges();
  if (isElement) {
    if (view.steps.size() != view.variable->dimensions.size() || view.steps.size() < extents.size())
      fail();
    for (size_t k = 0; k < extents.size(); ++k) {
      Dimension& dimension = view.variable->dimensions[k];
      if (k + 1 < extents.size() && view.steps[k].start != 0) fail();
      view.steps[k] = {.start = view.steps[k].start,
                       .isRange = true,
                       .count = dimension.extent,
                       .whole = &dimension};
      ranges.push_back(&view.steps[k]);
    }
  }
  if (ranges.size() < extents.size()) fail();
  // Beyond its last dimension the dummy runs on into the next of the variable, which the guard of
  // tuned loops finds. That is the next of the view only if the view is whole.
  const bool isWhole =
      std::ranges::all_of(ranges, [](const Step* range) { return range->whole != nullptr; });
  if (ranges.size() > extents.size() && !isWhole) fail();
  for (size_t k = 0; k < ranges.size(); ++k) {
    if (k + 1 < extents.size()) {
      std::vector<Index> shape = {countOf(*ranges[k])};
      conform(shape, {*extents[k]}, /*isTested=*/true);
    }
    ranges[k]->isRange = k < extents.size();
    ranges[k]->whole = nullptr;
    if (k < extents.size()) ranges[k]->count = extents[k];
  }
}

void Translator::bindArray(int dummy, int actual, Frame& callee) {
  const Symbol& symbol = tree_.symbols(dummy);
  View view = viewOf(actual);
  std::vector<Index> lowers;
  std::vector<std::optional<Index>> extents;
  const Meanwhile inside(frame_, &callee);
  for (const Symbol::Bounds& bounds : symbol.shape()) {
    lowers.push_back(indexOf(bounds.lower()));
    callee.reliedOn += ' ' + lowers.back().text();
    extents.emplace_back();
    if (bounds.upper() != 0) extents.back() = indexOf(bounds.upper()) - lowers.back() + 1;
  }
  if (symbol.form() != Symbol::ASSUMED_SHAPE) {
    const bool isElement = view.ranges().empty();
    const int root = tree_.nodes(partsOf(actual, *callee.caller)[0].node).symbol();
    // The next element of another dummy need not be the next of its variable.
    if (isElement && callee.caller->views.contains(root)) {
      const std::vector<Step>& outer = callee.caller->views.at(root).steps;
      for (size_t k = 0; k < std::min(extents.size(), outer.size()); ++k) {
        if (!outer[k].isRange || outer[k].stride != 1)
          refuse(fmt::format("'{}' is given an element of a section", symbol.name()));
      }
    }
    takeSequence(view, extents, isElement);
  }
  const std::vector<Step*> ranges = view.ranges();
  if (ranges.size() != lowers.size())
    refuse(fmt::format("'{}' is given another rank", symbol.name()));
  for (size_t k = 0; k < ranges.size(); ++k) ranges[k]->lower = lowers[k];
  callee.reliedOn += textOf(view);
  callee.views.emplace(dummy, view);
}

Value Translator::inlined(int node, Frame& caller, const Values& elements) {
  const Node& call = tree_.nodes(node);
  requireInlinable(call, caller);
  const tree::Procedure& procedure = tree_.procedures(call.procedure());
  Frame& callee = frames_.emplace_back(Frame{call.procedure(), &caller, caller.depth + 1});
  caller.callees[node] = &callee;
  const Meanwhile calling(frame_, &caller);
  const bool isInSweep = !swept_.empty();
  const Meanwhile whole(swept_, {});
  // The bounds of arrays may name any scalar.
  for (const bool areArrays : {false, true}) {
    for (int k = 0; k < procedure.dummies_size(); ++k) {
      const int dummy = procedure.dummies(k);
      if (tree_.symbols(dummy).shape().empty() == areArrays) continue;
      !elements.empty() ? bindCopy(dummy, elements[k], callee)
      : areArrays       ? bindArray(dummy, call.operands(k), callee)
                        : bindScalar(dummy, call.operands(k), callee);
    }
  }

  frame_ = &callee;
  const Meanwhile unmarked(isMarking_, false);
  const Meanwhile outermost(loops_, {});
  Statements body = statementsOf(procedure.body());
  const Meanwhile jumps(jumps_, jumpsIn(tree_, body));
  if (!body.empty() && tree_.statements(body.back()).kind() == Statement::RETURN &&
      tree_.statements(body.back()).label() == 0)
    body = body.first(body.size() - 1);
  const Symbol& result = tree_.symbols(procedure.result());
  // A formula stays a part of the statement that uses it.
  if (body.size() == 1 && procedure.result() != 0 && !isInSweep) {
    const Statement& only = tree_.statements(body[0]);
    if (only.kind() == Statement::ASSIGNMENT &&
        tree_.nodes(only.nodes(0)).symbol() == procedure.result())
      return scalarOf(only.nodes(1), result.type());
  }
  std::optional<View> value;
  if (procedure.result() != 0) {
    if (result.form() != Symbol::EXPLICIT)
      refuse(fmt::format("'{}' returns a pointer", call.text()));
    callee.views.emplace(procedure.result(),
                         value.emplace(temporary(procedure.name(), result.type(), {})));
  }
  const size_t since = log_.size();
  const std::string code = listOf(body);
  emit(fmt::format("{{ {}{} {} }}", callee.declarations, code,
                   callee.returnLabel.empty() ? "" : callee.returnLabel + ": ;"));
  if (isSpoilt(callee.reliedOn, since))
    refuse(
        fmt::format("'{}' assigns what its arguments or bounds were worked out from", call.text()));
  if (!value) return {};
  for (const Variable* variable : log_ | std::views::drop(since)) {
    if (variable->depth < callee.depth)
      refuse(fmt::format("the function '{}' assigns '{}'", call.text(), variable->name));
  }
  return operandOf(*value).at({});
}

}  // namespace tunectl::fortran
