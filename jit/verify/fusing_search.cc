#include "jit/verify/fusing_search.h"

#include <llvm/ADT/ScopeExit.h>

#include <algorithm>
#include <cstring>
#include <list>
#include <numeric>
#include <ranges>

#include "base/deadline.h"
#include "compiler/ir/seats.h"
#include "jit/data/other_sizes.h"
#include "jit/data/survey_sizes.h"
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
constexpr int kMostSteps = 6 * kSteps;
constexpr int64_t kMostBytesToReuse = 1 << 20;
/// So few multiply-adds all show in the results.
constexpr size_t kMostRowsOfPlainGuess = 8;

/// The original's results at one set of sizes.
struct Problem {
  Problem(const Baseline& explored, const ir::Sizes& sizes, Fill fill, const Object& original,
          const std::vector<Window>& leastExtents)
      : own(std::in_place, explored.workload.subject(), sizes, fill,
            ExtentOptions{true, 10 * kLongestCallSeconds, leastExtents}),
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

class Search {
 public:
  Search(const v1::FusingSurvey& survey, const Object& code, const Object& original,
         const Baseline& explored, double seconds)
      : counts_(survey.choice_counts().begin(), survey.choice_counts().end()),
        code_(code),
        original_(original),
        explored_(explored),
        deadline_(secondsFromNow(seconds)) {
    for (const ir::Sizes& sizes : surveySizes(explored.workload.sizes())) {
      for (const Fill fill : fillsFor(explored)) addProblem(sizes, fill);
      if (!hasTime() && problems_.size() >= kProblemsForChanges) break;
    }
    for (const ir::Sizes& sizes : sizesOfEachRemainder(explored.workload)) {
      const size_t known = problems_.size();
      if (known > 0 && hasTime()) addProblem(sizes, fillsFor(explored).back());
      if (problems_.size() > known) ofEachRemainder_.push_back(&problems_.back());
    }
    for (const ir::Sizes& sizes : sizesWithManyResults(explored.workload)) {
      if (hasTime()) addProblem(sizes, explored.fill);
    }
    const bool isQuick = explored.measurement.seconds() < kLongestCallSeconds / 20;
    isSlow_ = problems_.empty() && !isQuick;
    if (isSlow_ || isQuick) problems_.emplace_back(explored, original);
  }

  FusingFound run(const std::vector<Table>& guesses) {
    if (!isSlow_) best_ = firstThatFits(guesses);
    if (best_.empty()) {
      correct(guesses);
    } else if (counts_.size() > kMostRowsOfPlainGuess) {
      adoptIfFits(spotChecked());
      if (!rowsWithExceptions(best_).empty()) {
        FusingReader reader(code_, original_, best_);
        readEachSeat(reader);
      }
    }
    FusingFound found;
    found.closest.mutable_choices()->Add(best_.begin(), best_.end());
    if (distance() > 0 && hasTime())
      found.unmatchedAt = differing().front()->expected.workload().sizes();
    if (distance() == 0 && !isSlow_ && !vouchesForExceptions())
      found.unmatchedAt = problems_.back().expected.workload().sizes();
    return found;
  }

 private:
  bool hasTime() const { return Clock::now() < deadline_; }

  void addProblem(const ir::Sizes& sizes, Fill fill) try {
    const Expectation& expected =
        problems_.emplace_back(explored_, sizes, fill, original_, extents_).expected;
    const Health health = expected.reference().health();
    if (!health.outOfBounds.empty() || !health.changedAnything) return problems_.pop_back();
    // Finding the extents of rows takes most of the time, and too much room does no harm here.
    extents_.clear();
    int64_t bytes = 0;
    for (const Block& block : expected.workload().layout().blocks) {
      extents_.push_back(block.window);
      bytes += block.instances * block.window.size();
    }
    if (bytes > kMostBytesToReuse) extents_.clear();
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
    FusingReader reader(code_, original_, best_);
    readWhereTheyDiffer(reader);
    adoptIfCloser(reader.table());
    for (const Table& guess : guesses | std::views::drop(1)) {
      if (distance() == 0 || (isSlow_ && !hasTime())) break;
      adoptIfCloser(guess);
    }
    if (isSlow_) return;
    if (distance() > 0 || !rowsWithExceptions(best_).empty()) readEachSeat(reader);
    if (distance() == 0) return;
    while (distance() > 0 && hasTime()) {
      if (!improve(changesOfExceptions(best_, counts_)) &&
          !improve(changesOfRows(best_, counts_)) && !improve(changesOfLevels(best_, counts_)))
        break;
    }
    if (distance() == 0) returnTowards(reader.table());
  }

