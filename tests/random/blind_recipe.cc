#include "tests/random/blind_recipe.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "compiler/ir/linear.h"
#include "compiler/ir/sums.h"
#include "compiler/model/legality.h"
#include "compiler/transform/replay.h"

namespace tunectl::random {
namespace {

using Words = std::vector<std::string>;

std::string listed(const Words& words, const char* separator = ", ") {
  return fmt::format("{}", fmt::join(words, separator));
}

/// Writes the arguments of one step, about one statement of a plan and one of its loops.
class StepWriter {
 public:
  StepWriter(const model::Plan& plan, Dice& dice)
      : plan_(plan),
        dice_(dice),
        index_(dice.pick(model::statementsOf(plan.schedule))),
        statement_(plan.scop->statements[index_]),
        loops_(loopsOf(index_)),
        depth_(dice.between(0, std::max(1, static_cast<int>(loops_.size())) - 1)) {}

  bool hasLoop() const { return !loops_.empty() && statement_.depth() > 0; }

  std::string expand() { return fmt::format("{}, at={}", someArray(), loop()); }
  std::string store() { return fmt::format("{}: {}", statement_.name, someArray()); }
  std::string name() { return statement_.name; }
  std::string reverse() { return loop(); }
  std::string stretch() { return loop() + dice_.pick({", 2", ", 3"}); }
  std::string unroll() { return fmt::format("{}.{}", statement_.name, loops_.back()); }
  std::string parallel() { return loop() + dice_.pick({"", ", threads=2", ", threads=3"}); }
  std::string jam() { return fmt::format("{}, {}{}", loop(), dice_.pick({2, 2, 3, 4}), lag()); }

  std::string block() { return loop() + dice_.pick({", 2", ", 3", ", 8"}); }
  std::string hoist() {
    return fmt::format("{}.{}, at={}", someArray(), dice_.between(1, 3), loop());
  }
  std::string phases() { return loop() + dice_.pick({", 2", ", 2", ", 3"}); }
  std::string halve() { return loop() + dice_.pick({", n - 1", ", m", ", n + m", ", 5"}); }
  std::string pin() { return statement_.name + dice_.pick({": 1", ": 2"}); }

  std::string split() {
    const std::string& iterator = dice_.pick(statement_.iterators);
    const std::string other =
        dice_.percent(50) ? dice_.pick(statement_.iterators) : dice_.pick({"n", "m", "2", "5"});
    return fmt::format("{}: {}{} - {}", statement_.name, dice_.pick({"", "", "2"}), iterator,
                       other);
  }

  /// The first terms in their order, which keeps the bits unless the target is a later one.
  std::string unsum() {
    const ir::Sum sum = ir::longestSum(statement_.code);
    const auto isTarget = [&](const ir::Sum::Term& term) {
      return ir::same(ir::simplify(term.value), ir::simplify(statement_.code[0].target));
    };
    if (sum.terms.empty() || std::any_of(sum.terms.begin() + 1, sum.terms.end(), isTarget))
      return "";
    std::vector<int> terms = {isTarget(sum.terms[0]) ? 2 : 1};
    while (dice_.percent(50)) terms.push_back(terms.back() + 1);
    return fmt::format("{}: {}", statement_.name, fmt::join(terms, ", "));
  }

  std::string distribute() {
    Words groups;
    for (const int inside :
         model::statementsOf(*model::loopsAround(plan_.schedule, index_)[depth_])) {
      if (inside == index_ || dice_.percent(60)) groups.push_back(nameOf(inside));
    }
    if (dice_.percent(20)) groups = dice_.shuffled(groups);
    return fmt::format("{}, at={}", listed(groups), loops_[depth_]);
  }

  std::string fuse() {
    const int other = dice_.pick(model::statementsOf(plan_.schedule));
    const Words loops = loopsOf(other);
    if (depth_ >= std::ssize(loops)) return "";
    return fmt::format("{}, {}.{}", loop(), nameOf(other), loops[depth_]);
  }

  std::string permute() {
    const Words before(loops_.begin() + depth_, loops_.end());
    const Words after = dice_.shuffled(before);
    return after == before ? "" : fmt::format("{}: {}", statement_.name, listed(after));
  }

  std::string shift() {
    return fmt::format("{}: {}={}", statement_.name, loops_[depth_],
                       dice_.pick({-3, -1, 1, 1, 2, 5}));
  }

  std::string recount() {
    return fmt::format("{}, {}{}", loop(), dice_.pick({"", "-"}),
                       loops_[std::min<size_t>(depth_ + 1, loops_.size() - 1)]);
  }
  std::string skew() {
    return fmt::format("{}, {}{}", loop(), dice_.pick({"", "", "2", "3", "-"}), dice_.pick(loops_));
  }

  std::string tile() {
    Words sizes;
    for (size_t k = depth_; k < loops_.size() && (sizes.empty() || dice_.percent(65)); ++k) {
      sizes.push_back(fmt::format("{}={}", loops_[k], dice_.pick({2, 3, 4, 5, 8, 16})));
    }
    return fmt::format("{}: {}", statement_.name, listed(sizes));
  }

