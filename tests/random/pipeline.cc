#include "tests/random/pipeline.h"

#include <fmt/format.h>

#include "tests/random/values.h"

namespace tunectl::random {
namespace {

enum class Edges : uint8_t { Narrowing, Wrapped, WrappedByTests, Clamped, Halo };

class PipelineWriter {
 public:
  explicit PipelineWriter(uint64_t seed) : dice_(seed) {}

  Nest write() {
    const std::vector<Nest::Array> given = {{"a0", type_, 2, someLayout()},
                                            {"a1", type_, 2, someLayout()}};
    std::vector<Nest::Array> chain = {given[0]};
    std::string before = fmt::format("  {} sum = 1;\n", type_);
    std::string after = "  results[0] = sum;\n";
    for (int count = dice_.pick({1, 1, 2, 3}); count > 0; --count) {
      const std::string& name =
          chain.emplace_back(Nest::Array{fmt::format("w{}", count), type_, 2, Nest::Layout::Flat})
              .name;
      before += fmt::format(
          "  {0} *{1} = __builtin_calloc((unsigned)(wide * wide), sizeof({0}));\n", type_, name);
      if (dice_.percent(8)) after += fmt::format("  results[1] = {}[3 * wide + 3];\n", name);
      after += fmt::format("  __builtin_free({});\n", name);
    }
    const bool repeats = dice_.percent(60);
    chain.push_back(given[repeats && dice_.percent(80) ? 0 : 1]);

    const bool sums = repeats && dice_.percent(50);
    std::string body = sums ? "  sum = 0;\n" : "";
    for (int stage = 1; stage < std::ssize(chain); ++stage)
      body += sweep(chain, stage, sums && stage == 1);
    if (repeats) body = "  for (int t = 0; t < steps; t++) {\n" + body + "  }\n";
    Nest nest = nestOf(given, before + body + after, dice_.percent(25));
    nest.isTraceable = false;
    return nest;
  }

 private:
  Nest::Layout someLayout() { return dice_.pick({Nest::Layout::Declared, Nest::Layout::Flat}); }

  std::string beside(const std::string& iterator, const std::string& size) {
    const int by = dice_.between(-1, 1);
    const std::string plain = fmt::format("{} + {}", iterator, by);
    if (by == 0 || edges_ == Edges::Narrowing || edges_ == Edges::Halo) return plain;
    if (edges_ == Edges::Wrapped) return fmt::format("({} + {}) % {}", plain, size, size);
    const std::string last = size + " - 1";
    const bool wraps = edges_ == Edges::WrappedByTests;
    return fmt::format("({} == {} ? {} : {})", iterator, by < 0 ? "0" : last,
                       (by < 0) == wraps ? last : "0", plain);
  }

  /// Now and then it reads a row that no sweep has filled.
  std::string sweep(const std::vector<Nest::Array>& chain, int stage, bool sums) {
    const bool narrows = edges_ == Edges::Narrowing;
    const int first = narrows ? stage - (stage > 1 && dice_.percent(8)) : edges_ == Edges::Halo;
    const int beyond = narrows ? 6 - stage : first;
    const Nest::Array& source = chain[stage - 1];
    std::vector<Operand> points;
    for (int count = dice_.between(1, 3); count > 0; --count) {
      const std::string row = beside("i", "n");
      points.push_back(elementAt(source, {row, beside("j", "m")}));
    }
    if (dice_.percent(30))
      points.push_back(elementAt(chain[dice_.between(0, stage - 1)], {"i", "j"}));
    const Operand target = elementAt(chain[stage], {"i", "j"});
    std::string code = randomAssignment(dice_, target, points, false, false);
    if (sums) code += ' ' + randomAssignment(dice_, {"sum", type_}, {target}, true, false);
    return (edges_ == Edges::Halo ? halo(source) : "") +
           fmt::format(
               "  for (int i = {0}; i < n + {1}; i++)\n"
               "    for (int j = {0}; j < m + {1}; j++) {{ {2} }}\n",
               first, beyond, code);
  }

  static std::string halo(const Nest::Array& grid) {
    const auto copy = [&](const Iterators& to, const Iterators& from) {
      return fmt::format("{} = {}; ", elementAt(grid, to).text, elementAt(grid, from).text);
    };
    return fmt::format(
        "  for (int i = 1; i <= n; i++) {{ {}{}}}\n"
        "  for (int j = 0; j <= m + 1; j++) {{ {}{}}}\n",
        copy({"i", "0"}, {"i", "m"}), copy({"i", "m + 1"}, {"i", "1"}),
        copy({"0", "j"}, {"n", "j"}), copy({"n + 1", "j"}, {"1", "j"}));
  }

  Dice dice_;
  std::string type_ = dice_.pick({"double", "double", "float", "unsigned", "short"});
  Edges edges_ = dice_.pick({Edges::Narrowing, Edges::Narrowing, Edges::Narrowing, Edges::Wrapped,
                             Edges::WrappedByTests, Edges::Clamped, Edges::Halo});
};

}  // namespace

Nest randomPipeline(uint64_t seed) { return PipelineWriter(seed).write(); }

}  // namespace tunectl::random
