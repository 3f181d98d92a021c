#include "jit/verify/coverage.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "compiler/harness/survey.h"
#include "jit/runtime/hooks.h"

namespace tunectl::jit {
namespace {

constexpr double kSeldom = 0.01;
constexpr size_t kMostWarnings = 8;

using Names = std::set<std::string>;

/// For each assignment's line, the names that the conditions around it read.
class Guards {
 public:
  explicit Guards(const ir::Kernel& kernel) {
    for (const ir::Region& region : kernel.regions) visit(region.body, {});
  }

  const Names& at(int line) { return names_[line]; }

 private:
  static Names with(Names names, const ir::Expr& condition) {
    if (!condition) return names;
    ir::visit(condition, [&](const ir::Expr& node) { names.insert(node->name); });
    return names;
  }

  void visit(const std::vector<ir::Control>& controls, const Names& around) {
    for (const ir::Control& control : controls) {
      const Names inside =
          control.kind == ir::Control::Kind::Branch ? with(around, control.condition) : around;
      visit(control.body, inside);
      visit(control.otherwise, inside);
      visit(control.code, inside);
    }
  }

  void visit(const ir::Block& block, const Names& around) {
    for (const ir::Stmt& stmt : block) {
      if (stmt.kind == ir::Stmt::Kind::Assign) {
        names_[stmt.line].insert(around.begin(), around.end());
        continue;
      }
      visit(stmt.body, with(around, stmt.value));
      visit(stmt.otherwise, with(around, stmt.value));
    }
  }

  std::map<int, Names> names_;
};

std::string remedyFor(const Names& guards, const harness::Inputs& inputs) {
  for (const harness::Buffer& buffer : inputs.buffers) {
    for (const harness::Cell& cell : buffer.cells) {
      if (!cell.isNumber() || !guards.contains(cell.names.back())) continue;
      return fmt::format(
          "it depends on '{0}': give real values with --set {0}=VALUE or --init FUNCTION",
          cell.names.back());
    }
  }
  return "give real values with --size, --set NAME=VALUE or --init FUNCTION";
}

}  // namespace

Coverage Coverage::fromTrace(const std::vector<int>& lines, ir::Sizes sizes, bool finished) {
  Coverage coverage{std::move(sizes), finished};
  for (size_t i = 0; i < lines.size(); ++i)
    coverage.counts.emplace_back(lines[i], trace().counts[i]);
  for (int i = 0; i < std::ssize(trace().regions); ++i) {
    const Trace::Region& region = trace().regions[i];
    if (region.fellBack && !region.ran) coverage.fallbacks[i] = region.reason.data();
  }
  coverage.overflowed = trace().overflowed;
  return coverage;
}

int Coverage::neverRan() const {
  return static_cast<int>(std::ranges::count(counts, 0, &std::pair<int, int64_t>::second));
}

std::vector<std::string> coverageWarnings(const Coverage& coverage, const ir::Kernel& kernel,
                                          const harness::Inputs& inputs) {
  std::map<int, int64_t> fewest;
  for (const auto& [line, count] : coverage.counts) {
    fewest[line] = fewest.contains(line) ? std::min(fewest[line], count) : count;
  }
  const std::map<int, double> chances = harness::survey(kernel, coverage.sizes).chances;
  Guards guards(kernel);
  std::vector<std::string> warnings;
  size_t found = 0;
  for (const auto& [line, count] : fewest) {
    std::string problem;
    if (count == 0) {
      problem = coverage.finished ? "never ran on these inputs, so it is neither verified nor timed"
                                  : "had not run when counting stopped, so it may not be verified";
    } else if (coverage.finished && chances.contains(line) &&
               static_cast<double>(count) < kSeldom * chances.at(line)) {
      problem =
          fmt::format("seldom ran ({} of about {:.0f} times), so tuning favours the other branch",
                      count, chances.at(line));
    }
    if (problem.empty() || ++found > kMostWarnings) continue;
    warnings.push_back(fmt::format("{}:{}: this assignment {}; {}", kernel.location.file, line,
                                   problem, remedyFor(guards.at(line), inputs)));
  }
  if (found > kMostWarnings) {
    warnings.push_back(
        fmt::format("assignments on {} more lines never or seldom ran", found - kMostWarnings));
  }
  return warnings;
}

}  // namespace tunectl::jit
