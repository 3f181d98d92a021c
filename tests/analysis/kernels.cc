#include "tests/analysis/kernels.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <climits>
#include <functional>
#include <map>
#include <numeric>

#include "engine/study/analyze.h"
#include "tests/random/campaign.h"

namespace tunectl::analysis {
namespace {

constexpr std::string_view kIterators = "ijk";

class ExhaustivePlay {
 public:
  ExhaustivePlay(const std::vector<SmallKernel::Operation>& graph, int words) : words_(words) {
    for (const auto& [operands, result] : graph) {
      Step& step = steps_.emplace_back(Step{0, uint64_t{1} << result});
      for (const int operand : operands) step.operands |= uint64_t{1} << operand;
      results_ |= step.result;
    }
  }

  int run() { return from(results_, 0); }

 private:
  struct Step {
    uint64_t operands;
    uint64_t result;
  };

  /// The least that `next` gives, over the ways to evict values other than `kept` until all fit.
  int overEvictions(uint64_t held, uint64_t kept, const std::function<int(uint64_t)>& next) const {
    if (std::popcount(held) <= words_) return next(held);
    int least = INT_MAX;
    for (uint64_t rest = held & ~kept; rest != 0; rest &= rest - 1)
      least = std::min(least, overEvictions(held & ~(rest & -rest), kept, next));
    return least;
  }

  int from(uint64_t waiting, uint64_t held) {
    if (waiting == 0) return 0;
    if (const auto known = known_.find({waiting, held}); known != known_.end())
      return known->second;
    int least = INT_MAX;
    for (const Step& step : steps_) {
      if ((step.result & waiting) == 0 || (step.operands & waiting) != 0) continue;
      const uint64_t left = waiting & ~step.result;
      uint64_t live = 0;
      for (const Step& later : steps_) live |= (later.result & left) != 0 ? later.operands : 0;
      const int rest = overEvictions(held | step.operands, step.operands, [&](uint64_t before) {
        return overEvictions((before | step.result) & live, 0,
                             [&](uint64_t after) { return from(left, after); });
      });
      least = std::min(least, std::popcount(step.operands & ~held) + rest);
    }
    return known_[{waiting, held}] = least;
  }

  int words_;
  std::vector<Step> steps_;
  uint64_t results_ = 0;
  std::map<std::pair<uint64_t, uint64_t>, int> known_;
};

}  // namespace

v1::Analysis analysisOf(const std::string& source, const Question& question) {
  const Compiler compiler(random::kernelOf({source}));
  v1::AnalyzeRequest request;
  request.set_cache_words(question.words);
  request.set_recipe(question.recipe);
  request.set_simulate(question.simulates);
  request.set_patience_seconds(100);
  if (question.accelerator.memory_bytes() > 0)
    *request.mutable_accelerator() = question.accelerator;
  return engine::analyze(
      compiler, {.sizes = question.sizes, .machine = {.cacheBytes = {32 << 10, 1 << 20}}}, request);
}

SmallKernel::Statement SmallKernel::randomStatement(random::Dice& dice, int depth) {
  const auto randomElement = [&](char array) {
    Element element{array};
    const std::vector<int> loops =
        dice.shuffled(depth == 3 ? std::vector{0, 1, 2} : std::vector{0, 1});
    for (int i = 0; i < 2; ++i) {
      element.subscripts[i].constant = 1;
      if (dice.percent(depth == 3 ? 92 : 60)) element.subscripts[i].factors[loops[i]] = 1;
      if (dice.percent(8)) element.subscripts[i].factors[loops.back()] = 1;
    }
    return element;
  };
  Statement statement{depth, {randomElement(dice.pick({'a', 'b'}))}};
  const Element target = statement.elements[0];
  if (dice.percent(80)) statement.elements.push_back(target);
  const bool isStencil = dice.percent(25);
  for (int i = 0; i < 2; ++i) {
    Element read = isStencil ? target : randomElement(dice.pick({'a', 'b', 'c', 'c', 'd', 'd'}));
    if (isStencil || dice.percent(15)) read.subscripts[i].constant += dice.pick({-1, 1});
    statement.elements.push_back(read);
  }
  return statement;
}

SmallKernel::SmallKernel(random::Dice& dice) : limits_{'n', dice.pick({'n', 'm', 'i'})} {
  if (dice.percent(75)) limits_ += dice.pick({'n', 'm', 'm', 'j'});
  const int depth = static_cast<int>(limits_.size());
  if (dice.percent(40)) statements_.push_back(randomStatement(dice, dice.between(2, depth)));
  statements_.push_back(randomStatement(dice, depth));
}

std::string SmallKernel::textOf(const Element& element) {
  std::string text(1, element.array);
  for (const auto& [factors, constant] : element.subscripts) {
    text += '[';
    for (size_t loop = 0; loop < factors.size(); ++loop)
      text += factors[loop] == 0 ? "" : fmt::format("{} + ", kIterators[loop]);
    text += fmt::format("{}]", constant);
  }
  return text;
}

std::string SmallKernel::text() const {
  std::string body;
  for (int loop = 0; loop < std::ssize(limits_); ++loop) {
    const bool isTriangular = kIterators.find(limits_[loop]) != std::string::npos;
    body += fmt::format("for (int {0} = 0; {0} {1} {2}; {0}++) {{\n", kIterators[loop],
                        isTriangular ? "<=" : "<", limits_[loop]);
    for (const auto& [depth, elements] : statements_) {
      if (depth != loop + 1) continue;
      std::vector<std::string> texts;
      for (const Element& element : elements) texts.push_back(textOf(element));
      body +=
          fmt::format("  {} = {};\n", texts[0], fmt::join(texts.begin() + 1, texts.end(), " * "));
    }
  }
  return "double a[200][200], b[200][200], c[200][200], d[200][200];\nvoid kernel(int n, int m) "
         "{\n" +
         body + std::string(limits_.size() + 1, '}');
}

std::vector<SmallKernel::Operation> SmallKernel::graphAt(int n, int m) const {
  std::vector<Operation> graph;
  std::map<std::array<int, 3>, int> valueIn;
  int values = 0;
  std::array<int, 3> at{};
  const auto cellOf = [&](const Element& element) {
    std::array<int, 3> cell = {element.array};
    for (int i = 0; i < 2; ++i) {
      const auto& [factors, constant] = element.subscripts[i];
      cell[i + 1] = std::inner_product(factors.begin(), factors.end(), at.begin(), constant);
    }
    return cell;
  };
  const std::function<void(int)> run = [&](int loop) {
    for (const auto& [depth, elements] : statements_) {
      if (depth != loop) continue;
      Operation& operation = graph.emplace_back();
      for (size_t i = 1; i < elements.size(); ++i) {
        const auto [known, isNew] = valueIn.try_emplace(cellOf(elements[i]), values);
        values += isNew ? 1 : 0;
        operation.operands.push_back(known->second);
      }
      operation.result = valueIn[cellOf(elements[0])] = values++;
    }
    if (loop == std::ssize(limits_)) return;
    const int end = limits_[loop] == 'n' ? n : limits_[loop] == 'm' ? m : at[loop - 1] + 1;
    for (at[loop] = 0; at[loop] < end; ++at[loop]) run(loop + 1);
  };
  run(0);
  return graph;
}

int optimumOf(const std::vector<SmallKernel::Operation>& graph, int words) {
  return ExhaustivePlay(graph, words).run();
}

}  // namespace tunectl::analysis
