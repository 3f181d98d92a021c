#include "jit/user_build.h"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "base/hash.h"
#include "jit/verify/verifier.h"

namespace tunectl::jit {
namespace {

const char* explanationOf(Liberty liberty) {
  switch (liberty) {
    case Liberty::Fusing:
      return "this command fuses multiplications with additions in a way that could not be "
             "matched. Build with -ffp-contract=off, or tune with --fp relaxed";
    case Liberty::FastMath:
      return "this command rearranges arithmetic, as -ffast-math allows, in a way that could not "
             "be matched. Build with -fno-fast-math -ffp-contract=off, or tune with --fp relaxed";
    case Liberty::Vectoriser:
      return "this compiler's vectoriser rounds in its own way, even with contraction off. Build "
             "with -fno-tree-vectorize -ffp-contract=off, or tune with --fp relaxed";
  }
  throw InternalError("unknown liberty");
}

/// Each also denies those before it.
Command flagsDenying(Liberty liberty) {
  Command flags;
  // Clang's -fno-fast-math turns contraction on again.
  if (liberty >= Liberty::FastMath) flags.emplace_back("-fno-fast-math");
  flags.emplace_back("-ffp-contract=off");
  if (liberty >= Liberty::Vectoriser) {
    flags.insert(flags.end(), {"-fno-tree-vectorize", "-fno-tree-slp-vectorize"});
  }
  return flags;
}

}  // namespace

RoundingDifference::RoundingDifference(Liberty liberty, const std::string& difference)
    : RunFailure(v1::OUTCOME_INACCURATE, fmt::format("{}: {}", difference, explanationOf(liberty))),
      liberty_(liberty) {}

UserBuild::UserBuild(const Builder& builder, const Baseline& explored, Command compiler)
    : builder_(builder), explored_(explored), compiler_(std::move(compiler)) {}

std::vector<Compiled> UserBuild::librariesOf(const std::vector<std::string>& texts,
                                             const Workload& workload, Deadline deadline,
                                             const Command& flags) {
  Command command = compiler_;
  command.insert(command.end(), flags.begin(), flags.end());
  const auto keyOf = [&](const std::string& text) {
    return sha256(fmt::format("{}\n{}\n{}", fmt::join(flags, " "), glueOf(workload), text));
  };
  std::vector<Compiled> all(texts.size(),
                            RunFailure(v1::OUTCOME_CUT_OFF, "was not built within the budget"));
  for (size_t next = 0; next < texts.size();) {
    std::vector<size_t> places;
    std::vector<LibraryJob> jobs;
    for (; next < texts.size() && jobs.size() < std::thread::hardware_concurrency(); ++next) {
      if (const Compiled* known = libraries_.find(keyOf(texts[next]))) {
        all[next] = *known;
      } else if (next == 0 || Clock::now() < deadline) {
        places.push_back(next);
        jobs.push_back(
            {builder_.sourceForUserWith(texts[next]), next == 0 ? kNoDeadline : deadline});
      }
    }
    const std::vector<Compiled> built = buildLibraries(command, jobs, workload);
    for (size_t i = 0; i < built.size(); ++i) {
      const auto* failure = std::get_if<RunFailure>(&built[i]);
      if (failure != nullptr && failure->outcome() == v1::OUTCOME_CUT_OFF) continue;
      all[places[i]] = libraries_.add(keyOf(texts[places[i]]), built[i]);
    }
  }
  return all;
}

Object UserBuild::libraryOf(const std::string& text, const Workload& workload,
                            const Command& flags) {
  return objectOf(librariesOf({text}, workload, kNoDeadline, flags).front());
}

bool UserBuild::targetFuses() {
  const std::string probe =
      "#if defined(__FMA__) || defined(__FMA4__) || defined(__AVX512F__) || "
      "defined(__ARM_FEATURE_FMA)\n#error\n#endif\n";
  return std::holds_alternative<RunFailure>(
      librariesOf({builder_.originalText() + '\n' + probe}, explored_.workload, kNoDeadline)[0]);
}

bool UserBuild::rearranges() const {
  return std::ranges::any_of(builder_.spec().source().predefined(), [](const std::string& macro) {
    return macro.starts_with("__FAST_MATH__ ") || macro.starts_with("__ASSOCIATIVE_MATH__ ") ||
           macro.starts_with("__RECIPROCAL_MATH__ ");
  });
}

std::string UserBuild::whyUnmatched(const Workload& workload, const Object& surveyCode) {
  if (rearranges()) return explanationOf(Liberty::FastMath);
  for (const Liberty liberty : {Liberty::Fusing, Liberty::FastMath, Liberty::Vectoriser}) {
    const Expectation expected(workload, original(explored_.workload, flagsDenying(liberty)));
    if (!expected.check(surveyCode).difference) return explanationOf(liberty);
  }
  return "";
}

std::optional<Liberty> UserBuild::libertyBehind(const std::string& text, const Workload& workload) {
  if (rearranges()) return Liberty::FastMath;
  // Awkward sizes exceed none of the explored ones, and full sizes fall short of none.
  const bool isSmall = workload.sizes() < explored_.workload.sizes();
  for (const Liberty liberty : {Liberty::Fusing, Liberty::FastMath, Liberty::Vectoriser}) {
    const std::vector<Compiled> pair =
        librariesOf({builder_.originalText(), text}, isSmall ? explored_.workload : workload,
                    kNoDeadline, flagsDenying(liberty));
    const auto agreesOn = [&](const Workload& inputs) {
      const Expectation expected(inputs, objectOf(pair[0]));
      return std::ranges::none_of(formsOf(objectOf(pair[1])), [&](const Object& form) {
        return expected.check(form).difference.has_value();
      });
    };
    if (agreesOn(workload) && (!isSmall || agreesOn(explored_.workload))) return liberty;
  }
  return std::nullopt;
}

/// The form is refused whatever the cause, which takes further builds to find. So that is sought
/// only until one is known.
void UserBuild::reject(const std::string& text, const Workload& workload,
                       const RunFailure& difference) {
  if (!unmatched_ && workload.subject().tolerance == 0) unmatched_ = libertyBehind(text, workload);
  if (unmatched_) throw RoundingDifference(*unmatched_, difference.what());
  throw RunFailure(difference);
}

AwkwardChecks UserBuild::checkSmall(const std::string& text) {
  return checkAwkwardSizes(explored_, original(explored_.workload),
                           libraryOf(text, explored_.workload),
                           [&](const Workload& workload, const RunFailure& difference) {
                             reject(text, workload, difference);
                           });
}

Trial UserBuild::check(const std::string& text, const Track& track, bool repeats) {
  const Workload& workload = track.workload;
  const Object tuned = libraryOf(text, workload);
  Trial trial = runTrial(workload, tuned, track.reference,
                         {.threads = workload.subject().threads, .repeats = repeats});
  requireTunedPath(explored_.coverage);
  if (!trial.difference) return trial;
  // Threads may combine their results in any order.
  const Expectation expected(workload, original(workload));
  const Trial inOrder = expected.check(tuned);
  if (inOrder.difference || workload.subject().strictThreads() == workload.subject().threads) {
    expected.requireSoundOriginal();
    reject(text, workload, inOrder.difference.value_or(*trial.difference));
  }
  trial.error = inOrder.error;
  return trial;
}

}  // namespace tunectl::jit
