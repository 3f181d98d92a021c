#include "jit/verify/fusing_search.h"

#include <algorithm>
#include <cstring>
#include <list>
#include <numeric>
#include <ranges>

#include "base/deadline.h"
#include "compiler/harness/survey.h"
#include "jit/data/other_sizes.h"
#include "jit/runtime/hooks.h"
#include "jit/verify/expectation.h"
#include "jit/verify/fusing_reader.h"

namespace tunectl::jit {
namespace {

using Table = FusingTable;

/// An original that takes longer at some sizes is not surveyed at them.
constexpr double kLongestCallSeconds = 0.02;
/// Changes are tried on so many of the problems that still differ, and then checked on all.
constexpr size_t kProblemsForChanges = 3;
/// Instructions of one call that are watched, which takes a fifth of a second.
constexpr int kSteps = 18'000;
constexpr int kMostCallsRead = 6;
/// So few multiply-adds all show in the results.
constexpr int kMostRowsOfPlainGuess = 8;

/// The original's results at one set of sizes.
struct Problem {
  Problem(const Baseline& explored, const ir::Sizes& sizes, Fill fill, const Object& original)
      : own(std::in_place, explored.workload.subject(), sizes, fill,
            ExtentOptions{true, 10 * kLongestCallSeconds}),
        expected(*own, original, kLongestCallSeconds) {}
  Problem(const Baseline& explored, const Object& original)
      : expected(explored.workload, original) {}

  std::optional<Workload> own;
  Expectation expected;
};

/// A product's rounding shows only where the sum is not much larger, as when terms cancel.
std::vector<Fill> fillsFor(const Baseline& explored) {
  if (explored.fill == Fill::Dominant) return {Fill::BarelyDominant};
  if (explored.fill == Fill::Signed || explored.workload.subject().initialiser)
    return {explored.fill};
  return {explored.fill, Fill::Signed};
}

/// A rounding deep inside a formula shows in few results, and short loops have too few. So each
/// size is long in turn, while the others leave iterations over.
std::set<ir::Sizes> sizesWithManyResults(const Workload& explored) {
  constexpr size_t kMostLengthened = 4;
  constexpr double kMostAssignments = 200'000;
  std::set<ir::Sizes> all;
  for (const auto& [longest, tuned] : explored.sizes() | std::views::take(kMostLengthened)) {
    for (const int64_t others : {14, 15}) {
      for (const int64_t length : {4159, 1087, 319, 127}) {
        ir::Sizes sizes = explored.sizes();
        for (auto& [name, value] : sizes)
          value = std::min(value, name == longest ? length : others);
        if (harness::survey(explored.subject().kernel, sizes).statements > kMostAssignments)
          continue;
        all.insert(sizes);
        break;
      }
    }
  }
  return all;
}

class Search {
 public:
  Search(const v1::FusingSurvey& survey, const Object& code, const Object& original,
         const Baseline& explored, double seconds)
      : survey_(survey), code_(code), original_(original), deadline_(secondsFromNow(seconds)) {
    for (const ir::Sizes& sizes : surveySizes(explored.workload.sizes())) {
      for (const Fill fill : fillsFor(explored)) addProblem(explored, sizes, fill, original);
      if (!hasTime() && problems_.size() >= kProblemsForChanges) break;
    }
    for (const ir::Sizes& sizes : sizesWithManyResults(explored.workload)) {
      if (hasTime()) addProblem(explored, sizes, explored.fill, original);
    }
    const bool isQuick = explored.measurement.seconds() < kLongestCallSeconds / 20;
    isSlow_ = problems_.empty() && !isQuick;
    if (isSlow_ || isQuick) problems_.emplace_back(explored, original);
  }

  FusingFound run(const std::vector<Table>& guesses) {
    if (!isSlow_) best_ = firstThatFits(guesses);
    if (best_.empty()) {
      correct(guesses);
    } else if (survey_.choice_counts_size() > kMostRowsOfPlainGuess) {
      adoptIfFits(spotChecked());
    }
    FusingFound found;
    found.closest.mutable_choices()->Add(best_.begin(), best_.end());
    if (distance() > 0 && hasTime())
      found.unmatchedAt = differing().front()->expected.workload().sizes();
    return found;
  }

