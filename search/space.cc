#include "search/space.h"

#include <algorithm>
#include <sstream>

#include "compiler/transform/recipe.h"
#include "search/holes.h"
#include "search/restructure.h"

namespace tunectl::search {
namespace {

/// For one shape or one variant.
constexpr unsigned long kRuleOperations = 6'000'000;
constexpr std::chrono::milliseconds kRuleTime{5000};
/// Past this many statements, the rules that compare each with each are left out.
constexpr size_t kMostRestructured = 40;
/// Once the heaviest regions of a function hold this many statements, the others are left alone.
constexpr size_t kMostSearched = 48;

/// Runs a rule under isl's limit. Where that is reached, the space is smaller by what it would add.
template <typename Rule>
bool withinLimit(Rule rule) {
  try {
    const poly::OperationLimit limit(kRuleOperations);
    const poly::TimeLimit time(kRuleTime);
    rule();
    return true;
  } catch (const isl::exception_quota&) {
    return false;
  } catch (const isl::exception_abort&) {
    return false;
  }
}

void describe(const Schedule& node, std::ostream& out) {
  out << node.statement << '(';
  for (const auto& [statement, row] : node.rows) out << row.value;
  for (const Schedule& child : node.children) describe(child, out);
  out << ')';
}

/// Adds a draft unless an earlier one orders the same kernel in the same way.
void addDistinct(std::vector<Draft>& drafts, Draft draft) {
  const auto text = [](const Draft& one) {
    std::ostringstream out;
    out << one.plan().scop.get();
    describe(one.plan().schedule, out);
    return out.str();
  };
  if (std::ranges::count(drafts, text(draft), text) == 0) drafts.push_back(std::move(draft));
}

std::vector<LoopName> nestsOf(const Draft& draft, const std::vector<int>& statements) {
  std::vector<LoopName> nests = draft.loopsInside(root());
  std::erase_if(nests, [&](const LoopName& nest) {
    return std::ranges::count(statements, nest.statement) == 0;
  });
  return nests;
}

/// In the order of the text. The heaviest is always among them.
std::vector<std::shared_ptr<const model::Scop>> heaviestRegions(const model::Program& program,
                                                                const Target& target) {
  auto scops = program.scops();
  std::erase(scops, nullptr);
  std::multimap<double, const model::Scop*, std::greater<>> byWork;
  for (const auto& scop : scops) {
    double work = 0;
    for (const int index : model::statementsOf(scop->original))
      work += model::estimateVolume(model::likelyDomain(*scop, index, target.sizes));
    byWork.emplace(work, scop.get());
  }
  size_t statements = 0;
  for (const auto& [work, scop] : byWork) {
    if (statements >= kMostSearched)
      std::erase_if(scops, [&, light = scop](const auto& one) { return one.get() == light; });
    statements += scop->statements.size();
  }
  return scops;
}

/// Below about 22 x 22 or 40 x 40 x 40 instances, tiles are mostly edge, and buffers are not
/// repaid. A kernel that is tuned at such sizes gets a threshold well below them.
std::string thresholdOf(const model::Scop& scop, const Target& target) {
  constexpr double kHeadroom = 8;
  const int deepest = deepestStatement(scop.original, scop);
  const double work = model::estimateVolume(model::likelyDomain(scop, deepest, target.sizes));
  for (const int least :
       scop.statements[deepest].depth() < 3 ? std::vector{500} : std::vector{65536, 4096}) {
    if (work >= kHeadroom * least)
      return fmt::format("threshold({}, {})", scop.statements[deepest].name, least);
  }
  return "";
}

bool hasOnlyHoles(const model::Scop& scop, const Target& target) {
  return target.keepsToXfor && !scop.holes.empty();
}

/// The model knows only that wider offsets reuse later.
bool applyFilling(RuleContext& context, const std::vector<int>& statements) {
  const model::Scop& scop = context.draft.scop();
  const Filling filling = fillHoles(scop, context.chooser);
  for (const int index : statements) {
    context.cost.cycles +=
        (1 + 0.001 * static_cast<double>(filling.widening)) *
        model::estimateVolume(model::likelyDomain(scop, index, context.target.sizes));
  }
  return filling.isLegal && context.draft.apply(stepOf(filling, scop));
}

std::string nameOf(const Layout& layout) { return fmt::to_string(fmt::join(layout.steps, "; ")); }

}  // namespace

std::vector<Draft> layoutsOf(const std::shared_ptr<const model::Scop>& scop) {
  const Draft written(model::originalPlan(scop));
  std::vector<Draft> layouts;
  const auto addArrangementsOf = [&](const Draft& draft) {
    Draft apart = draft;
    for (const LoopName& nest : apart.loopsInside(root())) distributeLoop(apart, nest);
    addDistinct(layouts, apart);
    addDistinct(layouts, draft);
    Draft together = draft;
    fuseNestsThatShare(together);
    addDistinct(layouts, together);
  };
  Draft rewritten = written;
  if (scop->statements.size() <= kMostRestructured &&
      withinLimit([&] { rewriteStatements(rewritten); })) {
    withinLimit([&] { addArrangementsOf(rewritten); });
    withinLimit([&] {
      if (Draft flat = rewritten; collapseShortLoops(flat)) addArrangementsOf(flat);
    });
    withinLimit([&] {
      if (Draft updates = rewritten; splitSums(updates)) addDistinct(layouts, updates);
    });
  }
  addDistinct(layouts, written);
  return layouts;
}

Unit::Unit(Draft start, std::vector<int> statements, const Target& target)
    : start_(std::move(start)), statements_(std::move(statements)), target_(target) {}

const std::vector<Draft>& Unit::shapes() {
  if (shapes_.empty()) findShapes();
  return shapes_;
}

std::vector<LoopName> Unit::nestsIn(const Draft& shape) const {
  return nestsOf(shape, statements_);
}

void Unit::findShapes() {
  shapes_ = {start_};
  if (statements_.size() > kMostRestructured || hasOnlyHoles(start_.scop(), target_)) return;
  const LoopName nest = nestsOf(start_, statements_).at(0);
  withinLimit([&] {
    Draft apart = start_;
    distributeInside(apart, nest, statements_);
    addDistinct(shapes_, apart);
  });
  // A scheduler would skew short loops, or take them outside.
  bool hasShortLoops = false;
  withinLimit([&] {
    Draft fused = start_;
    Chooser usual(Genome{});
    RuleContext context{fused, usual, target_, analyses_};
    unrollShortLoops(context, nest);
    hasShortLoops = fused.steps().size() > start_.steps().size();
    fuseInside(fused, nest);
    addDistinct(shapes_, fused);
    skewForTiling(fused, nest);
    addDistinct(shapes_, fused);
  });
  // In three dimensions, rows are too short to cut, and a skew would misalign their vectors.
  constexpr int kDepthOfSweptVolume = 4;
  withinLimit([&] {
    if (hasShortLoops || depthOf(start_.node(nest)) < kDepthOfSweptVolume) return;
    Draft rows = start_;
    fuseInside(rows, nest, /*keepsRows=*/true);
    const size_t fusedSteps = rows.steps().size();
    skewForTiling(rows, nest);
    if (fusedSteps > start_.steps().size() && rows.steps().size() > fusedSteps)
      addDistinct(shapes_, rows);
  });
  // Perfect nests that are permutable, or parallel from the top, leave a scheduler nothing to find.
  bool isTileable = false;
  withinLimit([&] {
    Draft apart = start_;
    distributeInside(apart, root(), statements_);
    const auto isDone = [&](const Draft& shape) {
      return std::ranges::all_of(nestsOf(shape, statements_), [&](const LoopName& one) {
        const auto chain = shape.chainFrom(one);
        return shape.loopsInside(chain.back()).empty() &&
               (permutableDepth(shape, chain) == chain.size() || isFree(shape, one, one));
      });
    };
    isTileable = isDone(apart) || std::ranges::any_of(shapes_, isDone);
  });
  if (isTileable || hasShortLoops) return;
  if (Draft scheduled = start_; scheduleWithIsl(scheduled, statements_))
    addDistinct(shapes_, scheduled);
  withinLimit([&] {
    if (Draft sunk = start_; sinkOntoDiagonal(sunk, nest)) addDistinct(shapes_, sunk);
  });
}

std::optional<Variant> Unit::run(Chooser& chooser) {
  const std::vector<Draft>& all = shapes();
  Draft draft = all[chooser.structure("shape", indices(all.size()))];
  RuleContext context{draft, chooser, target_, analyses_};
  bool isWhole = true;
  const bool finished = withinLimit([&] {
    const bool fillsHoles = hasOnlyHoles(draft.scop(), target_);
    if (fillsHoles) {
      isWhole = applyFilling(context, statements_);
      if (!isWhole) return;
    } else {
      if (chooser.isRandom()) perturb(context, statements_);
      for (const LoopName& nest : nestsOf(draft, statements_)) tuneNest(context, nest);
    }
    for (const LoopName& nest : nestsOf(draft, statements_)) {
      if (target_.keepsToXfor) vectoriseRows(context, nest);
      // Filled offsets keep the xfors' own pragmas.
      if (!fillsHoles || target_.threads > 1) isWhole = addThreads(context, nest) && isWhole;
    }
  });
  if (!finished || !isWhole) return std::nullopt;
  return Variant{{draft.steps().begin() + std::ssize(start_.steps()), draft.steps().end()},
                 {},
                 chooser.trace(),
                 context.cost,
                 static_cast<int>(nestsOf(draft, statements_).size())};
}

std::optional<Variant> Unit::make(const Genome& genome) {
  Chooser chooser(genome);
  std::optional<Variant> variant = run(chooser);
  if (variant) variant->genome = genome;
  return variant;
}

std::optional<Variant> Unit::draw(std::mt19937_64& random) {
  Chooser chooser(random);
  return run(chooser);
}

const std::vector<Variant>& Unit::seeds() {
  if (!seeds_.empty()) return seeds_;
  for (const int64_t shape : indices(shapes().size())) {
    const std::optional<Variant> seed = make({{"shape", shape}});
    if (!seed) continue;
    seeds_.push_back(*seed);
    // The model cannot see what blocks save, so each way is measured.
    std::set<int64_t> ways;
    for (const Decision& decision : seed->trace) {
      if (decision.key == kBlocking)
        ways.insert(decision.options.begin() + 1, decision.options.end());
    }
    for (const int64_t way : ways) {
      const std::optional<Variant> other = make({{"shape", shape}, {kBlocking, way}});
      if (other && std::ranges::count(seeds_, other->steps, &Variant::steps) == 0)
        seeds_.push_back(*other);
    }
  }
  std::ranges::stable_sort(seeds_, {}, [](const Variant& seed) { return seed.cost.cycles; });
  return seeds_;
}

std::vector<std::string> Selection::steps() const {
  std::vector<std::string> all = layout->steps;
  for (const Variant& variant : variants)
    all.insert(all.end(), variant.steps.begin(), variant.steps.end());
  return all;
}

Cost Selection::cost() const {
  Cost total;
  for (const Variant& variant : variants) total.add(variant.cost);
  return total;
}

std::deque<RegionSpace> spaceOf(const model::Program& program, const Target& target) {
  std::deque<RegionSpace> regions;
  const auto scops = heaviestRegions(program, target);
  for (const auto& scop : scops) {
    RegionSpace& region = regions.emplace_back();
    const std::string threshold = thresholdOf(*scop, target);
    const bool isOneUnit = hasOnlyHoles(*scop, target);
    for (const Draft& draft :
         isOneUnit ? std::vector{Draft(model::originalPlan(scop))} : layoutsOf(scop)) {
      Layout& layout = region.layouts.emplace_back(Layout{draft.steps(), threshold});
      for (const LoopName& nest : isOneUnit ? std::vector{root()} : draft.loopsInside(root())) {
        layout.units.emplace_back(draft, model::statementsOf(draft.node(nest)), target);
      }
      if (std::ranges::any_of(layout.units, [](Unit& unit) { return unit.seeds().empty(); }))
        region.layouts.pop_back();
    }
    if (region.layouts.empty()) regions.pop_back();
  }
  return regions;
}

std::vector<Selection> startingPoints(RegionSpace& region) {
  std::vector<Selection> selections;
  for (Layout& layout : region.layouts) {
    Selection& selection = selections.emplace_back(Selection{&layout});
    for (Unit& unit : layout.units) selection.variants.push_back(unit.seeds().front());
  }
  std::ranges::stable_sort(selections, {},
                           [](const Selection& selection) { return selection.cost().cycles; });
  return selections;
}

std::vector<Selection> drawFrom(std::deque<RegionSpace>& regions, std::mt19937_64& random) {
  std::vector<Selection> selections;
  for (RegionSpace& region : regions) {
    Selection& selection =
        selections.emplace_back(Selection{&region.layouts[random() % region.layouts.size()]});
    for (Unit& unit : selection.layout->units)
      selection.variants.push_back(unit.draw(random).value_or(unit.seeds().front()));
  }
  return selections;
}

std::optional<std::vector<Selection>> selectionsOf(std::deque<RegionSpace>& regions,
                                                   const Choices& choices) {
  if (choices.size() != regions.size()) return std::nullopt;
  std::vector<Selection> selections;
  for (const RegionChoice& choice : choices) {
    std::deque<Layout>& layouts = regions[selections.size()].layouts;
    const auto layout = std::ranges::find(layouts, choice.layout, nameOf);
    if (layout == layouts.end() || layout->units.size() != choice.units.size()) return std::nullopt;
    Selection& selection = selections.emplace_back(Selection{&*layout});
    for (const Genome& genome : choice.units) {
      const std::optional<Variant> variant = layout->units[selection.variants.size()].make(genome);
      if (!variant || !genome.contains("shape")) return std::nullopt;
      selection.variants.push_back(*variant);
    }
  }
  return selections;
}

Candidate candidateOf(const std::vector<Selection>& selections, bool withThresholds) {
  std::vector<std::string> steps;
  Cost cost;
  Choices choices;
  for (const Selection& selection : selections) {
    RegionChoice& choice = choices.emplace_back(RegionChoice{nameOf(*selection.layout)});
    for (const Variant& variant : selection.variants) choice.units.push_back(variant.genome);
    std::ranges::move(selection.steps(), std::back_inserter(steps));
    const std::string& threshold = selection.layout->threshold;
    if (withThresholds && !threshold.empty() && !selection.steps().empty())
      steps.push_back(threshold);
    cost.add(selection.cost());
  }
  const std::string text = fmt::format("{}", fmt::join(steps, "; "));
  return {transform::toString(transform::parseRecipe(text)), cost.traffic, cost.cycles, choices};
}

}  // namespace tunectl::search
