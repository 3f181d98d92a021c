#include "tests/random/campaign.h"

#include <fmt/format.h>

#include <set>

#include "base/files.h"
#include "compiler/codegen/compiler.h"
#include "compiler/frontend/unit.h"
#include "compiler/model/dependences.h"
#include "compiler/model/program.h"
#include "compiler/splice/tuned_file.h"
#include "compiler/transform/recipe.h"
#include "proto/kernel.pb.h"
#include "search/search.h"
#include "tests/random/blind_recipe.h"
#include "tests/random/comparison.h"
#include "tests/random/cpp_form.h"
#include "tests/random/fortran_form.h"
#include "tests/random/pipeline.h"

namespace tunectl::random {
namespace {

search::Target randomMachine(Dice& dice) {
  const int64_t size = dice.pick({40, 200, 1000});
  const int64_t side = size + Nest::kHalo;
  return {.sizes = {{"n", size}, {"m", size}, {"steps", 20}, {"side", side}, {"wide", 2 * side}},
          .machine = {.cacheBytes = {dice.pick({2 << 10, 32 << 10}), 256 << 10},
                      .vectorBytes = dice.pick({16, 32, 64}),
                      .vectorRegisters = dice.pick({16, 32}),
                      .cores = 2},
          .threads = dice.pick({1, 1, 1, 2})};
}

/// One that this processor has, or none.
std::string randomInstructionSet(Dice& dice) {
  std::vector<std::string> sets = {""};
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) sets.emplace_back("avx2");
  if (__builtin_cpu_supports("avx512vl")) sets.insert(sets.end(), 2, "avx512");
#endif
  return dice.pick(sets);
}

/// The model computes each dependence once and keeps it, so what is erased here stays unknown.
void dropOneDependence(const model::Scop& scop, Dice& dice) {
  std::vector<model::Dependences::Between*> dependent;
  for (const int source : model::statementsOf(scop.original)) {
    for (const int sink : model::statementsOf(scop.original)) {
      model::Dependences::Between& between = scop.dependences->between(scop, source, sink);
      if (between.all) dependent.push_back(&between);
    }
  }
  if (dependent.empty()) return;
  auto& [each, all, folds] = *dice.pick(dependent);
  each.erase(each.begin() + dice.between(0, static_cast<int>(each.size()) - 1));
  all.reset();
  for (const model::Dependence& kept : each) all = all ? all->unite(kept.pairs) : kept.pairs;
}

class NestTrial {
 public:
  NestTrial(uint64_t seed, const Settings& settings)
      : seed_(seed),
        settings_(settings),
        nest_(nestFor(seed, settings)),
        dice_(~seed),
        build_(settings.build) {
    while (settings.build.empty() && (build_.empty() || (settings.inFortran && !isGcc(build_))))
      build_ = randomBuild(dice_, nest_.isRelaxed);
    if (settings.build.empty() && settings.inFortran) build_.front() = "gfortran";
  }

  Tally run() {
    tally_.nests = 1;
    try {
      if (settings_.inFortran) fortran_.emplace(nest_);
      const Compiler compiler(kernel());
      for (const auto& scop : compiler.program().scops()) {
        if (scop && settings_.dropsDependence) dropOneDependence(*scop, dice_);
      }
      if (settings_.dropsDependence) honest_.emplace(kernel());
      addBlindRecipes(compiler);
      addSampledRecipes(compiler);
    } catch (const InputError& refusal) {
      if (tried_.empty()) {
        tally_.refusedNests = 1;
      } else {
        tally_.findings.push_back({seed_, "", refusal.what()});
      }
    } catch (const std::exception& error) {
      tally_.findings.push_back({seed_, "", error.what()});
    }
    const std::vector<Verdict> verdicts = compareAsCompiled(nest_, variants_, build_, dice_);
    for (size_t k = 0; k < verdicts.size(); ++k) count(recipes_[k], verdicts[k]);
    return tally_;
  }

 private:
  host::BoundKernel kernel() const {
    host::BoundKernel bound = fortran_ ? fortran_->kernel() : kernelOf(nest_);
    bound.kernel.relaxed = nest_.isRelaxed;
    return bound;
  }

  void addBlindRecipes(const Compiler& compiler) {
    const int wanted = settings_.blindRecipes;
    for (int attempt = 0; attempt < 4 * wanted && std::ssize(recipes_) < wanted; ++attempt) {
      add(compiler, blindRecipe(compiler.program(), dice_, settings_.onGpu), /*mustBeLegal=*/false);
    }
  }

  void addSampledRecipes(const Compiler& compiler) {
    if (settings_.sampledRecipes == 0 || nest_.isRelaxed) return;
    search::Target target = randomMachine(dice_);
    if (settings_.onGpu) target.gpu = {.multiprocessors = dice_.pick({1, 100})};
    for (const search::Candidate& candidate :
         search::sample(compiler.program(), target, settings_.sampledRecipes, seed_)) {
      add(compiler, candidate.recipe, /*mustBeLegal=*/true);
    }
  }