 private:
  bool hasTime() const { return Clock::now() < deadline_; }

  void addProblem(const Baseline& explored, const ir::Sizes& sizes, Fill fill,
                  const Object& original) try {
    const Health health =
        problems_.emplace_back(explored, sizes, fill, original).expected.reference().health();
    if (!health.outOfBounds.empty() || !health.changedAnything) problems_.pop_back();
  } catch (const RunFailure&) {
    return;  // The original does not take these inputs, or not quickly.
  }

  /// For each table, the share of the results that are not the original's.
  std::vector<double> distancesOn(const Problem& problem, const std::vector<Table>& tables) const {
    const Workload& workload = problem.expected.workload();
    const Reference& reference = problem.expected.reference();
    const Mapping shared = Mapping::shared(std::ssize(tables) * int64_t{sizeof(double)});
    const std::span<double> distances = shared.as<double>().first(tables.size());
    workload.inChild([&] {
      Rig rig(workload, workload.subject().strictThreads());
      const Callable kernel = rig.load(code_);
      for (size_t i = 0; i < tables.size(); ++i) {
        std::ranges::copy(tables[i], fusingChoices().begin());
        if (i > 0) rig.restore(kernel, workload.layout().runs);
        rig.callOnce(kernel, 0, 0);
        // Where the user's own loops ran, the choices played no part.
        const bool ran = std::ranges::any_of(trace().regions, &Trace::Region::ran);
        distances[i] = ran ? reference.distanceFrom(rig) : 0;
      }
      return "";
    });
    return {distances.begin(), distances.end()};
  }

  double distance() const { return std::reduce(distances_.begin(), distances_.end()); }

  /// One mostly does, and starting a child takes longer than a run. Empty if none does.
  Table firstThatFits(std::vector<Table> tables) const {
    for (auto problem = problems_.begin(); problem != problems_.end() && !tables.empty();
         ++problem) {
      const std::vector<double> distances = distancesOn(*problem, tables);
      for (size_t i = tables.size(); i-- > 0;) {
        if (distances[i] > 0) tables.erase(tables.begin() + static_cast<ptrdiff_t>(i));
      }
    }
    return tables.empty() ? Table() : tables.front();
  }

  /// Where no guess is known to fit.
  void correct(const std::vector<Table>& guesses) {
    adoptIfCloser(guesses.front());
    if (distance() == 0) return;
    const Table read = readFromRegisters();
    adoptIfCloser(read);
    for (const Table& guess : guesses | std::views::drop(1)) {
      if (distance() == 0 || (isSlow_ && !hasTime())) break;
      adoptIfCloser(guess);
    }
    if (distance() == 0 || isSlow_) return;
    while (distance() > 0 && hasTime()) {
      if (!improve(/*byLevel=*/false) && !improve(/*byLevel=*/true)) break;
    }
    if (distance() == 0) returnTowards(read);
  }

  Table readFromRegisters() const {
    FusingReader reader(code_, original_, best_, survey_.choice_counts_size());
    int calls = kMostCallsRead;
    for (const Problem& problem : problems_) {
      if (!isSlow_ && distancesOn(problem, {reader.table()})[0] == 0) continue;
      reader.read(problem.expected.workload(), isSlow_ ? kMostCallsRead * kSteps : kSteps);
      if (--calls == 0 || !hasTime()) break;
    }
    return reader.table();
  }

  /// A rounding inside a long formula may show in one result of a million, and in none of ours.
  Table spotChecked() const {
    FusingReader reader(code_, original_, best_, survey_.choice_counts_size());
    const Problem& middle = *std::next(problems_.begin(), std::ssize(problems_) / 2);
    for (const Problem* problem : {&problems_.front(), &middle})
      reader.read(problem->expected.workload(), kSteps);
    return reader.table();
  }

  void adoptIfFits(const Table& table) {
    const auto fits = [&](const Problem& problem) { return distancesOn(problem, {table})[0] == 0; };
    if (table != best_ && std::ranges::all_of(problems_ | std::views::reverse, fits)) best_ = table;
  }

  bool adoptIfCloser(const Table& table) {
    std::vector<double> distances;
    double sum = 0;
    for (const Problem& problem : problems_) {
      sum += distances.emplace_back(distancesOn(problem, {table})[0]);
      if (!best_.empty() && sum >= distance()) return false;
    }
    best_ = table;
    distances_ = std::move(distances);
    return true;
  }

