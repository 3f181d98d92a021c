#include "jit/code/objects.h"

#include "base/hash.h"
#include "jit/runtime/hooks.h"

namespace tunectl::jit {
namespace {

std::string keyOf(const v1::Program& program) {
  return sha256(program.file_text()) + std::to_string(timedNests(program));
}

}  // namespace

int timedNests(const v1::Program& program) {
  const int nests = program.nests();
  return nests > 1 && nests <= static_cast<int>(Trace::kMostNests) ? nests : 0;
}

void Objects::compileAhead(const std::vector<v1::Program>& programs, const Limits& limits,
                           double spareSeconds) {
  std::vector<std::string> keys;
  std::vector<CompileJob> jobs;
  for (const v1::Program& program : programs) {
    if (kept_.find(keyOf(program)) != nullptr) continue;
    keys.push_back(keyOf(program));
    jobs.push_back(
        builder_.jobFor(program.file_text(), {.timesNests = timedNests(program) > 0}, limits));
  }
  Limits allowed = compileLimits(limits);
  const bool isHurried = spareSeconds > 0 && spareSeconds < allowed.seconds;
  if (isHurried) allowed.seconds = spareSeconds;
  std::vector<Compiled> results = compileAll(jobs, allowed);
  for (size_t i = 0; i < results.size(); ++i) {
    const auto* failure = std::get_if<RunFailure>(&results[i]);
    if (isHurried && failure != nullptr && failure->outcome() == v1::OUTCOME_TIMEOUT) {
      results[i] = RunFailure(v1::OUTCOME_CUT_OFF, "was still compiling when the budget ran out");
    }
    kept_.add(keys[i], std::move(results[i]));
  }
}

Object Objects::of(const v1::Program& program, const Limits& limits) {
  compileAhead({program}, limits);
  return objectOf(*kept_.find(keyOf(program)));
}

}  // namespace tunectl::jit
