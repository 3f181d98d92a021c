#include "engine/engine.h"

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <optional>

#include "base/language.h"
#include "base/parts.h"
#include "compiler/fortran/host/marked_text.h"
#include "compiler/ir/lists.h"
#include "compiler/ir/syntax.h"
#include "compiler/splice/marks.h"
#include "compiler/xfor/notation.h"
#include "engine/excerpt.h"
#include "engine/forms.h"
#include "engine/fortran/reading.h"
#include "engine/fortran/splicing.h"
#include "engine/inspect.h"
#include "engine/instrument.h"
#include "engine/iteration_space.h"
#include "engine/lifted_loops.h"
#include "engine/parsed_source.h"
#include "engine/probing/turns.h"
#include "engine/search_messages.h"
#include "engine/stored_code.h"
#include "engine/study/analyze.h"
#include "engine/user_files.h"
#include "engine/xfor_source.h"
#include "proto/refusal.h"
#include "search/offload_planner.h"

namespace tunectl::engine {
namespace {

std::string untune(const v1::UntuneRequest& request) {
  const std::string& path = request.path();
  const std::string text = readUserText(path);
  std::optional<splice::TunedFile> file;
  if (!isFortranName(path)) file.emplace(path, text);
  const std::set<std::string> tuned =
      file ? file->tunedFunctions() : splice::tunedFunctionsIn(text);
  std::set<std::string> named;
  for (const std::string& given : request.functions()) {
    const std::string& function = *named.insert(file ? given : lowercase(given)).first;
    if (!tuned.contains(function)) {
      throw InputError({{path},
                        fmt::format("the file holds no tuning of '{}'", function),
                        tuned.empty() ? "" : fmt::format("it has {}", fmt::join(tuned, ", "))});
    }
    if (file) file->untune(function);
  }
  if (!file) return fortran::untuned(path, text, named);
  return named.empty() ? file->original() : file->text();
}

/// Each function of the request once, with the code that it is to have, if any.
std::vector<TunedFunction> tunedFunctionsOf(ParsedSource& source,
                                            const v1::SpliceRequest& request) {
  std::vector<TunedFunction> tuned;
  std::map<std::string, std::vector<v1::SpliceRequest::Function>> forms;
  for (const v1::SpliceRequest::Function& function : request.functions()) {
    if (!forms.contains(function.name())) tuned.push_back({function.name()});
    forms[function.name()].push_back(function);
  }
  for (auto& [name, code, provenance] : tuned) {
    const v1::SpliceRequest::Function& function = forms[name].front();
    provenance = {function.recipe(), function.command(), basisOf(source, name)};
    if (forms[name].size() > 1) {
      code = combine(forms[name], source);
      provenance = {.basis = provenance.basis};
    } else if (request.as_xfor() && (function.has_code() || !source.xfors())) {
      code = xfor::lowerToXfors(source.compiler(name), function.recipe());
    } else if (function.has_code()) {
      code = retrieve(function, source);
    }
  }
  return tuned;
}

std::string spliceInto(ParsedSource& source, const v1::SpliceRequest& request) {
  const std::vector<TunedFunction> tuned = tunedFunctionsOf(source, request);
  if (source.isFortran()) return splicedFortran(source, tuned, request);
  splice::TunedFile file = withoutStaleTuning(source);
  for (int k = 0; k < std::ssize(tuned); ++k) {
    const auto& [name, code, provenance] = tuned[k];
    if (code) {
      file.tune(source.binding(name), request.in_turns() ? takingTurns(*code, 2 * k) : *code,
                provenance);
    } else {
      file.untune(name);
    }
  }
  if (request.as_excerpt()) return excerptOf(source, file.text(), tuned.at(0).name);
  if (request.keeps_lines()) return file.textKeepingLines(ir::stringLiteral(file.path()));
  file.addHead();
  return file.text();
}

v1::FusingSurvey surveyOf(const Compiler::Survey& made,
                          const std::function<std::string(const host::TunedCode&)>& textWith) {
  v1::FusingSurvey survey;
  if (made.choiceCounts.empty()) return survey;
  survey.set_file_text(textWith(made.code));
  survey.mutable_choice_counts()->Add(made.choiceCounts.begin(), made.choiceCounts.end());
  for (const std::vector<int>& guess : made.guesses)
    survey.add_guesses()->mutable_choices()->Add(guess.begin(), guess.end());
  return survey;
}

Compiler::Stage stageNamed(const std::string& name) {
  if (name == "ir") return Compiler::Stage::Ir;
  if (name == "schedule") return Compiler::Stage::Schedule;
  if (name == "loops") return Compiler::Stage::Loops;
  throw InputError(fmt::format("the compiler has no stage '{}'", name));
}

}  // namespace

struct Engine::OpenKernel {
  std::shared_ptr<ParsedSource> source;
  const Compiler& compiler;
  search::Target target;
  uint64_t seed;
  bool isBlind;
  v1::KernelSpec spec;
  v1::Machine machine;
  std::unique_ptr<search::Strategy> strategy;
  std::optional<LiftedLoops> lifted;  ///< Once code is asked for.
};

Engine::Engine() = default;
Engine::~Engine() = default;

v1::EngineReply Engine::answer(const v1::EngineRequest& request) {
  try {
    return dispatch(request);
  } catch (const std::exception& error) {
    v1::EngineReply reply;
    *reply.mutable_failure() = failureOf(error);
    return reply;
  }
}

v1::EngineReply Engine::dispatch(const v1::EngineRequest& request) {
  using Request = v1::EngineRequest;
  v1::EngineReply reply;
  switch (request.request_case()) {
    case Request::kInspect: *reply.mutable_inspected() = inspect(request.inspect()); break;
    case Request::kTranslate: *reply.mutable_inspected() = translate(request.translate()); break;
    case Request::kOpen:
      open(request.open());
      reply.mutable_opened();
      break;
    case Request::kCandidates:
      *reply.mutable_candidates() = candidates(request.candidates());
      break;
    case Request::kPropose: *reply.mutable_candidates() = propose(request.propose()); break;
    case Request::kLower: *reply.mutable_lowered() = lower(request.lower()); break;
    case Request::kPrint: {
      const Compiler& compiler = opened().compiler;
      const std::string recipe = withTarget(request.print().recipe(), opened().machine.isa());
      reply.set_file_text(compiler.print(stageNamed(request.print().stage()),
                                         search::withOffloadPlanned(compiler.program(), recipe)));
      break;
    }
    case Request::kSplice: reply.set_file_text(splice(request.splice())); break;
    case Request::kUntune: reply.set_file_text(untune(request.untune())); break;
    case Request::kVouch: reply.set_file_text(witnessesOf(request.vouch())); break;
    case Request::kAnalyze:
      *reply.mutable_analysis() = analyze(opened().compiler, opened().target, request.analyze());
      break;
    case Request::kWeigh:
      *reply.mutable_weighed() =
          weighSides(opened().compiler, opened().target, opened().machine.gpu(), request.weigh());
      break;
    case Request::kIterationSpace:
      *reply.mutable_iteration_space() = iterationSpaceOf(
          opened().compiler.program(), opened().target.sizes, request.iteration_space());
      break;
    case Request::kInstrument:
      *reply.mutable_instrumented() = instrument(request.instrument());
      break;
    case Request::kMeaning:
      reply.set_meaning(meaningOfCall(*opened().source, opened().spec));
      break;
    case Request::REQUEST_NOT_SET:
      throw SystemError("tune-engine does not know this request: is it from an older release?");
  }
  return reply;
}

v1::InspectReply Engine::inspect(const v1::InspectRequest& request) {
  inspected_.reset();
  return inspectKernels(request, inspected_);
}

void Engine::open(const v1::OpenRequest& request) {
  opened_.reset();
  const v1::KernelSpec& spec = request.spec();
  const auto source = inspected_ && inspected_->serves(spec)
                          ? inspected_
                          : std::make_shared<ParsedSource>(spec.source(), spec.floating_point());
  opened_ = std::make_unique<OpenKernel>(
      source, source->compiler(spec.function()), targetOf(request), request.seed(),
      request.strategy() == v1::STRATEGY_RANDOM, spec, request.machine());
}

Engine::OpenKernel& Engine::opened() {
  if (!opened_) throw InternalError("no kernel is open");
  return *opened_;
}

v1::CandidatesReply Engine::candidates(const v1::CandidatesRequest& request) {
  const OpenKernel& kernel = opened();
  const std::vector<search::Candidate> found =
      request.sample()
          ? search::sample(kernel.compiler.program(), kernel.target, request.count(), kernel.seed)
          : search::rank(kernel.compiler.program(), kernel.target, request.count());
  v1::CandidatesReply reply;
  for (const search::Candidate& candidate : found) *reply.add_candidates() = messageOf(candidate);
  return reply;
}

v1::CandidatesReply Engine::propose(const v1::ProposeRequest& request) {
  OpenKernel& kernel = opened();
  if (!kernel.strategy) {
    kernel.strategy = std::make_unique<search::Strategy>(kernel.compiler.program(), kernel.target,
                                                         kernel.seed, kernel.isBlind);
  }
  for (const v1::Choices& choices : request.suggestions())
    kernel.strategy->suggest(choicesOf(choices));
  for (const v1::Observation& observation : request.observations()) {
    kernel.strategy->observe(observationOf(observation));
  }
  // So many are asked for only where workers stand idle, and a fair trial then beats none.
  const bool isHurried = request.count() >= 8;
  // The searches then fill the server's processors, and must not keep its callers waiting.
  if (isHurried) setpriority(PRIO_PROCESS, 0, 15);
  v1::CandidatesReply reply;
  while (reply.candidates_size() < std::max(request.count(), 1)) {
    const std::optional<search::Candidate> candidate = kernel.strategy->propose(isHurried);
    if (!candidate) break;
    *reply.add_candidates() = messageOf(*candidate);
  }
  return reply;
}

v1::LowerReply Engine::lower(const v1::LowerRequest& request) {
  const Compiler& compiler = opened().compiler;
  const std::string& original = opened().source->file().original();
  std::optional<LiftedLoops>& lifted = opened().lifted;
  if (opened().spec.is_lifted() && !lifted) lifted.emplace(*opened().source, opened().spec);
  v1::LowerReply reply;
  const auto textWith = [&](const host::TunedCode& code) {
    return lifted ? lifted->textWith(code, {reply.recipe()})
                  : splice::spliced(original, compiler.binding(), code, {reply.recipe()});
  };
  if (request.survey()) {
    *reply.mutable_survey() = surveyOf(compiler.lowerSurvey(opened().target.regions), textWith);
    return reply;
  }
  if (!request.counting()) {
    const auto& choices = request.fusing().choices();
    const std::string recipe = withTarget(request.recipe(), opened().machine.isa());
    reply.set_recipe(
        choices.empty() ? recipe : compiler.withFusing(recipe, {choices.begin(), choices.end()}));
  }
  const host::TunedCode code =
      request.counting()
          ? compiler.lowerCounting(opened().target.regions)
          : compiler.lower(search::withOffloadPlanned(compiler.program(), reply.recipe()));
  *reply.mutable_code() = store(code, compiler.binding(), original);
  std::vector<std::string> parts = {textWith(code)};
  if (opened().source->isFortran() && !request.counting())
    extend(parts, referenceWith(*opened().source, opened().spec.function(), code));
  reply.set_file_text(joinedParts(parts));
  if (lifted && request.counting()) *reply.mutable_lifted() = lifted->call();
  return reply;
}

std::string Engine::splice(const v1::SpliceRequest& request) {
  ParsedSource& source = inspected_ ? *inspected_ : *opened().source;
  if (!source.xfors()) return spliceInto(source, request);
  if (const auto filled = request.as_xfor() ? withHolesFilled(source, request) : std::nullopt) {
    return *filled;
  }
  std::set<std::string> tuned;
  for (const v1::SpliceRequest::Function& function : request.functions()) {
    if (function.has_code()) tuned.insert(function.name());
  }
  ParsedSource narrowed(keepingForModel(source, tuned), source.mode());
  return spliceInto(narrowed, request);
}

}  // namespace tunectl::engine