  std::string vector() {
    if (dice_.percent(50)) depth_ = static_cast<int>(loops_.size()) - 1;
    const int width = dice_.pick({2, 4, 4, 8});
    return fmt::format("{}, {}{}{}", loop(), width * dice_.pick({1, 1, 2, 3}),
                       dice_.percent(50) ? fmt::format(", width={}", width) : "", lag());
  }

  /// One order for a whole nest, from which each statement may stray.
  std::string schedule() {
    const model::Schedule& nest = *model::loopsAround(plan_.schedule, index_).front();
    const bool swaps = dice_.percent(40);
    const int skew = dice_.pick({0, 0, 1, 2});
    Words clauses;
    for (const int inside : model::statementsOf(nest)) {
      const model::Statement& statement = plan_.scop->statements[inside];
      const auto original = model::loopsAround(plan_.scop->original, inside);
      Words rows;
      for (size_t k = 0; k < original.size(); ++k) {
        const bool downwards = poly::coefficient(original[k]->rows.at(inside).value, k) < 0;
        std::string row = fmt::format("{}{}{}", downwards ? "-" : "", dice_.percent(10) ? "2" : "",
                                      statement.iterators[k]);
        if (k > 0 && skew > 0) row += fmt::format(" + {}{}", skew, statement.iterators[0]);
        if (dice_.percent(25)) row += fmt::format(" + {}", dice_.between(1, 3));
        rows.push_back(row);
      }
      if (swaps && rows.size() > 1) std::swap(rows[rows.size() - 2], rows.back());
      if (dice_.percent(70)) {
        rows.insert(rows.begin() + dice_.pick<size_t>({0, 1, 1, rows.size()}),
                    fmt::format("[{}]", clauses.size()));
      }
      clauses.push_back(fmt::format("{}: {}", statement.name, listed(rows)));
    }
    return listed(clauses, " | ");
  }

  std::string pack() { return stage() + dice_.pick<std::string>({"", ", apart=0", ", apart=1"}); }
  std::string stage() {
    return fmt::format("{}, at={}", someArray(), dice_.percent(25) ? statement_.name : loop());
  }

  std::string kernel() {
    if (dice_.percent(8)) return statement_.name;
    if (dice_.percent(60)) depth_ = 0;
    return fmt::format("{}, blocks={}, threads={}", loop(), dice_.pick({0, 1, 1, 1, 2}),
                       dice_.pick({0, 1, 1, 2}));
  }

  std::string pragma() {
    return fmt::format("{}, unroll={}", statement_.name, dice_.between(1, 4));
  }
  std::string prefetch() { return fmt::format("{}, {}", statement_.name, dice_.pick({1, 4, 64})); }

 private:
  const std::string& nameOf(int index) const { return plan_.scop->statements[index].name; }
  std::string loop() const { return fmt::format("{}.{}", statement_.name, loops_[depth_]); }
  std::string lag() {
    return dice_.percent(30) ? fmt::format(", lag={}", dice_.pick({-1, 1, 2, 3})) : "";
  }
  std::string someArray() {
    const auto& accesses = statement_.accesses;
    return accesses.empty() ? "none" : plan_.scop->array(dice_.pick(accesses).array()).sourceName();
  }

  Words loopsOf(int index) const {
    Words names;
    for (const model::Schedule* loop : model::loopsAround(plan_.schedule, index)) {
      if (!loop->isInRegisterTile()) names.push_back(loop->rows.at(index).name);
    }
    return names;
  }

  const model::Plan& plan_;
  Dice& dice_;
  int index_;
  const model::Statement& statement_;
  Words loops_;
  int depth_;
};

const std::map<std::string, std::string (StepWriter::*)()> kWriters = {
    {"expand", &StepWriter::expand},
    {"store", &StepWriter::store},
    {"split", &StepWriter::split},
    {"halve", &StepWriter::halve},
    {"prune", &StepWriter::reverse},
    {"shrink", &StepWriter::store},
    {"peel", &StepWriter::name},
    {"collapse", &StepWriter::reverse},
    {"compact", &StepWriter::reverse},
    {"trim", &StepWriter::name},
    {"join", &StepWriter::reverse},
    {"pin", &StepWriter::pin},
    {"block", &StepWriter::block},
    {"unblock", &StepWriter::reverse},
    {"recount", &StepWriter::recount},
    {"phases", &StepWriter::phases},
    {"hoist", &StepWriter::hoist},
    {"narrow", &StepWriter::name},
    {"stream", &StepWriter::name},
    {"align", &StepWriter::name},
    {"overlap", &StepWriter::name},
    {"unsum", &StepWriter::unsum},
    {"reassociate", &StepWriter::name},
    {"reciprocal", &StepWriter::name},
    {"distribute", &StepWriter::distribute},
    {"fuse", &StepWriter::fuse},
    {"permute", &StepWriter::permute},
    {"shift", &StepWriter::shift},
    {"skew", &StepWriter::skew},
    {"reverse", &StepWriter::reverse},
    {"stretch", &StepWriter::stretch},
    {"schedule", &StepWriter::schedule},
    {"tile", &StepWriter::tile},
    {"jam", &StepWriter::jam},
    {"unroll", &StepWriter::unroll},
    {"vector", &StepWriter::vector},
    {"parallel", &StepWriter::parallel},
    {"pack", &StepWriter::pack},
    {"stage", &StepWriter::stage},
    {"threshold", &StepWriter::prefetch},
    {"pragma", &StepWriter::pragma},
    {"prefetch", &StepWriter::prefetch}};

const std::map<std::string, std::string (StepWriter::*)()> kWritersForGpu = {
    {"kernel", &StepWriter::kernel}, {"sync", &StepWriter::reverse}, {"share", &StepWriter::stage}};

class RecipeWriter {
 public:
  RecipeWriter(model::Plan plan, Dice& dice) : plan_(std::move(plan)), dice_(dice) {}

