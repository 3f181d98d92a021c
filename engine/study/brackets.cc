// The counts of a kernel, and the two bounds on its loads.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "compiler/analysis/counting.h"
#include "compiler/analysis/operations.h"
#include "compiler/analysis/regions.h"
#include "engine/study/study.h"
#include "search/space/least_loads.h"

namespace tunectl::engine {
namespace {

using analysis::Polynomial;

/// Adds up polynomials, each at its own region's values.
struct Total {
  Polynomial formula;
  double value = 0;

  void add(const Polynomial& part, const StudiedRegion& region) {
    formula += part;
    value += analysis::valueAt(part, region.values);
  }
  v1::Quantity message() const {
    v1::Quantity quantity;
    quantity.set_formula(analysis::textOf(formula));
    quantity.set_value(value);
    return quantity;
  }
};

std::string nameForMemory(const Study& study) {
  std::string name = "S";
  const auto usesIt = [&](const StudiedRegion& region) { return region.values.contains(name); };
  while (std::ranges::any_of(study.regions, usesIt)) name += '_';
  return name;
}

void addLowerBound(Study& study, v1::Bracket& bracket) {
  const auto words = static_cast<double>(bracket.words());
  const std::string& memory = study.report.memory_name();
  std::vector<std::string> parts;
  for (StudiedRegion& region : study.regions) {
    const analysis::LowerBounds& bounds = region.bounds(study.patience);
    std::string formula = analysis::textOf(bounds.inputs());
    for (const analysis::Argument* argument : bounds.argumentsFor(words)) {
      v1::Bracket::Proof& proof = *bracket.add_proofs();
      proof.set_kind(argument->kind);
      proof.mutable_statements()->Add(argument->statements.begin(), argument->statements.end());
      proof.mutable_reasons()->Add(argument->reasons.begin(), argument->reasons.end());
      proof.mutable_reloads()->set_formula(analysis::formulaOf(*argument, memory));
      proof.mutable_reloads()->set_value(std::floor(std::max(0.0, argument->reloads(words))));
      formula += " + " + proof.reloads().formula();
    }
    parts.push_back(parts.empty() ? formula : fmt::format("max(0, {} - {})", formula, memory));
  }
  bracket.mutable_lower()->set_formula(fmt::to_string(fmt::join(parts, " + ")));
  bracket.mutable_lower()->set_value(std::floor(study.leastLoads(words)));
}

void addLowerBounds(Study& study) {
  analysis::LeadingTerm leading;
  bool isComplete = true;
  for (StudiedRegion& region : study.regions) {
    leading.add(region.bounds(study.patience).leadingTerm());
    isComplete = isComplete && region.bounds(study.patience).isComplete();
  }
  study.report.set_leading_term(leading.toString(study.report.memory_name()));
  for (v1::Bracket& bracket : *study.report.mutable_brackets()) addLowerBound(study, bracket);
  if (!isComplete) study.addGap("lower bound", "some proofs were given up, so it may be weak");
}

/// What the original order loads where nothing need ever be evicted, and how much room that takes.
std::optional<std::pair<analysis::Loads, double>> loadsIfAllFits(const StudiedRegion& region) {
  const model::Plan plan = model::originalPlan(region.scop);
  std::map<std::string, isl::set> touched;
  analysis::Loads reads;
  for (const auto& part : analysis::regionsOf(plan, model::statementsOf(plan.schedule), 0)) {
    if (!part.isRegular) return std::nullopt;
    const isl::set elements = part.may.range();
    isl::set& all = touched.try_emplace(part.array, elements).first->second;
    all = all.unite(elements);
    if (part.isWrite) continue;
    const Polynomial words = analysis::count(elements, region.values);
    reads += {analysis::valueAt(words, region.values), words};
  }
  double room = 0;
  for (const auto& [array, elements] : touched)
    room += analysis::valueAt(analysis::count(elements, region.values), region.values);
  return std::pair(reads, room);
}

void addUpperBounds(const Study& study) {
  auto& brackets = *study.report.mutable_brackets();
  std::vector<int64_t> words;
  for (const v1::Bracket& bracket : brackets) words.push_back(bracket.words());
  std::vector<search::UpperBound> totals(words.size());
  for (const StudiedRegion& region : study.regions) {
    const auto allFits = loadsIfAllFits(region);
    std::vector<search::UpperBound> own =
        search::upperBounds(region.scop, study.target.sizes, words);
    for (size_t i = 0; i < words.size(); ++i) {
      if (allFits && allFits->second <= static_cast<double>(words[i]) &&
          allFits->first.value <= own[i].loads.value) {
        own[i] = {allFits->first};
      }
      if (std::isinf(own[i].loads.value)) throw isl::exception("no order could be counted");
      if (i > 0 && words[i - 1] <= words[i] && own[i - 1].loads.value < own[i].loads.value)
        own[i] = own[i - 1];
      totals[i].loads += own[i].loads;
      std::ranges::copy(own[i].steps, std::back_inserter(totals[i].steps));
    }
  }
  for (int i = 0; i < brackets.size(); ++i) {
    brackets[i].mutable_upper()->set_formula(analysis::textOf(totals[i].loads.formula));
    brackets[i].mutable_upper()->set_value(totals[i].loads.value);
    brackets[i].set_recipe(transform::toString(totals[i].steps));
  }
}

}  // namespace

void addCounts(Study& study) {
  v1::Analysis& report = study.report;
  study.listValues(*report.mutable_variables());
  report.set_word_bytes(study.elementSizes().second);
  study.attemptInTime("operations", [&] {
    Total operations;
    for (const StudiedRegion& region : study.regions)
      operations.add(analysis::operationsOf(*region.scop, region.values), region);
    *report.mutable_operations() = operations.message();
  });
  if (const model::Statement* statement = study.findStatement(analysis::loopsOnData)) {
    study.addGap("operations",
                 fmt::format("data decide how often the loop at line {} turns; one turn is counted",
                             statement->location.line));
  }
  study.attempt("inputs", [&] {
    Total inputs;
    for (StudiedRegion& region : study.regions)
      inputs.add(region.bounds(study.patience).inputs(), region);
    *report.mutable_inputs() = inputs.message();
  });
}

void addBrackets(Study& study, int64_t words) {
  v1::Analysis& report = study.report;
  report.set_memory_name(nameForMemory(study));
  const auto add = [&](const std::string& name, int64_t size) {
    v1::Bracket& bracket = *report.add_brackets();
    bracket.set_name(name);
    bracket.set_words(size);
  };
  if (words > 0) add("cache", words);
  for (size_t i = 0; words == 0 && i < study.target.machine.cacheBytes.size(); ++i)
    add(fmt::format("L{}", i + 1), study.target.machine.cacheBytes[i] / report.word_bytes());
  if (report.brackets().empty())
    throw InputError("this machine does not say how large its caches are", "give --cache-words");

  study.attempt("lower bound", [&] { addLowerBounds(study); });
  if (const model::Statement* statement = study.findStatement(hasIrregularAccess)) {
    study.addGap("lower bound",
                 fmt::format("it leaves out the elements that data choose at line {}",
                             statement->location.line));
  }
  const model::Statement* unbounded = study.findStatement([](const model::Statement& statement) {
    return hasIrregularAccess(statement) && analysis::loopsOnData(statement);
  });
  if (unbounded == nullptr) {
    study.attemptInTime("upper bound", [&] { addUpperBounds(study); });
    return;
  }
  study.addGap("upper bound", fmt::format("data decide how many elements line {} touches",
                                          unbounded->location.line));
}

}  // namespace tunectl::engine
