#include "engine/xfor_source.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/model/legality.h"
#include "compiler/model/program.h"
#include "compiler/transform/recipe.h"
#include "compiler/xfor/notation.h"
#include "engine/meaning.h"
#include "engine/user_files.h"
#include "search/offload_planner.h"
#include "search/rules/units/fill_holes.h"

namespace tunectl::engine {
namespace {

/// The first dependence that the xfors' order breaks, with its statements named by their nests.
std::optional<Diagnostic> violationOf(model::Scop scop, const std::vector<int64_t>& values,
                                      const std::string& culprit) {
  model::Schedule order = transform::Offsets::orderWith(scop, values);
  for (model::Statement& statement : scop.statements) {
    if (statement.placement) statement.name = fmt::format("nest{}", statement.placement->nest);
  }
  return model::findViolation(scop, order, culprit);
}

std::vector<Diagnostic> notesOn(const xfor::File& file, v1::Source source,
                                const std::string& function) {
  const auto isOpen = [&](const xfor::Xfor& one) {
    return one.function == function && hasBareHole(one);
  };
  if (std::ranges::any_of(file.xfors(), isOpen)) return {};
  std::vector<Diagnostic> notes;
  try {
    source.mutable_main()->set_text(file.translated({.isForModel = true, .isInSequence = true}));
    ir::Kernel kernel = frontend::Unit(source).kernel(function).kernel;
    file.annotate(kernel, /*isInSequence=*/true);
    const model::Program program(std::move(kernel));
    const poly::OperationLimit limit(model::kOperationLimit);
    for (const auto& scop : program.scops()) {
      if (!scop) continue;
      std::vector<int64_t> values;
      for (const ir::Hole& hole : scop->holes) values.push_back(hole.given.value());
      if (auto violation = violationOf(*scop, values, "the order written")) {
        violation->remedy =
            "that compares it with the nests one after another, counting iterations "
            "from 0; the order written is the one that runs";
        violation->location = file.asWritten(violation->location);
        notes.push_back(*violation);
      }
    }
  } catch (const InputError&) {
    return notes;  // Bodies may be any C, and only some C has known dependences.
  } catch (const isl::exception&) {
    return notes;
  }
  return notes;
}

/// By their numbers; nothing if a step does anything else to the order.
std::optional<std::map<int, int64_t>> holesFilledBy(const std::string& recipe,
                                                    const Compiler& compiler) {
  std::map<int, int64_t> values;
  for (const transform::Step& step : transform::parseRecipe(withoutSuiting(recipe))) {
    if (transform::is<transform::Threshold, transform::Vector>(step)) continue;
    const auto* offsets = std::get_if<transform::Offsets>(&step);
    if (offsets == nullptr) return std::nullopt;
    for (const auto& scop : compiler.program().scops()) {
      if (!scop ||
          std::ranges::count(scop->statements, offsets->statement, &model::Statement::name) == 0)
        continue;
      for (size_t i = 0; i < scop->holes.size(); ++i)
        values[scop->holes[i].number] = offsets->values.at(i);
    }
  }
  return values;
}

}  // namespace

v1::Source translatedForTuning(v1::Source source) {
  if (source.has_fortran()) return source;
  const xfor::File file(source);
  if (file.xfors().empty()) return source;
  source.set_xfor_text(source.main().text());
  source.set_reference_text(file.translated());
  source.mutable_main()->set_text(file.translated({.isForModel = true}));
  source.clear_text_on_disk();
  if (std::ranges::any_of(file.xfors(), xfor::hasBareHole)) {
    source.set_note(
        "an xfor with a bare '?' means its nests one after another, in the order of "
        "their labels; that is the original");
  }
  return source;
}

v1::InspectReply translate(const v1::InspectRequest& request) {
  // What tunectl has added may hold xfors too.
  v1::Source source;
  readAsBuilt(buildFor(request), [&](const Build& build) {
    source = gatherText(request.path(), readUserFile(request.path()).textAsRead(), build).source;
  });
  const xfor::File file(source);
  v1::InspectReply reply;
  reply.set_file_text(file.translated());
  v1::InspectedKernel& notes = *reply.add_kernels();
  std::set<std::string> functions;
  for (const xfor::Xfor& one : file.xfors()) {
    if (hasBareHole(one)) {
      notes.add_notes(
          render({file.locate(one.top.at), "with a bare '?', the nests run one after another",
                  "`tunectl submit` finds offsets, and `tunectl best --format xfor` fills them in"},
                 "note"));
    }
    // Generated loops have been proved against the user's own.
    if (one.function.starts_with("tunectl_") || !functions.insert(one.function).second) continue;
    for (const Diagnostic& note : notesOn(file, source, one.function))
      notes.add_notes(render(note, "note"));
  }
  return reply;
}

std::vector<Diagnostic> notesOnOrder(ParsedSource& source, const std::string& function) {
  return source.xfors() ? notesOn(*source.xfors(), source.source(), function)
                        : std::vector<Diagnostic>();
}

void requireFillable(ParsedSource& source, const std::string& function) {
  if (!source.xfors()) return;
  std::set<int> found;
  for (const auto& scop : source.compiler(function).program().scops()) {
    if (!scop || scop->holes.empty()) continue;
    for (const ir::Hole& hole : scop->holes) found.insert(hole.number);
    const search::Filling filling = search::tightestFilling(*scop);
    if (filling.isLegal || std::ranges::all_of(scop->holes, [](const ir::Hole& one) {
          return one.given.has_value();
        })) {
      continue;
    }
    Diagnostic violation =
        violationOf(*scop, filling.values, "with every value tried for its '?', this xfor").value();
    violation.remedy =
        "a bare '?' means the nests one after another; write '?=' and a number for "
        "the order that you mean, as in ?=2";
    violation.location = source.xfors()->asWritten(violation.location);
    throw InputError(violation);
  }
  for (const xfor::Xfor& one : source.xfors()->xfors()) {
    if (one.function != function || one.holes.empty() || found.contains(one.holes.begin()->first))
      continue;
    const std::vector<Diagnostic>& notes = source.compiler(function).kernel().notes;
    throw InputError({source.xfors()->locate(one.holes.begin()->second.span.begin),
                      "this '?' cannot be searched, since its xfor is not all in one region" +
                          (notes.empty() ? "" : ": " + notes.front().cause),
                      "give it a number"});
  }
}

std::optional<std::string> withHolesFilled(ParsedSource& source, const v1::SpliceRequest& request) {
  if (!source.xfors()) return std::nullopt;
  std::map<int, int64_t> all;
  for (const v1::SpliceRequest::Function& function : request.functions()) {
    const Compiler& compiler = source.compiler(function.name());
    const bool hasVectors = std::ranges::any_of(transform::parseRecipe(function.recipe()),
                                                transform::is<transform::Vector>);
    hasVectors ? xfor::lowerToXfors(compiler, function.recipe())
               : compiler.lower(search::withOffloadPlanned(compiler.program(), function.recipe()));
    std::optional<std::map<int, int64_t>> values = holesFilledBy(function.recipe(), compiler);
    if (!values) return std::nullopt;
    all.merge(*values);
  }
  return source.xfors()->filled(all);
}

v1::Source keepingForModel(const ParsedSource& source, const std::set<std::string>& functions) {
  std::set<std::string> needed;  // What a function calls is part of its regions.
  for (const std::string& function : functions) needed.merge(namesReachedFrom(source, function));
  v1::Source narrowed = source.source();
  narrowed.mutable_main()->set_text(source.xfors()->translated([&](const xfor::Xfor& one) {
    return xfor::Form{.isForModel = needed.contains(one.function)};
  }));
  return narrowed;
}

}  // namespace tunectl::engine