  /// Where the results cannot tell, the likeliest guess is right more often than what a climb has
  /// left there.
  void returnTowards(const Table& guess) {
    const size_t levels = best_.size() / survey_.choice_counts_size();
    for (size_t first = 0; first < best_.size() && hasTime(); first += levels) {
      Table table = best_;
      std::copy_n(guess.begin() + first, levels, table.begin() + first);
      adoptIfFits(table);
    }
  }

  std::vector<const Problem*> differing() const {
    std::vector<const Problem*> found;
    auto distance = distances_.begin();
    for (const Problem& problem : problems_) {
      if (*distance++ > 0) found.push_back(&problem);
    }
    return found;
  }

  /// The best table with one multiply-add changed: at all levels, or at each run of them.
  std::vector<Table> neighbours(bool byLevel) const {
    const int levels = static_cast<int>(best_.size()) / survey_.choice_counts_size();
    std::vector<Table> tables;
    for (int sum = 0; sum < survey_.choice_counts_size(); ++sum) {
      for (int choice = 0; choice < survey_.choice_counts(sum); ++choice) {
        for (int count = byLevel ? levels - 1 : levels; count >= (byLevel ? 1 : levels); --count) {
          for (int first = 0; first + count <= levels; ++first) {
            Table table = best_;
            std::fill_n(table.begin() + sum * levels + first, count, choice);
            if (table != best_ && std::ranges::count(tables, table) == 0)
              tables.push_back(std::move(table));
          }
        }
      }
    }
    return tables;
  }

  bool improve(bool byLevel) {
    std::vector<Table> tables = neighbours(byLevel);
    tables.insert(tables.begin(), best_);
    std::vector<double> scores(tables.size());
    std::vector<const Problem*> problems = differing();
    // Small problems tell the changes apart, and large ones reach the higher levels.
    if (problems.size() > kProblemsForChanges)
      problems = {problems.front(), problems[problems.size() / 2], problems.back()};
    for (const Problem* problem : problems)
      std::ranges::transform(scores, distancesOn(*problem, tables), scores.begin(), std::plus());

    std::vector<size_t> better;
    for (size_t i = 1; i < tables.size(); ++i) {
      if (scores[i] < scores[0]) better.push_back(i);
    }
    std::ranges::sort(better, {}, [&](size_t i) { return std::pair(scores[i], i); });
    // Most multiply-adds can be mended on their own, so one sweep may settle several.
    bool improved = false;
    std::set<size_t> changed;
    const size_t levels = best_.size() / survey_.choice_counts_size();
    for (const size_t i : better) {
      const size_t sum =
          (std::ranges::mismatch(tables[i], tables[0]).in1 - tables[i].begin()) / levels;
      if (distance() == 0 || changed.contains(sum) || !hasTime()) continue;
      Table table = best_;
      std::copy_n(tables[i].begin() + sum * levels, levels, table.begin() + sum * levels);
      if (!adoptIfCloser(table)) continue;
      improved = true;
      changed.insert(sum);
    }
    return improved;
  }

  const v1::FusingSurvey& survey_;
  const Object& code_;
  const Object& original_;
  std::list<Problem> problems_;  ///< Roughly the smallest first.
  bool isSlow_ = false;          ///< Its sizes are fixed, and only a few tables can be tried.
  Deadline deadline_;
  Table best_;
  std::vector<double> distances_;  ///< Of the best, on each problem.
};

}  // namespace

FusingFound findFusing(const v1::FusingSurvey& survey, const Object& surveyCode,
                       const Object& original, const Baseline& explored, double seconds) {
  std::vector<Table> guesses;
  for (const v1::Fusing& guess : survey.guesses())
    guesses.emplace_back(guess.choices().begin(), guess.choices().end());
  // The first guess that fits is kept, and results that are rounded further may fit several.
  if (original.code.find("clang version") != std::string::npos)
    std::rotate(guesses.begin(), guesses.end() - 1, guesses.end());
  return Search(survey, surveyCode, original, explored, seconds).run(guesses);
}

}  // namespace tunectl::jit
