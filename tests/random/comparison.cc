#include "tests/random/comparison.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "base/process.h"
#include "compiler/splice/tokens.h"
#include "tests/support/scratch.h"

namespace tunectl::random {
namespace {

constexpr int kLimitSeconds = 20;

/// What the nests draw by themselves. It is silenced in their own function only, so that any
/// warning is a new one.
constexpr std::string_view kExcuses = R"(
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wabsolute-value"
#pragma GCC diagnostic ignored "-Wparentheses"
#pragma GCC diagnostic ignored "-Wsign-compare"
#pragma GCC diagnostic ignored "-Wtautological-compare"
#pragma GCC diagnostic ignored "-Wunused-but-set-variable"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wunused-variable"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wbool-compare"
#pragma GCC diagnostic ignored "-Wtype-limits"
#endif
)";

/// Gives a file's function and helpers names of their own, so that many share one compilation.
std::string withSuffix(const std::string& file, const std::string& suffix) {
  std::string text;
  size_t from = 0;
  for (const splice::Token& token : splice::tokensOf(file)) {
    if (token.spelling != "kernel" && !token.spelling.starts_with("tunectl_")) continue;
    text += file.substr(from, token.end - from) + suffix;
    from = token.end;
  }
  text += file.substr(from);
  return text.insert(text.rfind("void kernel"), kExcuses) + "#pragma GCC diagnostic pop\n";
}

std::string callable(const Nest& nest, const std::string& file, const std::string& suffix) {
  std::string tables;
  std::string arguments = "c->n, c->m, c->steps, c->side, c->wide";
  for (size_t a = 0; a < nest.arrays.size(); ++a) {
    const bool hasRows = nest.arrays[a].layout == Nest::Layout::RowPointers;
    arguments += hasRows ? fmt::format(", rows{}", a) : fmt::format(", p[{}]", a);
    if (!hasRows) continue;
    // The rows lie backwards, so that nothing can take them for one block.
    tables += fmt::format(
        "{0} *rows{1}[c->wide];\n"
        "for (int r = 0; r < c->wide; r++) rows{1}[r] = ({0} *)p[{1}] + (c->wide - 1 - r) * "
        "c->wide;\n",
        nest.arrays[a].type, a);
  }
  return fmt::format(
      "{0}static void call{1}(const struct Call *c, void **p) {{\n{2}kernel{1}({3});\n}}\n",
      withSuffix(file, suffix), suffix, tables, arguments);
}

std::string arrayTable(const Nest& nest) {
  std::string rows;
  for (const Nest::Array& array : nest.arrays) {
    rows += fmt::format("{{sizeof({}), {:d}, {}}}, ", array.type, array.isFloating(), array.rank);
  }
  return fmt::format("const struct Array arrays[] = {{{}}};\nconst int arrayCount = {};\n", rows,
                     nest.arrays.size());
}

/// Empty loops, sizes below a tile, sizes with whole tiles and a rest, and overlapping arguments.
std::string callTable(const Nest& nest, Dice& dice) {
  std::vector<std::string> rows;
  const auto add = [&](int low, int high, size_t alias = 0, size_t aliased = 0) {
    const int n = dice.between(low, high);
    const int m = dice.between(low, high);
    const int steps = dice.between(std::min(low, 2), std::min(high, 7));
    const int side = std::max({n, m, steps}) + Nest::kHalo;
    rows.push_back(
        fmt::format("{{{}, {}, {}, {}, {}, {}, {}}}", n, m, steps, side, 2 * side, alias, aliased));
  };
  add(0, 2);
  add(0, 6);
  add(3, 9);
  add(8, 20);
  add(28, Nest::kLargestSize);
  for (size_t attempt = 0; attempt < 4 && !nest.isRestrict; ++attempt) {
    const size_t a = dice.between(0, static_cast<int>(nest.arrays.size()) - 1);
    const size_t b = dice.between(0, static_cast<int>(nest.arrays.size()) - 1);
    const Nest::Array &one = nest.arrays[a], &other = nest.arrays[b];
    if (a != b && one.type == other.type && one.rank == other.rank) add(4, 12, a, b);
  }
  return fmt::format("const struct Call calls[] = {{{}}};\nconst int callCount = {};\n",
                     fmt::join(rows, ", "), rows.size());
}

class Comparison {
 public:
  Comparison(const Nest& nest, const std::vector<std::string>& compiler, Dice& dice)
      : nest_(nest), compiler_(compiler), tables_(arrayTable(nest) + callTable(nest, dice)) {}

