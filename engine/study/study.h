#pragma once

// What the parts of an analysis share.

#include <functional>
#include <list>

#include "compiler/analysis/iolb/iolb.h"
#include "compiler/model/plan.h"
#include "compiler/model/program.h"
#include "proto/analysis.pb.h"
#include "search/search.h"

namespace tunectl::engine {

/// One modelled region at given sizes. Its graph and its bounds are derived when first asked for,
/// and these two throw isl::exception.
class StudiedRegion {
 public:
  StudiedRegion(size_t number, std::shared_ptr<const model::Scop> scop, ir::Sizes values)
      : number(number), scop(std::move(scop)), values(std::move(values)) {}
  StudiedRegion(const StudiedRegion&) = delete;
  StudiedRegion& operator=(const StudiedRegion&) = delete;

  const analysis::Dataflow& graph(std::chrono::milliseconds patience);
  const analysis::LowerBounds& bounds(std::chrono::milliseconds patience);

  const size_t number;  ///< In the kernel.
  const std::shared_ptr<const model::Scop> scop;
  const ir::Sizes values;  ///< Of its symbols.

 private:
  std::optional<analysis::Dataflow> graph_;
  std::optional<analysis::LowerBounds> bounds_;
};

/// A kernel's regions, each run once and in order, and the report on them.
class Study {
 public:
  /// Each size above a few is multiplied by `scale`.
  Study(const model::Program& program, const search::Target& target,
        std::chrono::milliseconds patience, v1::Analysis& report, double scale = 1);

  Study scaled(double scale) const { return {program, target, patience, report, scale}; }
  void listValues(google::protobuf::RepeatedPtrField<v1::Size>& sizes) const;

  /// Where isl gives up on `work`, the report says so under the name of that part.
  bool attempt(const std::string& part, const std::function<void()>& work) const;
  /// The same, for work that sets no time limit of its own.
  bool attemptInTime(const std::string& part, const std::function<void()>& work) const;
  void addGap(const std::string& part, const std::string& reason) const;

  /// One for each region. Throws InputError.
  std::vector<model::Plan> plansFor(const std::string& recipe) const;
  /// A region may find the memory full of what the one before it left.
  double leastLoads(double words);
  /// The narrowest and the widest element, in bytes.
  std::pair<int, int> elementSizes() const;
  /// The first that has the property, or null.
  const model::Statement* findStatement(
      const std::function<bool(const model::Statement&)>& property) const;

  const model::Program& program;
  const search::Target& target;
  const std::chrono::milliseconds patience;
  v1::Analysis& report;
  std::list<StudiedRegion> regions;
};

/// The smallest scale of the sizes from which it pays, as far as a thousandfold either way.
std::optional<double> breakEven(const std::function<bool(double)>& paysAt);

bool hasIrregularAccess(const model::Statement& statement);

// Each of these adds its part to the report, or a gap. Those with a recipe throw InputError.

void addCounts(Study& study);
/// With `words` 0, for each of the target's caches.
void addBrackets(Study& study, int64_t words);
void addArrayRegions(const Study& study, const std::string& recipe);
void addSimulation(const Study& study, const std::string& recipe, int64_t words);
void addDemands(Study& study);
void addBestOrder(const Study& study, const std::string& recipe);
/// Needs the counts and the demands.
void addOffloading(const Study& study, const std::string& recipe,
                   const v1::Accelerator& accelerator);

}  // namespace tunectl::engine
