#pragma once

// The space of a kernel's recipes. Each region has a few layouts, which cut it into units; a unit
// has a few shapes, and the rules make variants of each. Units are tuned and timed apart.

#include <deque>

#include "compiler/model/program.h"
#include "search/rules.h"

namespace tunectl::search {

/// One way to tune a unit.
struct Variant {
  std::vector<std::string> steps;
  Genome genome;
  std::vector<Decision> trace;
  Cost cost;
  int nests = 0;  ///< The outermost nests that it leaves.
};

/// An outermost nest of a layout.
class Unit {
 public:
  Unit(Draft start, std::vector<int> statements, const Target& target);

  /// Nothing where the rules find no legal variant for these answers, or isl runs out of time.
  std::optional<Variant> make(const Genome& genome);
  std::optional<Variant> draw(std::mt19937_64& random);

  /// The model's choice for each shape and way to block it, cheapest first.
  const std::vector<Variant>& seeds();

  /// The first is the one that it started with.
  const std::vector<Draft>& shapes();
  std::vector<LoopName> nestsIn(const Draft& shape) const;

 private:
  std::optional<Variant> run(Chooser& chooser);
  void findShapes();

  Draft start_;
  std::vector<int> statements_;
  const Target& target_;
  std::vector<Draft> shapes_;
  std::vector<Variant> seeds_;
  std::map<std::string, Analysis> analyses_;
};

struct Layout {
  std::vector<std::string> steps;
  std::string
      threshold;  ///< The step that leaves tiny sizes to the original, if they are not the target.
  std::deque<Unit> units;
};

struct RegionSpace {
  std::deque<Layout> layouts;  ///< At least one.
};

/// A layout for one region, and a variant for each of its units.
struct Selection {
  Layout* layout;
  std::vector<Variant> variants;

  std::vector<std::string> steps() const;
  Cost cost() const;
};

/// The ways to cut a region into units, as written among them.
std::vector<Draft> layoutsOf(const std::shared_ptr<const model::Scop>& scop);

/// The target must outlive the result.
std::deque<RegionSpace> spaceOf(const model::Program& program, const Target& target);

/// Each layout with the best seed of each unit, cheapest first.
std::vector<Selection> startingPoints(RegionSpace& region);

/// One selection for each region, drawn from its whole space.
std::vector<Selection> drawFrom(std::deque<RegionSpace>& regions, std::mt19937_64& random);

/// One selection for each region; nothing where the choices do not fit.
std::optional<std::vector<Selection>> selectionsOf(std::deque<RegionSpace>& regions,
                                                   const Choices& choices);

/// Takes one selection for each region. Its recipe is empty where nothing changes.
Candidate candidateOf(const std::vector<Selection>& selections, bool withThresholds = false);

}  // namespace tunectl::search
