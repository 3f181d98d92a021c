#include "tests/random/build.h"

namespace tunectl::random {
namespace {

struct Target {
  std::string flag;
  bool mayFuse;
};

Target randomTarget(Dice& dice) {
  std::vector<Target> targets = {{"-march=native", true}, {"-march=native", true}};
#ifdef __x86_64__
  targets.insert(targets.end(), 2, {"", false});
  if (__builtin_cpu_supports("sse4.2")) targets.push_back({"-march=x86-64-v2", false});
  if (__builtin_cpu_supports("avx2")) targets.push_back({"-march=x86-64-v3", true});
#endif
  return dice.pick(targets);
}

}  // namespace

Build randomBuild(Dice& dice, bool isRelaxed) {
  Build build = {dice.percent(55) ? "gcc" : "clang-19"};
  // Sanitizers see what fences cannot, the variant's own buffers, at several times the cost.
  const bool isSanitized = isGcc(build) && dice.percent(6);
  if (isSanitized) {
    build.insert(build.end(), {"-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"});
  } else {
    build.emplace_back(dice.percent(3) ? "-O0"
                                       : dice.pick({"-O1", "-O1", "-O2", "-O2", "-O3", "-Os"}));
  }
  const Target target = randomTarget(dice);
  if (!target.flag.empty()) build.push_back(target.flag);
  std::string contraction =
      target.mayFuse ? dice.pick({"", "", "off"}) : dice.pick({"", "", "fast", "off"});
  if (isRelaxed || (target.mayFuse && isGcc(build))) contraction = "off";
  if (!contraction.empty()) build.push_back("-ffp-contract=" + contraction);

  // The rest halves the time to compile, so many builds have it. Loops have a version that fuses
  // and one that does not, and under gcc they ask for -O3 whatever the build's level.
  if (target.mayFuse && dice.percent(75))
    build.emplace_back(contraction == "off" ? "-DTUNECTL_FUSING=0" : "-DTUNECTL_FUSING=1");
  if (isGcc(build) && (isSanitized || dice.percent(50))) build.emplace_back("-DLIGHTLY_OPTIMISED");
  return build;
}

bool isGcc(const Build& build) { return build.front().find("clang") == std::string::npos; }

}  // namespace tunectl::random
