#include "engine/probing/fortran_probes.h"

#include <fmt/format.h>

#include "base/parts.h"
#include "compiler/fortran/host/sites.h"
#include "compiler/fortran/text/lines.h"
#include "compiler/ir/lists.h"
#include "engine/probing/nests.h"

namespace tunectl::engine {
namespace {

const splice::Label kProbeLabel = {"probe", splice::Label::Part::Helpers};

class FortranProber {
 public:
  explicit FortranProber(ParsedSource& source)
      : source_(source), text_(source.file().path(), fortran_) {}

  v1::InstrumentReply run() {
    for (const v1::FortranSource::LeftLoop& loop : fortran_.left_loops()) {
      if (loop.has_lines()) addLeft(loop.procedure(), loop.lines(), loop.line(), loop.cause());
    }
    std::string types;
    for (const v1::FortranPassage& passage : fortran_.passages()) {
      fortran::addTypesOf(passage, types);
      addLeftOf(passage);
      addRegionsOf(passage);
    }
    reply_.set_text(joinedParts({text_.fortranKeepingLines(), types + text_.functions()}));
    return std::move(reply_);
  }

 private:
  v1::InstrumentReply::Nest& add(const std::string& function, const v1::LineRange& lines,
                                 int sizes) {
    std::string entering = fmt::format("TUNECTL_ENTER({})", reply_.nests_size());
    for (int k = 0; k < sizes; ++k)
      entering += fmt::format(" TUNECTL_SIZE({}, TUNECTL_UNKNOWN)", k);
    text_.callBefore(lines.first(), {entering}, kProbeLabel);
    text_.callAfter(lines.last(), {"TUNECTL_LEAVE()"}, kProbeLabel);
    v1::InstrumentReply::Nest& nest = *reply_.add_nests();
    nest.set_function(function);
    nest.set_line(lines.first());
    nest.set_last_line(lines.last());
    return nest;
  }

  void addLeft(const std::string& function, const v1::LineRange& lines, int line,
               const std::string& cause) {
    add(function, lines, 0).set_obstacle(fmt::format("line {}: {}", line, cause));
  }

  bool isBriefIn(const v1::FortranPassage& passage, size_t begin, size_t end) const {
    return isBrief(source_.unit().program(), source_.unit().definition(passage.name()),
                   {static_cast<unsigned>(begin), static_cast<unsigned>(end)});
  }

  void addLeftOf(const v1::FortranPassage& passage) {
    for (const frontend::LeftLoop& loop : source_.unit().leftLoops(passage.name())) {
      const std::optional<fortran::Site> site = fortran::siteAt(passage, loop.begin, loop.end);
      if (site && !site->escapes && !isBriefIn(passage, loop.begin, loop.end))
        addLeft(passage.name(), site->lines, loop.obstacle.location.line, loop.obstacle.cause);
    }
  }

  void addRegionsOf(const v1::FortranPassage& passage) try {
    const host::BoundKernel& bound = source_.bound(passage.name());
    const std::vector<std::string> sizes = sizesToRecord(passage, sizesOf(source_.unit(), bound));
    fortran::Hook recording = {"TUNECTL_INNERMOST", &passage, {sizes.begin(), sizes.end()}};
    for (const std::string& size : sizes)
      recording.statements += fmt::format(" TUNECTL_SIZE({}, {})", &size - sizes.data(), size);
    for (const host::CallSite& call : bound.binding.sites) {
      if (isBriefIn(passage, call.begin, call.end)) continue;
      const v1::LineRange lines = fortran::siteAt(passage, call.begin, call.end)->lines;
      add(passage.name(), lines, static_cast<int>(sizes.size()))
          .mutable_sizes()
          ->Add(sizes.begin(), sizes.end());
      if (!sizes.empty()) text_.callBefore(lines.first(), recording, kProbeLabel);
    }
  } catch (const InputError&) {
    return;  // It has no region.
  }

  /// Those that keep their values, and the user's own before the shapes, since a probe holds few.
  static std::vector<std::string> sizesToRecord(const v1::FortranPassage& passage,
                                                std::set<std::string> sizes) {
    for (const v1::FortranPassage::Statement& statement : passage.statements()) {
      for (const std::string& name : statement.written()) sizes.erase(name);
    }
    std::vector<std::string> names;
    for (const bool isInquiry : {false, true}) {
      for (const v1::FortranPassage::Input& input : passage.inputs()) {
        if (input.is_value() && sizes.contains(input.name()) &&
            input.actual().starts_with("lbound(") + input.actual().starts_with("ubound(") ==
                isInquiry)
          names.push_back(input.name());
      }
    }
    return names;
  }

  ParsedSource& source_;
  const v1::FortranSource& fortran_ = source_.source().fortran();
  fortran::HostText text_;
  v1::InstrumentReply reply_;
};

}  // namespace

v1::InstrumentReply probedFortran(ParsedSource& source) { return FortranProber(source).run(); }

/// The program's own statements go on after the hook. Only its fork calls the reference.
std::string bodyForCapture(const v1::FortranPassage& passage) {
  return fmt::format(" if (!tunectl_is_idle) {{ {} }} return;", passage.reference_call());
}

std::string capturingFortran(ParsedSource& source, const std::set<std::string>& passages,
                             const std::string& hooked) {
  fortran::HostText text(source.file().path(), source.source().fortran());
  std::set<std::string> references;
  for (const std::string& name : passages) {
    const v1::FortranPassage& passage = source.passage(name);
    const std::string call = fmt::format("{}({});", name, fmt::join(passage.arguments(), ", "));
    const std::string arguments = call.substr(name.size());
    // A variable may have the name of its procedure.
    text.callBefore(passage.lines().first(),
                    {fmt::format("tunectl_is_idle = 1; tunectl_call_of_{}{} tunectl_is_idle = 0;",
                                 name, arguments),
                     &passage, fortran::identifiersIn(arguments)},
                    kProbeLabel);
    references.insert(passage.reference());
  }
  std::string aliases;
  for (const std::string& name : passages)
    aliases += fmt::format("static __typeof__({0}) *const tunectl_call_of_{0} = {0};\n", name);
  return joinedParts(
      {text.fortranKeepingLines(), fmt::to_string(fmt::join(references, "")),
       "static __thread int tunectl_is_idle;\n" + hooked + aliases + text.functions()});
}

}  // namespace tunectl::engine
