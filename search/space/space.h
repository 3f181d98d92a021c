#pragma once

// The space of a kernel's recipes. Each region has a few layouts, which cut it into units; a unit
// has a few shapes, and the rules make variants of each. Units are tuned and timed apart.

#include <deque>

#include "search/rules/rules.h"
#include "search/space/forms.h"

namespace tunectl::search {

/// One way to tune a unit.
struct Variant {
  Recipe steps;
  std::string identity;  ///< Equal where the steps are.
  Genome genome;
  std::vector<Decision> trace;
  Cost cost;
  int nests = 0;  ///< The outermost nests that it leaves.
};

/// An outermost nest of a layout, or the whole of a region with holes.
class Unit {
 public:
  Unit(const Draft& layout, const Loop& nest);

  /// Nothing where the rules find no legal variant for these answers, or isl runs out of time.
  std::optional<Variant> make(const Genome& genome) { return run(Chooser(genome), genome); }
  std::optional<Variant> draw(std::mt19937_64& random) { return run(Chooser(random), {}); }

  /// The model's choice for each shape and fork, cheapest first.
  const std::vector<Variant>& seeds() const { return seeds_; }

 private:
  std::optional<Variant> run(Chooser chooser, const Genome& genome);

  std::vector<int> statements_;
  std::vector<Form> shapes_;
  Memo memo_;
  std::vector<Variant> seeds_;
};

struct Layout {
  std::shared_ptr<const Target> target;  ///< That its drafts are for.
  std::string name;
  Recipe steps;
  Recipe threshold;  ///< Leaves tiny sizes to the original, if they are not the target.
  std::deque<Unit> units;
};

/// At least one.
using Layouts = std::deque<Layout>;
/// By region.
using Space = std::deque<Layouts>;

/// A layout for one region, and a variant for each of its units.
struct Selection {
  Layout* layout;
  std::vector<Variant> variants;

  Recipe steps() const;
  Cost cost() const;
};

/// Whether a region that has layouts for a GPU keeps those for the processor.
enum class Rivals : uint8_t { Kept, Dropped };

Space spaceOf(const model::Program& program, const Target& target, Rivals rivals = Rivals::Kept);

/// With the best seed of each unit.
Selection firstOf(Layout& layout);
/// That of each layout, cheapest first.
std::vector<Selection> startingPoints(Layouts& layouts);

/// One selection for each region, drawn from its whole space.
std::vector<Selection> drawFrom(Space& space, std::mt19937_64& random);

/// One selection for each region; nothing where the choices do not fit.
std::optional<std::vector<Selection>> selectionsOf(Space& space, const Choices& choices);

/// Takes one selection for each region. Its recipe is empty where nothing changes.
Candidate candidateOf(const std::vector<Selection>& selections, bool withThresholds = false);

}  // namespace tunectl::search
