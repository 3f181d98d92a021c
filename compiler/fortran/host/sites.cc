#include "compiler/fortran/host/sites.h"

#include <fmt/format.h>

#include "compiler/fortran/text/lines.h"
#include "compiler/ir/lists.h"

namespace tunectl::fortran {

const v1::FortranPassage* findPassage(const v1::FortranSource& source, const std::string& name) {
  const auto found = std::ranges::find(source.passages(), name, &v1::FortranPassage::name);
  return found == source.passages().end() ? nullptr : &*found;
}

std::optional<Site> siteAt(const v1::FortranPassage& passage, size_t begin, size_t end) {
  Site site;
  for (const v1::FortranPassage::Statement& statement : passage.statements()) {
    if (std::cmp_less(statement.begin(), begin) || std::cmp_greater(statement.end(), end)) continue;
    site.written.insert(statement.written().begin(), statement.written().end());
    if (std::cmp_equal(statement.begin(), begin)) {
      site.lines.set_first(statement.lines().first());
      site.linesInReference.set_first(statement.lines_in_reference().first());
      site.escapes = statement.escapes();
    }
    if (std::cmp_equal(statement.end(), end)) {
      site.lines.set_last(statement.lines().last());
      site.linesInReference.set_last(statement.lines_in_reference().last());
    }
  }
  return site.lines.first() != 0 && site.lines.last() != 0 ? std::optional(site) : std::nullopt;
}

void bindToFortran(host::BoundKernel& bound, const std::string& path,
                   const v1::FortranPassage& passage, const v1::FortranSource& source) {
  std::vector<Diagnostic>& notes = bound.kernel.notes;
  for (size_t k = bound.binding.sites.size(); k-- > 0;) {
    host::CallSite& site = bound.binding.sites[k];
    site.preprocessorChecks.clear();
    if (passage.needs_speed())
      site.preprocessorChecks.push_back(
          {"!defined(__OPTIMIZE_SIZE__)", "this build works powers out otherwise"});
    std::erase_if(site.checks, [](const host::Check& check) {
      return check.condition.starts_with("sizeof") ||
             check.condition.starts_with("__builtin_types_compatible_p");
    });
    if (siteAt(passage, site.begin, site.end)) continue;
    notes.push_back(
        {bound.kernel.regions[k].location,
         "these loops are only a part of a statement, or share their last with another loop"});
    bound.kernel.regions.erase(bound.kernel.regions.begin() + static_cast<long>(k));
    bound.binding.sites.erase(bound.binding.sites.begin() + static_cast<long>(k));
  }
  if (bound.kernel.regions.empty()) throw InputError(notes.front());
  for (const v1::FortranSource::LeftLoop& loop : source.left_loops()) {
    const bool isKnown = std::ranges::any_of(notes, [&](const Diagnostic& note) {
      return note.location.line == loop.line() && note.cause == loop.cause();
    });
    if (loop.procedure() == passage.procedure() && !isKnown)
      notes.push_back({{path, loop.line(), 1}, loop.cause()});
  }
}

void addTunedCalls(HostText& text, const v1::FortranPassage& passage, const host::Binding& binding,
                   const host::TunedCode& code, bool isInReference, const Opening& opening) {
  for (int region = 0; region < std::ssize(code.wrappers); ++region) {
    const auto& [before, after] = code.wrappers[region];
    if (before.empty()) continue;
    const host::CallSite& call = binding.sites[region];
    const Site site = siteAt(passage, call.begin, call.end).value();
    std::string named = call.prologue + ' ' + call.epilogue;
    for (const auto& [name, argument] : call.arguments) named += ' ' + argument;
    for (const host::Check& check : call.checks) named += ' ' + check.condition;
    const Hook hook = {
        (opening ? opening(region) : "") + before + "return;\n" + after, &passage,
        identifiersIn(named), site.written,
        fmt::format("TUNECTL_FELL_BACK({}, \"an array has other bounds than were assumed\");",
                    region)};
    text.callInsteadOf(isInReference ? site.linesInReference : site.lines, hook,
                       {passage.name(), splice::Label::Part::Guard, region + 1}, code.helpers);
  }
}

void addTypesOf(const v1::FortranPassage& passage, std::string& text) {
  for (const std::string& type : passage.types()) {
    if (text.find(type) == std::string::npos) text += type + '\n';
  }
}

}  // namespace tunectl::fortran