  void readWhereTheyDiffer(FusingReader& reader) const {
    int steps = 0;
    for (const Problem& problem : problems_) {
      if (!isSlow_ && distancesOn(problem, {reader.table()})[0] == 0) continue;
      steps += reader.read(problem.expected.workload(), isSlow_ ? kMostSteps : kSteps);
      if (steps >= kMostSteps || !hasTime()) break;
    }
  }

  /// Most seats are taken once in a loop, and only at one of eight lengths.
  void readEachSeat(FusingReader& reader) {
    constexpr int kMostRounds = 3;
    for (const Problem* problem : ofEachRemainder_) {
      if (hasTime()) reader.read(problem->expected.workload(), kSteps);
    }
    for (const ir::Sizes& sizes : sizesWithManyEnds(explored_.workload))
      addProblem(sizes, fillsFor(explored_).back());
    adoptIfCloser(std::exchange(best_, {}));
    // Each reading of a long call sees other bursts of it.
    for (int round = 0; round < kMostRounds && distance() > 0 && hasTime(); ++round) {
      readWhereTheyDiffer(reader);
      adoptIfCloser(reader.table());
    }
  }

  /// Where each seat may round in its own way, a few right results say nothing of any one.
  bool vouchesForExceptions() const {
    constexpr int64_t kLeastInstances = 100;
    const std::vector<size_t> rows = rowsWithExceptions(best_);
    if (rows.empty()) return true;
    const Mapping shared = Mapping::shared(std::ssize(best_) * int64_t{sizeof(int64_t)});
    static std::span<int64_t> instances;
    instances = shared.as<int64_t>();
    fusingChooser() = [](int64_t place, int, double, double, double, double) -> int {
      ++instances[place];
      return fusingChoices()[place];
    };
    const auto unhook = llvm::make_scope_exit([] { fusingChooser() = nullptr; });
    for (const Problem& problem : problems_) distancesOn(problem, {best_});
    return std::ranges::none_of(rows, [&](size_t first) {
      return std::ranges::any_of(instances.subspan(first, ir::kSparedSeat), [](int64_t count) {
        return count > 0 && count < kLeastInstances;
      });
    });
  }

  /// A rounding inside a long formula may show in one result of a million, and in none of ours.
  Table spotChecked() const {
    FusingReader reader(code_, original_, best_);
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
    for (size_t first = 0; first < best_.size() && hasTime(); first += ir::kSeats) {
      Table table = best_;
      std::copy_n(guess.begin() + first, ir::kSeats, table.begin() + first);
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

  bool improve(std::vector<Table> tables) {
    if (tables.empty()) return false;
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
    for (const size_t i : better) {
      const size_t sum =
          (std::ranges::mismatch(tables[i], tables[0]).in1 - tables[i].begin()) / ir::kSeats;
      if (distance() == 0 || changed.contains(sum) || !hasTime()) continue;
      Table table = best_;
      std::copy_n(tables[i].begin() + sum * ir::kSeats, ir::kSeats,
                  table.begin() + sum * ir::kSeats);
      if (!adoptIfCloser(table)) continue;
      improved = true;
      changed.insert(sum);
    }
    return improved;
  }

  std::vector<int> counts_;  ///< Of each row: its choices.
  const Object& code_;
  const Object& original_;
  const Baseline& explored_;
  std::list<Problem> problems_;  ///< Roughly the smallest first.
  std::vector<const Problem*> ofEachRemainder_;
  std::vector<Window> extents_;  ///< Of the last problem, if that was small.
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
