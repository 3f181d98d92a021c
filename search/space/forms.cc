#include "search/space/forms.h"

#include <sstream>

#include "compiler/transform/fusing_steps.h"
#include "search/rules/rules.h"

namespace tunectl::search {
namespace {

/// These rules compare each statement with each, so with more they would run into their limits.
constexpr size_t kMostRestructured = 40;

constexpr const char* kAsWritten = "as written";

void describe(const Schedule& node, std::ostream& out) {
  out << node.statement << '(';
  for (const auto& [statement, row] : node.rows) out << row.value;
  for (const Schedule& child : node.children) describe(child, out);
  out << ')';
}

/// Adds a form unless an earlier one orders the same statements in the same way.
void addDistinct(std::vector<Form>& forms, Form form) {
  const auto orderOf = [](const Form& one) {
    std::ostringstream out;
    out << one.draft.plan().scop.get();
    describe(one.draft.plan().schedule, out);
    return out.str();
  };
  if (!contains(forms, orderOf(form), orderOf)) forms.push_back(std::move(form));
}

template <typename Stage>
std::vector<Rule<Stage>> rulesFor(const Draft& draft) {
  return rulesOf<Stage>(draft.target().isOnGpu ? kGpu : kFull);
}

/// Between kernels, a statement on the host would fetch its whole array.
void sendLoneStatements(Draft& draft) {
  for (const Schedule& child : Schedule(draft.node(kRoot)).children) {
    const auto isOfArray = [](const Access& access) { return access.rank() > 0; };
    if (child.isLeaf() && std::ranges::any_of(draft.statement(child.statement).accesses, isOfArray))
      draft.offer({transform::ToDevice{{draft.nameOf(child.statement)}}});
  }
}

template <typename Stage>
void addForms(std::vector<Form>& forms, std::map<std::string_view, Draft> made,
              const auto&... arguments) {
  made.emplace("", forms.at(0).draft);
  for (const Rule<Stage>& rule : rulesFor<Stage>(forms[0].draft)) {
    if (!made.contains(rule.from)) continue;
    runWithin(rule.operations, [&] {
      Draft draft = made.at(rule.from);
      if (!rule.apply(draft, arguments...)) return;
      made.emplace(rule.name, draft);
      addDistinct(forms, {std::string(rule.name), std::move(draft)});
    });
  }
}

/// Whether its nests are perfect, and permutable or parallel from the top.
bool isAllBands(const Draft& draft, const std::vector<int>& statements) {
  return std::ranges::all_of(draft.nestsOf(statements), [&](const Loop& nest) {
    const Chain chain = draft.chainFrom(nest);
    return draft.isInnermost(chain.back()) && (isBand(draft, chain) || isFree(draft, nest, nest));
  });
}

bool needsReordering(const std::vector<Form>& shapes, const Loop& nest) {
  Draft apart = shapes[0].draft;
  // A scheduler would skew short loops, or take them outside.
  if (hasShortLoops(apart, nest)) return false;
  const std::vector<int> statements = apart.statementsIn(nest);
  distributeInside(apart, kRoot, statements);
  return !isAllBands(apart, statements) && std::ranges::none_of(shapes, [&](const Form& shape) {
    return isAllBands(shape.draft, statements);
  });
}

}  // namespace

std::vector<Form> layoutsOf(const std::shared_ptr<const Scop>& scop, const Target& target) {
  Draft written(originalPlan(scop), target);
  if ((spaceFor(*scop, target) & (kFull | kGpu)) != 0)
    written.offer(transform::stepsForFusing(scop));
  Draft rewritten = written;
  const auto rewrite = [&] {
    for (const auto& rule : rulesFor<stage::Rewrite>(written)) rule.apply(rewritten);
  };
  std::vector<Form> layouts;
  if (scop->statements.size() <= kMostRestructured && spaceFor(*scop, target) != kHoles &&
      runWithin(kRuleOperations, rewrite)) {
    layouts.push_back({"rewritten", rewritten});
    addForms<stage::Layout>(layouts, {{kAsWritten, written}});
  }
  addDistinct(layouts, {kAsWritten, written});
  for (Form& layout : layouts) {
    for (const auto& rule : rulesOf<stage::Counting>(spaceFor(*scop, target)))
      runWithin(kRuleOperations, [&] { rule.apply(layout.draft); });
    if (!target.isOnGpu) continue;
    layout.name += ", on the GPU";
    sendLoneStatements(layout.draft);
  }
  return layouts;
}

std::vector<Form> shapesOf(const Draft& layout, const Loop& nest) {
  std::vector<Form> shapes = {{"as laid out", layout}};
  if (layout.statementsIn(nest).size() > kMostRestructured ||
      spaceFor(layout.scop(), layout.target()) == kHoles)
    return shapes;
  const bool isInBlocks = !layout.node(nest).rows.at(nest.statement).cutFrom.empty();
  if (isInBlocks || skewOfWave(layout, layout.chainFrom(nest)) > 0)
    return shapes;  // Its layout has shaped it.
  addForms<stage::Shape>(shapes, {}, nest);
  bool reorders = true;
  runWithin(kRuleOperations, [&] { reorders = needsReordering(shapes, nest); });
  if (reorders) addForms<stage::Reordering>(shapes, {}, nest);
  return shapes;
}

}  // namespace tunectl::search
