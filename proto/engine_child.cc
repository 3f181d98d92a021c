#include "proto/engine_child.h"

#include "proto/refusal.h"

namespace tunectl {
namespace {

// The engine bounds its own work. These limits are for when that fails.
constexpr int64_t kMemoryBytes = int64_t{8} << 30;
constexpr double kSecondsPerRequest = 120;
constexpr double kSecondsPerCandidate = 2;

ProcessOptions optionsFor(bool isConfined, const std::vector<std::string>& libraries) {
  ProcessOptions options = {.arguments = {siblingProgram("tune-engine")},
                            .hidesEnvironment = isConfined,
                            .memoryBytes = kMemoryBytes};
  // isl makes and frees small objects by the thousand, of which glibc would keep seven at hand.
  options.environment["GLIBC_TUNABLES"] = "glibc.malloc.tcache_count=2048";
  if (!isConfined) return options;
  options.arguments.emplace_back("--confined");
  options.arguments.insert(options.arguments.end(), libraries.begin(), libraries.end());
  return options;
}

}  // namespace

EngineChild::EngineChild(bool isConfined, const std::vector<std::string>& libraries)
    : child_(optionsFor(isConfined, libraries)) {}

v1::EngineReply EngineChild::call(const v1::EngineRequest& request, double extraSeconds) {
  v1::EngineReply reply;
  child_.call(request, reply, kSecondsPerRequest + extraSeconds);
  if (reply.has_failure()) throw Refusal(reply.failure());
  return reply;
}

v1::InspectReply EngineChild::inspect(const v1::InspectRequest& request) {
  v1::EngineRequest message;
  *message.mutable_inspect() = request;
  return call(message).inspected();
}

v1::InspectReply EngineChild::translate(const v1::InspectRequest& request) {
  v1::EngineRequest message;
  *message.mutable_translate() = request;
  return call(message).inspected();
}

void EngineChild::open(const v1::KernelSpec& spec, const v1::Machine& machine, uint64_t seed,
                       v1::Strategy strategy, const v1::Roof& roof) {
  v1::EngineRequest message;
  *message.mutable_open()->mutable_spec() = spec;
  *message.mutable_open()->mutable_machine() = machine;
  message.mutable_open()->set_seed(seed);
  message.mutable_open()->set_strategy(strategy);
  *message.mutable_open()->mutable_roof() = roof;
  call(message);
}

void EngineChild::requireMeaning(const std::string& meaning) {
  v1::EngineRequest message;
  message.mutable_meaning();
  if (call(message).meaning() == meaning) return;
  throw InputError("the kernel does not mean here what it meant to its sender",
                   "check that both have the same release of tunectl, and lay its types out alike");
}

std::vector<v1::Candidate> EngineChild::candidates(int count, bool sample) {
  v1::EngineRequest message;
  message.mutable_candidates()->set_count(count);
  message.mutable_candidates()->set_sample(sample);
  const v1::EngineReply reply = call(message, count * kSecondsPerCandidate);
  return {reply.candidates().candidates().begin(), reply.candidates().candidates().end()};
}

std::vector<v1::Candidate> EngineChild::propose(const v1::ProposeRequest& request) {
  v1::EngineRequest message;
  *message.mutable_propose() = request;
  const v1::EngineReply reply = call(message);
  return {reply.candidates().candidates().begin(), reply.candidates().candidates().end()};
}

v1::LowerReply EngineChild::lower(const std::string& recipe, const v1::Fusing& fusing) {
  v1::EngineRequest message;
  *message.mutable_lower()->mutable_fusing() = fusing;
  message.mutable_lower()->set_recipe(recipe);
  return call(message).lowered();
}

v1::LowerReply EngineChild::lowerCounting() {
  v1::EngineRequest message;
  message.mutable_lower()->set_counting(true);
  return call(message).lowered();
}

v1::FusingSurvey EngineChild::lowerSurvey() {
  v1::EngineRequest message;
  message.mutable_lower()->set_survey(true);
  return call(message).lowered().survey();
}

std::string EngineChild::print(const std::string& stage, const std::string& recipe) {
  v1::EngineRequest message;
  message.mutable_print()->set_stage(stage);
  message.mutable_print()->set_recipe(recipe);
  return call(message).file_text();
}

v1::Analysis EngineChild::analyze(const v1::AnalyzeRequest& request) {
  v1::EngineRequest message;
  *message.mutable_analyze() = request;
  return call(message).analysis();
}

v1::Sides EngineChild::weigh(const v1::Sides& sides) {
  v1::EngineRequest message;
  *message.mutable_weigh() = sides;
  return call(message).weighed();
}

v1::IterationSpace EngineChild::iterationSpace(const std::string& recipe) {
  v1::EngineRequest message;
  message.set_iteration_space(recipe);
  return call(message).iteration_space();
}

v1::InstrumentReply EngineChild::instrument(const v1::InstrumentRequest& request) {
  v1::EngineRequest message;
  *message.mutable_instrument() = request;
  return call(message).instrumented();
}

std::string EngineChild::splice(const v1::SpliceRequest& request) {
  v1::EngineRequest message;
  *message.mutable_splice() = request;
  return call(message).file_text();
}

std::string EngineChild::vouch(const v1::InspectRequest& request) {
  v1::EngineRequest message;
  *message.mutable_vouch() = request;
  return call(message).file_text();
}

std::string EngineChild::untune(const v1::UntuneRequest& request) {
  v1::EngineRequest message;
  *message.mutable_untune() = request;
  return call(message).file_text();
}

}  // namespace tunectl
