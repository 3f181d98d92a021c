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

Build randomBuild(Dice& dice) {
  Build build = {dice.percent(60) ? "gcc" : "clang-19"};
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
  const std::string contraction = !target.mayFuse ? dice.pick({"", "", "fast", "off"})
                                  : isGcc(build)  ? "off"
                                                  : dice.pick({"", "", "off"});
  if (!contraction.empty()) build.push_back("-ffp-contract=" + contraction);
  return build;
}

bool isGcc(const Build& build) { return build.front().find("clang") == std::string::npos; }

}  // namespace tunectl::random
