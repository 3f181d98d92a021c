#include "tests/random/comparison.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "base/process.h"
#include "tests/support/scratch.h"

namespace tunectl::random {
namespace {

class Comparison {
 public:
  Comparison(const Nest& nest, const Build& build, Dice& dice)
      : nest_(nest), build_(build), calls_(randomCalls(nest, dice)) {}

  /// Where they do not compile, halves the variants until it is known whose fault that is.
  std::vector<Verdict> verdictsOn(std::span<const Variant> variants) const {
    const ProgramResult built = compile(variants);
    if (built.status.succeeded()) return run(variants);
    if (variants.size() == 1) return {{Verdict::Kind::Fails, built.errors, programFor(variants)}};
    std::vector<Verdict> verdicts = verdictsOn(variants.first(variants.size() / 2));
    std::ranges::move(verdictsOn(variants.subspan(variants.size() / 2)),
                      std::back_inserter(verdicts));
    return verdicts;
  }

 private:
  Build commandFor(const std::string& text, const std::string& source,
                   const std::string& program) const {
    Build command = build_;
    if (text.find("TUNECTL_OPENMP(parallel") != std::string::npos) command.emplace_back("-fopenmp");
    command.insert(command.end(), {"-Wall", "-Wextra", "-Wno-unknown-pragmas", "-Wno-self-assign",
                                   "-Werror", "-fuse-ld=mold", "-pipe", "-I", TUNECTL_DRIVER_FOLDER,
                                   nest_.isCpp() ? "-xc++" : "-xc", source, "-xnone",
                                   TUNECTL_DRIVER_LIBRARY, "-lm", "-o", program});
    if (nest_.isCpp()) command.insert(command.end(), {"-std=c++17", "-lstdc++"});
    // A nest may take `fabs` of an iterator.
    if (!isGcc(build_)) command.emplace_back("-Wno-absolute-value");
    if (nest_.fortranText.empty()) return command;
    // The nests draw warnings of their own, which Fortran cannot silence in one place.
    std::erase(command, "-Werror");
    command.insert(command.end(), {"-w", "-ffree-line-length-none", "-J" + scratch_.path(""),
                                   scratch_.path("nest.f90")});
    return command;
  }

  std::string programFor(std::span<const Variant> variants) const {
    const std::string text =
        programOf(nest_, variants, calls_, isGcc(build_) && nest_.fortranText.empty());
    return fmt::format(
        "// {}\n{}{}", fmt::join(commandFor(text, "FILE", "nest"), " "), text,
        nest_.fortranText.empty() ? "" : "#if 0\n" + fortranOf(nest_, variants) + "#endif\n");
  }

  ProgramResult compile(std::span<const Variant> variants) const {
    const std::string text = programFor(variants);
    if (!nest_.fortranText.empty()) scratch_.write("nest.f90", fortranOf(nest_, variants));
    return runProgram(
        {.arguments = commandFor(text, scratch_.write("nest.c", text), scratch_.path("nest"))});
  }

  std::vector<Verdict> run(std::span<const Variant> variants) const {
    using enum Verdict::Kind;
    const ProgramResult result = runProgram({.arguments = {scratch_.path("nest")},
                                             .environment = {{"OMP_NUM_THREADS", "2"},
                                                             {"OMP_WAIT_POLICY", "passive"},
                                                             {"ASAN_OPTIONS", "detect_leaks=0"}}});
    std::vector<Verdict> verdicts;
    std::istringstream lines(result.output);
    for (size_t k = 0; k < variants.size(); ++k) {
      std::string line;
      if (!std::getline(lines, line)) line = "fails: the driver " + result.status.describe();
      if (line == "same" || line == "unproven") {
        verdicts.push_back({line == "same" ? Same : Unproven});
      } else if (line.starts_with("fails")) {
        verdicts.push_back({Fails, line + (result.errors.empty() ? "" : '\n' + result.errors),
                            programFor(variants.subspan(k, 1))});
      } else {
        verdicts.push_back({Differs, line, programFor(variants.subspan(k, 1))});
      }
    }
    return verdicts;
  }

  const Nest& nest_;
  const Build& build_;
  std::string calls_;
  Scratch scratch_;
};

}  // namespace

std::vector<Verdict> compareAsCompiled(const Nest& nest, const std::vector<Variant>& variants,
                                       const Build& build, Dice& dice) {
  if (variants.empty()) return {};
  return Comparison(nest, build, dice).verdictsOn(variants);
}

}  // namespace tunectl::random
