#include "search/space/space.h"

#include "compiler/model/device.h"
#include "compiler/transform/replay.h"

namespace tunectl::search {
namespace {

/// Once the heaviest regions of a function hold this many statements, the others are left alone:
/// they would slow down every proposal, for little gain.
constexpr size_t kMostSearched = 48;

/// In the order of the text. The heaviest is always among them.
std::vector<std::shared_ptr<const Scop>> heaviestRegions(const model::Program& program,
                                                         const Target& target) {
  auto scops = program.scops();
  for (int region = 0; region < std::ssize(scops) && !target.regions.empty(); ++region) {
    if (!contains(target.regions, region)) scops[region] = nullptr;
  }
  std::erase(scops, nullptr);
  std::multimap<double, const Scop*, std::greater<>> byWork;
  for (const auto& scop : scops) {
    double work = 0;
    for (const int index : scop->running())
      work += model::estimateVolume(likelyDomain(*scop, index, target.sizes));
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
Recipe thresholdOf(const std::shared_ptr<const Scop>& scop, const Draft& layout) {
  constexpr double kHeadroom = 8;
  // The guard counts a joined statement once, however many loops it has taken in.
  Draft written(originalPlan(scop), layout.target());
  written.offer(filtered(layout.steps(), transform::is<transform::Join>));
  const int deepest = written.deepestIn(written.node(kRoot));
  // A processor does about a million in the time that it takes to reach a GPU and hear back.
  for (const int least : layout.target().isOnGpu ? std::vector{1'000'000, 65536, 4096}
                         : written.statement(deepest).depth() < 3 ? std::vector{500}
                                                                  : std::vector{65536, 4096}) {
    if (written.instancesOf(deepest) >= kHeadroom * least)
      return {transform::Threshold{written.nameOf(deepest), least}};
  }
  return {};
}

bool hasKernel(const Recipe& steps) {
  return std::ranges::any_of(steps, transform::is<transform::ToDevice>);
}

/// Whether the first choices put a loop on the GPU, and its arrays can follow.
bool isFitForGpu(const Layout& layout, const Draft& draft) try {
  Recipe steps;
  for (const Unit& unit : layout.units) extend(steps, unit.seeds().front().steps);
  if (!hasKernel(steps)) return false;
  Plan plan = draft.plan();
  for (const Step& step : steps) transform::applyStep(plan, step);
  return runWithin(kRuleOperations, [&] { model::mirrorsOf(plan); });
} catch (const InputError&) {
  return false;
}

void addLayouts(const std::shared_ptr<const Scop>& scop, const Target& given, Layouts& layouts) {
  const auto target = std::make_shared<const Target>(given);
  for (const auto& [name, draft] : layoutsOf(scop, *target)) {
    const Recipe threshold = thresholdOf(scop, draft);
    Layout& layout = layouts.emplace_back(Layout{target, name, draft.steps(), threshold});
    const bool isOneUnit = spaceFor(*scop, *target) == kHoles;
    for (const Loop& nest : isOneUnit ? std::vector{kRoot} : draft.loopsInside(kRoot))
      layout.units.emplace_back(draft, nest);
    if (std::ranges::any_of(layout.units, [](const Unit& unit) { return unit.seeds().empty(); }) ||
        (target->isOnGpu && !isFitForGpu(layout, draft)))
      layouts.pop_back();
  }
}

}  // namespace

Unit::Unit(const Draft& layout, const Loop& nest)
    : statements_(layout.statementsIn(nest)), shapes_(shapesOf(layout, nest)) {
  for (const Form& shape : shapes_) {
    const std::optional<Variant> seed = make({shape.name});
    if (!seed) continue;
    seeds_.push_back(*seed);
    std::set<Genome> others;
    for (const Decision& decision : seed->trace) {
      for (const int64_t option : decision.options) {
        if (decision.kind == Decision::Kind::Fork && option != decision.chosen)
          others.insert(decision.answering(option, seed->genome));
      }
    }
    for (const Genome& genome : others) {
      const std::optional<Variant> other = make(genome);
      if (other && !contains(seeds_, other->identity, &Variant::identity)) seeds_.push_back(*other);
    }
  }
  std::ranges::stable_sort(seeds_, {}, [](const Variant& seed) { return seed.cost.cycles; });
}

std::optional<Variant> Unit::run(Chooser chooser, const Genome& genome) {
  const std::optional<size_t> shape = chooser.shape(mapped(shapes_, &Form::name));
  if (!shape) return std::nullopt;
  Tuning tuning{shapes_[*shape].draft, std::move(chooser), statements_, memo_};
  const Draft& draft = tuning.draft;
  const bool finished = runWithin(kRuleOperations, [&] {
    for (const auto& rule : rulesOf<stage::Unit>(spaceFor(draft.scop(), draft.target()))) {
      if (!tuning.isRejected) rule.apply(tuning);
    }
  });
  if (!finished || tuning.isRejected) return std::nullopt;
  const Recipe steps(draft.steps().begin() + std::ssize(shapes_[0].draft.steps()),
                     draft.steps().end());
  return Variant{steps,       transform::toString(steps),
                 genome,      tuning.chooser.trace(),
                 tuning.cost, static_cast<int>(tuning.nests().size())};
}

Recipe Selection::steps() const {
  Recipe all = layout->steps;
  for (const Variant& variant : variants) extend(all, variant.steps);
  return all;
}

Cost Selection::cost() const {
  Cost total;
  for (const Variant& variant : variants) total.add(variant.cost);
  return total;
}

Space spaceOf(const model::Program& program, const Target& target, Rivals rivals) {
  Target onGpu = target;
  onGpu.isOnGpu = true;
  Space space;
  for (const auto& scop : heaviestRegions(program, target)) {
    Layouts& layouts = space.emplace_back();
    if (target.gpu && !target.keepsLoopsPlain) addLayouts(scop, onGpu, layouts);
    if (layouts.empty() || rivals == Rivals::Kept) addLayouts(scop, target, layouts);
    if (layouts.empty()) space.pop_back();
  }
  return space;
}

Selection firstOf(Layout& layout) {
  return {&layout, mapped(layout.units, [](const Unit& unit) { return unit.seeds().front(); })};
}

std::vector<Selection> startingPoints(Layouts& layouts) {
  std::vector<Selection> selections;
  for (Layout& layout : layouts) selections.push_back(firstOf(layout));
  std::ranges::stable_sort(selections, {},
                           [](const Selection& selection) { return selection.cost().cycles; });
  return selections;
}

std::vector<Selection> drawFrom(Space& space, std::mt19937_64& random) {
  std::vector<Selection> selections;
  for (Layouts& layouts : space) {
    Selection& selection = selections.emplace_back(Selection{&layouts[random() % layouts.size()]});
    for (Unit& unit : selection.layout->units)
      selection.variants.push_back(unit.draw(random).value_or(unit.seeds().front()));
  }
  return selections;
}

std::optional<std::vector<Selection>> selectionsOf(Space& space, const Choices& choices) {
  if (choices.size() != space.size()) return std::nullopt;
  std::vector<Selection> selections;
  for (const RegionChoice& choice : choices) {
    Layouts& layouts = space[selections.size()];
    const auto layout = std::ranges::find(layouts, choice.layout, &Layout::name);
    if (layout == layouts.end() || layout->units.size() != choice.units.size()) return std::nullopt;
    Selection& selection = selections.emplace_back(Selection{&*layout});
    for (const Genome& genome : choice.units) {
      const std::optional<Variant> variant = layout->units[selection.variants.size()].make(genome);
      if (!variant) return std::nullopt;
      selection.variants.push_back(*variant);
    }
  }
  return selections;
}

Candidate candidateOf(const std::vector<Selection>& selections, bool withThresholds) {
  Recipe recipe;
  Cost cost;
  Choices choices;
  for (const Selection& selection : selections) {
    choices.push_back({selection.layout->name, mapped(selection.variants, &Variant::genome)});
    const Recipe steps = selection.steps();
    extend(recipe, steps);
    if (withThresholds && !steps.empty()) extend(recipe, selection.layout->threshold);
    cost.add(selection.cost());
  }
  return {transform::toString(recipe), cost.traffic, cost.cycles, choices, hasKernel(recipe)};
}

}  // namespace tunectl::search