  void add(const Compiler& compiler, std::string recipe, bool mustBeLegal) {
    const auto lacks = [&](const std::string& step) {
      return recipe.find(step + '(') == std::string::npos;
    };
    if (!tried_.insert(recipe).second || lacks(settings_.wantedStep) ||
        (settings_.onGpu && lacks("kernel")) || isLegalAnyway(recipe))
      return;
    try {
      if (!settings_.onGpu) recipe = withTarget(recipe, randomInstructionSet(dice_));
      // The original loops are the same in all, and take as long to compile as the rewritten ones.
      constexpr size_t kVariantsToOneWhole = 6;
      const host::TunedCode code = compiler.lower(recipe);
      variants_.push_back(fortran_ ? fortran_->variantWith(compiler.binding(), code)
                                   : Variant{splice::spliced(nest_.text, compiler.binding(), code),
                                             variants_.size() % kVariantsToOneWhole == 0});
      recipes_.push_back(recipe);
    } catch (const InputError& refusal) {
      ++tally_.illegalRecipes;
      if (mustBeLegal) tally_.findings.push_back({seed_, recipe, refusal.what()});
    } catch (const std::exception& error) {
      tally_.findings.push_back({seed_, recipe, error.what()});
    }
  }

  /// Such a recipe can show nothing of a dependence that is hidden.
  bool isLegalAnyway(const std::string& recipe) const try {
    return honest_ && !honest_->replay(recipe).empty();
  } catch (const InputError&) {
    return false;
  }

  void count(const std::string& recipe, const Verdict& verdict) {
    using Kind = Verdict::Kind;
    if (verdict.kind == Kind::Unproven) {
      ++tally_.unprovenCases;
    } else if (verdict.kind == Kind::Same) {
      ++tally_.cases;
      std::set<std::string> kinds;
      for (const transform::Step& step : transform::parseRecipe(recipe))
        kinds.emplace(transform::kindOf(step).name);
      for (const std::string& kind : kinds) ++tally_.casesByStep[kind];
      for (const std::string& word : build_) ++tally_.casesByFlag[word];
    } else {
      tally_.findings.push_back(
          {seed_, recipe, fmt::format("under {}: {}", fmt::join(build_, " "), verdict.detail),
           verdict.kind == Kind::Differs, verdict.program});
    }
  }

  uint64_t seed_;
  const Settings& settings_;
  Nest nest_;
  Dice dice_;
  Build build_;
  std::optional<FortranNest> fortran_;
  std::optional<Compiler> honest_;  ///< Where the other has lost a dependence.
  std::set<std::string> tried_;
  std::vector<std::string> recipes_;
  std::vector<Variant> variants_;  ///< One for each of `recipes_`.
  Tally tally_;
};

}  // namespace

Nest nestFor(uint64_t seed, const Settings& settings) {
  if (seed % 8 == 3 && !settings.inFortran && !settings.inCpp) return randomPipeline(seed);
  Dice dice(seed << 32);
  Nest nest = randomNest(seed, /*hasUnsigned=*/!settings.inFortran);
  // Relaxed kernels fuse at will, so their bits are not known.
  nest.isRelaxed = nest.isRelaxed && !settings.onGpu;
  if (settings.inFortran) return inFortran(nest, dice);
  return settings.inCpp ? inCpp(nest, dice) : nest;
}

host::BoundKernel kernelOf(const Nest& nest) {
  v1::Source source;
  source.mutable_main()->set_path("nest.c");
  source.mutable_main()->set_text(nest.text);
  if (nest.isCpp()) {
    source.add_flags("-std=c++17");
    v1::SourceFile& classes = *source.add_headers();
    classes.set_path("classes.h");
    classes.set_text(readFile(TUNECTL_DRIVER_FOLDER "/classes.h"));
  }
  host::BoundKernel bound = frontend::Unit(source).kernel("kernel");
  bound.kernel.relaxed = nest.isRelaxed;
  return bound;
}

void Tally::add(const Tally& other) {
  nests += other.nests;
  refusedNests += other.refusedNests;
  illegalRecipes += other.illegalRecipes;
  unprovenCases += other.unprovenCases;
  cases += other.cases;
  for (const auto& [kind, count] : other.casesByStep) casesByStep[kind] += count;
  for (const auto& [flag, count] : other.casesByFlag) casesByFlag[flag] += count;
  findings.insert(findings.end(), other.findings.begin(), other.findings.end());
}

Tally tryNest(uint64_t seed, const Settings& settings) { return NestTrial(seed, settings).run(); }

std::string describe(const Finding& finding) {
  return fmt::format("seed {}, recipe '{}': {}", finding.seed, finding.recipe, finding.fault);
}

}  // namespace tunectl::random