  /// After a failure, halves the files until it is known whose it is.
  std::vector<Verdict> verdictsOn(std::span<const std::string> files) const {
    const ProgramResult result = compileAndRun(files);
    if (result.status.succeeded()) return parse(result);
    if (files.size() == 1) {
      return {{Verdict::Kind::Fails, result.status.describe() + '\n' + result.errors}};
    }
    std::vector<Verdict> verdicts = verdictsOn(files.first(files.size() / 2));
    std::ranges::move(verdictsOn(files.subspan(files.size() / 2)), std::back_inserter(verdicts));
    return verdicts;
  }

 private:
  std::string programOf(std::span<const std::string> files) const {
    std::string text = "#include \"driver.h\"\n" + callable(nest_, nest_.text, "_original");
    std::string variants;
    for (size_t k = 0; k < files.size(); ++k) {
      text += callable(nest_, files[k], fmt::format("_v{}", k));
      variants += fmt::format("call_v{}, ", k);
    }
    return fmt::format(
        "{}{}Kernel *const original = call_original;\nKernel *const variants[] = {{{}}};\n"
        "const int variantCount = {};\n",
        text, tables_, variants, files.size());
  }

  ProgramResult compileAndRun(std::span<const std::string> files) const {
    const std::string text = programOf(files);
    std::vector<std::string> command = compiler_;
    if (text.find("TUNECTL_OPENMP(parallel") != std::string::npos) command.emplace_back("-fopenmp");
    command.insert(command.end(), {"-Wall", "-Wextra", "-Wno-unknown-pragmas", "-Wno-self-assign",
                                   "-Werror", "-ffp-contract=off", "-fuse-ld=mold", "-I",
                                   TUNECTL_DRIVER_FOLDER, scratch_.write("nest.c", text),
                                   TUNECTL_DRIVER_LIBRARY, "-lm", "-o", scratch_.path("nest")});
    const ProgramResult built = runProgram({.arguments = command});
    if (!built.status.succeeded()) return built;
    return runProgram({.arguments = {scratch_.path("nest")},
                       .environment = {{"OMP_NUM_THREADS", "2"}, {"OMP_WAIT_POLICY", "passive"}},
                       .cpuSeconds = kLimitSeconds});
  }

  static std::vector<Verdict> parse(const ProgramResult& result) {
    std::vector<Verdict> verdicts;
    std::istringstream lines(result.output);
    for (std::string line; std::getline(lines, line);) {
      verdicts.push_back({line == "same"       ? Verdict::Kind::Same
                          : line == "unproven" ? Verdict::Kind::Unproven
                                               : Verdict::Kind::Differs,
                          line});
    }
    return verdicts;
  }

  const Nest& nest_;
  const std::vector<std::string>& compiler_;
  std::string tables_;
  Scratch scratch_;
};

}  // namespace

std::vector<Verdict> compareAsCompiled(const Nest& nest, const std::vector<std::string>& tunedFiles,
                                       const std::vector<std::string>& compiler, Dice& dice) {
  if (tunedFiles.empty()) return {};
  std::vector<Verdict> verdicts = Comparison(nest, compiler, dice).verdictsOn(tunedFiles);
  if (verdicts.size() != tunedFiles.size()) throw InternalError("the driver skipped a variant");
  return verdicts;
}

}  // namespace tunectl::random