  std::string write(bool isForGpu) {
    // A relaxed nest keeps its bits under reciprocals, but not under another order of its sums.
    const char* relaxation = plan_.scop->relaxed ? "reciprocal" : "reassociate";
    maybeAdd("join", 30);
    maybeAdd("unblock", 60, 8);
    for (const std::string kind : dice_.shuffled<const char*>(
             {"pin", "expand", "store", "split", "peel", "collapse", "compact", "trim", "unsum",
              "block", "hoist", "narrow", "halve", "prune", "unblock", "phases", "recount",
              relaxation})) {
      const bool mostlyFits = kind == "split" || kind == "block" || kind == "halve" ||
                              kind == "phases" || kind == "recount";
      maybeAdd(kind, mostlyFits ? 8 : kind == "hoist" ? 20 : 60, kind == "store" ? 30 : 6);
    }
    for (int count = dice_.pick({0, 1, 1, 2, 2, 3}); count > 0; --count) {
      maybeAdd(dice_.pick({"distribute", "distribute", "fuse", "fuse", "permute", "permute",
                           "shift", "skew", "reverse", "stretch", "schedule", "tile", "tile"}),
               100);
    }
    maybeAdd("fuse", 15, 12);
    maybeAdd("shrink", 80, 8);
    isForGpu ? addStepsForGpu() : addStepsForProcessor();
    return listed(steps_, "; ");
  }

 private:
  void addStepsForProcessor() {
    maybeAdd("parallel", 10);
    maybeAdd("unroll", 50);
    for (const char* kind : dice_.shuffled<const char*>({"jam", "vector"})) maybeAdd(kind, 28);
    maybeAdd("pack", 15);
    maybeAdd("stage", 10);
    maybeAdd("stream", 25);
    maybeAdd("align", 60, 6);
    maybeAdd("overlap", 70, 6);
    maybeAdd("prefetch", 6);
    maybeAdd("pragma", 5);
    maybeAdd("threshold", 5);
  }

  void addStepsForGpu() {
    maybeAdd("tile", 85);
    maybeAdd("unroll", 20);
    maybeAdd("jam", 25);
    // A kernel may be illegal until it has its barriers.
    backtracks_ = backtracks_ && dice_.percent(50);
    for (const int chance : {100, 50, 30}) maybeAdd("kernel", chance, 12);
    maybeAdd("sync", 60, 8);
    for (const char* kind : {"share", "share", "stage"}) maybeAdd(kind, 50, 8);
  }

  void maybeAdd(const std::string& kind, int chance, int attempts = 4) {
    if (!dice_.percent(chance)) return;
    while (attempts-- > 0 && !add(kind)) {
    }
  }

  bool add(const std::string& kind) {
    StepWriter writer(plan_, dice_);
    const auto write = (kWriters.contains(kind) ? kWriters : kWritersForGpu).at(kind);
    const std::string arguments = writer.hasLoop() ? (writer.*write)() : "";
    if (arguments.empty()) return false;
    const std::string step = fmt::format("{}({})", kind, arguments);
    model::Plan next = plan_;
    try {
      transform::applyStep(next, transform::parseRecipe(step).front());
    } catch (const InputError&) {
      return false;
    }
    if (backtracks_ && model::findViolation(*next.scop, next.schedule)) return false;
    plan_ = std::move(next);
    steps_.push_back(step);
    return true;
  }

  model::Plan plan_;
  Dice& dice_;
  /// Long recipes are seldom legal by chance, so some take back each step that the check refuses.
  bool backtracks_ = dice_.percent(50);
  Words steps_;
};

}  // namespace

std::string blindRecipe(const model::Program& program, Dice& dice, bool isForGpu) {
  const auto& scop = dice.pick(program.scops());
  return scop ? RecipeWriter(model::originalPlan(scop), dice).write(isForGpu) : "";
}

std::vector<std::string> stepKinds() {
  Words kinds;
  for (const auto& [kind, writer] : kWriters) kinds.push_back(kind);
  return kinds;
}

}  // namespace tunectl::random
