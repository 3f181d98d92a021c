#include "engine/fortran/splicing.h"

#include <fmt/format.h>

#include "base/parts.h"
#include "compiler/fortran/host/sites.h"
#include "compiler/fortran/host/witnesses.h"

namespace tunectl::engine {
namespace {

std::string quietly(const std::string& functions) {
  return functions.empty() ? "" : "TUNECTL_QUIET\n" + functions + "TUNECTL_LOUD\n";
}

/// As engine/probing/turns.h has it for C.
void addTurns(fortran::HostText& text, const v1::FortranPassage& passage,
              const host::Binding& binding, const TunedFunction& tuned, int probe) {
  for (size_t region = 0; region < binding.sites.size(); ++region) {
    if (tuned.code->wrappers[region].before.empty()) continue;
    const v1::LineRange lines =
        fortran::siteAt(passage, binding.sites[region].begin, binding.sites[region].end)->lines;
    const splice::Label label = {passage.name(), splice::Label::Part::Helpers};
    text.callBefore(
        lines.first(),
        {fmt::format(
            "const int tunectl_turn = TUNECTL_TURN({0}); TUNECTL_ENTER({0} + tunectl_turn)",
            probe)},
        label);
    text.callAfter(lines.last(), {"TUNECTL_LEAVE()"}, label);
  }
  fortran::addTunedCalls(text, passage, binding, *tuned.code, /*isInReference=*/false,
                         [&](int region) {
                           return fmt::format("if (!TUNECTL_IS_IN({})) return;\n", probe + 1) +
                                  fortran::witnessTests(passage, region, fortran::Modules::Vouched);
                         });
}

}  // namespace

std::string splicedFortran(ParsedSource& source, const std::vector<TunedFunction>& passages,
                           const v1::SpliceRequest& request) {
  const std::string& path = source.file().path();
  if (request.as_xfor())
    throw InputError({{path}, "xfor loops are C, and this is Fortran", "leave out --format"});
  fortran::HostText text(path, source.source().fortran());

  // Only a launcher asks for lines to be kept, and it sees the modules' compiles too.
  const auto modules =
      request.keeps_lines() ? fortran::Modules::Vouched : fortran::Modules::Trusted;
  std::string helpers;
  for (const TunedFunction& tuned : passages) {
    if (!tuned.code) continue;
    const v1::FortranPassage& passage = source.passage(tuned.name);
    fortran::addTypesOf(passage, helpers);
    for (const auto& [word, value] : {std::pair("function", tuned.name),
                                      {"recipe", tuned.provenance.recipe},
                                      {"command", tuned.provenance.command}})
      helpers += value.empty() ? "" : splice::commentOf(fmt::format("{}: {}", word, value)) + '\n';
    helpers += tuned.code->helpers;
    request.in_turns()
        ? addTurns(text, passage, source.binding(tuned.name), tuned,
                   2 * static_cast<int>(&tuned - passages.data()))
        : fortran::addTunedCalls(
              text, passage, source.binding(tuned.name), *tuned.code, false,
              [&](int region) { return fortran::witnessTests(passage, region, modules); });
  }
  const std::string loops = helpers + quietly(text.functions());
  if (request.as_excerpt()) {
    const v1::LineRange& lines = source.passage(request.functions(0).name()).lines();
    return joinedParts({text.fortran(lines.first(), lines.last()), loops});
  }
  if (text.functions().empty()) return text.fortran();
  if (request.keeps_lines()) return joinedParts({text.fortranKeepingLines(), loops});
  return joinedParts(
      {fortran::headed(text.fortran(), path, "! "), fortran::headed(loops, path, "")});
}

std::vector<std::string> referenceWith(ParsedSource& source, const std::string& name,
                                       const host::TunedCode& code) {
  const v1::FortranPassage& passage = source.passage(name);
  fortran::HostText text(passage);
  fortran::addTunedCalls(text, passage, source.binding(name), code, /*isInReference=*/true);
  std::string types;
  fortran::addTypesOf(passage, types);
  return {text.fortran(), types + code.helpers + quietly(text.functions())};
}

}  // namespace tunectl::engine
