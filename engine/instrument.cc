#include "engine/instrument.h"

#include <fmt/format.h>

#include "base/byte_order_mark.h"
#include "compiler/host/call_site.h"
#include "compiler/host/cpp_support.h"
#include "compiler/ir/linear.h"
#include "compiler/ir/lists.h"
#include "compiler/ir/syntax.h"
#include "compiler/splice/marks.h"
#include "engine/parsed_source.h"
#include "engine/probing/capture_hooks.h"
#include "engine/probing/fortran_probes.h"
#include "engine/probing/nests.h"
#include "engine/probing/observer.h"
#include "engine/user_files.h"
#include "engine/xfor_source.h"
#include "proto/build_command.h"

namespace tunectl::engine {
namespace {

using Nest = v1::InstrumentReply::Nest;

/// One file's text with what is put into it. Its lines keep their numbers.
class ProbedText {
 public:
  explicit ProbedText(splice::TunedFile file) : file_(std::move(file)), lines_(file_.original()) {}

  void declare(size_t offset, const std::string& declaration) {
    insertions_.emplace(std::pair(offset, Order::Declaration), declaration + resume(offset));
  }

  void probe(frontend::Span span, int number, const std::string& condition,
             const std::string& sizes, Nest& nest) {
    insertions_.emplace(
        std::pair(span.begin, Order::Opening),
        fmt::format("{{ TUNECTL_PROBE_IF({}, {}){}{}", number, condition.empty() ? "1" : condition,
                    sizes, resume(span.begin)));
    insertions_.emplace(std::pair(span.end, Order::Closing), " }");
    nest.set_line(lineAt(span.begin));
    nest.set_last_line(lineAt(span.end - 1));
  }

  std::string text() const {
    const std::string& original = file_.original();
    std::string text;
    size_t copied = byteOrderMarkLength(original);
    for (const auto& [place, addition] : insertions_) {
      text += original.substr(copied, place.first - copied) + addition;
      copied = place.first;
    }
    return text + original.substr(copied);
  }

 private:
  enum class Order : uint8_t { Closing, Declaration, Opening };  ///< At one offset.

  int lineAt(size_t offset) const {
    return file_.placeAsRead(lines_.locate(file_.path(), offset)).line;
  }
  std::string resume(size_t offset) const { return fmt::format("\n#line {}\n", lineAt(offset)); }

  splice::TunedFile file_;
  splice::LineTable lines_;
  std::multimap<std::pair<size_t, Order>, std::string> insertions_;
};

template <typename Place>
frontend::Span spanOfNest(const Place& place) {
  return {static_cast<unsigned>(place.begin), static_cast<unsigned>(place.end)};
}

std::string describe(const Diagnostic& obstacle, const std::string& file) {
  const Location& place = obstacle.location;
  return fmt::format("{}{}: {}", place.file == file ? "line " : place.file + ':', place.line,
                     obstacle.cause);
}

/// A symbol such as `m->rows - 1` gives `rows` away too, once the region's checks have passed.
std::optional<std::string> valueBySymbol(const std::string& name, const ir::Region& region,
                                         const host::CallSite& site, const Observer& observer) {
  for (const ir::Symbol& symbol : region.symbols) {
    if (symbol.type != ir::Scalar::Index || !symbol.estimate) continue;
    const ir::Linear linear = ir::linearize(symbol.estimate);
    if (linear.terms.size() != 1 || observer.varies(site.arguments.at(symbol.name), site.begin))
      continue;
    const auto& [term, factor] = *linear.terms.begin();
    if (term->op == ir::Op::Variable && term->name == name)
      return fmt::format("((long)({}) - {}) / {}", site.arguments.at(symbol.name), linear.constant,
                         factor);
  }
  return std::nullopt;
}

/// The statements that record them, whose names the nest gets.
std::string recordSizes(const std::set<std::string>& sizes, const ir::Region& region,
                        const host::CallSite& site, Observer& observer, Nest& nest) {
  std::string text;
  std::string checked;
  const auto record = [&](const std::string& value) {
    return fmt::format(" TUNECTL_SIZE({}, {})", nest.sizes_size() + nest.switches_size(), value);
  };
  for (const std::string& name : sizes) {
    const std::optional<std::string> given = observer.valueAt(name, site.begin);
    const std::optional<std::string> derived =
        given ? std::nullopt : valueBySymbol(name, region, site, observer);
    if (!given && !derived) continue;
    text += record(given.value_or("TUNECTL_UNKNOWN"));
    if (derived) checked += record(*derived);
    nest.add_sizes(name);
  }
  for (const std::string& name : observer.switches()) {
    const auto given = sizes.contains(name) ? std::nullopt : observer.valueAt(name, site.begin);
    if (!given) continue;
    text += record(*given);
    nest.add_switches(name);
  }
  return checked.empty() ? text : text + '\n' + host::whereChecksPass(site, checked);
}

class Instrumenter {
 public:
  explicit Instrumenter(ParsedSource& source)
      : source_(source), program_(source.unit().program()), main_(source.file()) {}

  v1::InstrumentReply run() {
    // Where instances share their text, the probes of regions are to be the inner ones.
    for (const auto probe : {&Instrumenter::probeLeftLoops, &Instrumenter::probeRegions}) {
      for (const std::string& function : source_.unit().definedFunctions())
        withPlacesAsRead(source_.file(), [&] { (this->*probe)(function); });
    }
    probeHeaders();
    reply_.set_text(fmt::format("{}#line 1 {}\n{}", program_.isCpp() ? host::kCppSupport : "",
                                ir::stringLiteral(source_.file().path()), main_.text()));

    return std::move(reply_);
  }

 private:
  void add(ProbedText& text, frontend::Span span, const std::string& function, Nest nest,
           const std::string& sizes = "", const std::string& condition = "") {
    nest.set_function(function);
    text.probe(span, reply_.nests_size(), condition, sizes, nest);
    *reply_.add_nests() = std::move(nest);
  }

  void probeLeftLoops(const std::string& function) {
    const clang::FunctionDecl& definition = source_.unit().definition(function);
    for (frontend::LeftLoop loop : source_.unit().leftLoops(function)) {
      if (isBrief(program_, definition, spanOfNest(loop)) || !probedLeft_.insert(loop.begin).second)
        continue;
      loop.obstacle.location = source_.file().placeAsRead(loop.obstacle.location);
      Nest nest;
      nest.set_obstacle(describe(loop.obstacle, source_.file().path()));
      add(main_, spanOfNest(loop), function, nest);
    }
  }

  void probeRegions(const std::string& function) {
    if (!source_.unit().hasRegions(function)) return;
    const clang::FunctionDecl& definition = source_.unit().definition(function);
    auto blocks = mapped(source_.unit().leftLoops(function), spanOfNest<frontend::LeftLoop>);
    const auto& [kernel, binding] = source_.bound(function);
    for (const host::CallSite& site : binding.sites) blocks.push_back(spanOfNest(site));
    const std::set<std::string> sizes = sizesOf(source_.unit(), source_.bound(function));
    Observer observer(program_, definition, blocks);
    for (size_t region = 0; region < kernel.regions.size(); ++region) {
      const host::CallSite& site = binding.sites[region];
      if (isBrief(program_, definition, spanOfNest(site))) continue;
      Nest nest;
      const std::string records = recordSizes(sizes, kernel.regions[region], site, observer, nest);
      add(main_, spanOfNest(site), function, nest, records, site.instanceTest);
    }
    for (const auto& [offset, declaration] : observer.copies()) main_.declare(offset, declaration);
  }

  void probeHeaders() {
    const std::vector<HeaderNest> nests = nestsInHeaders(program_);
    for (const v1::SourceFile& header : source_.source().headers()) {
      if (std::ranges::count(nests, header.path(), &HeaderNest::header) == 0) continue;
      ProbedText text({header.path(), header.text()});
      Nest nest;
      nest.set_header(header.path());
      nest.set_obstacle("it is in a header, and the call that leads there is in no region");
      for (const HeaderNest& one : nests) {
        if (one.header == header.path()) add(text, one.span, one.function, nest);
      }
      v1::SourceFile& probed = *reply_.add_headers();
      probed.set_path(header.path());
      probed.set_text(fmt::format("#line 1 {}\n{}", ir::stringLiteral(header.path()), text.text()));
    }
  }

  ParsedSource& source_;
  frontend::Program& program_;
  ProbedText main_;
  std::set<size_t> probedLeft_;  ///< Where each starts.
  v1::InstrumentReply reply_;
};

}  // namespace

v1::InstrumentReply instrument(const v1::InstrumentRequest& request) {
  v1::InspectRequest reading;
  reading.set_path(request.path());
  *reading.mutable_flags() = request.flags();
  reading.set_compile_commands(request.compile_commands());
  *reading.mutable_command() = request.command();
  *reading.mutable_callees() = request.callees();
  const Build build = buildFor(reading);
  std::unique_ptr<ParsedSource> source;
  readAsBuilt(build, [&](const Build& one) {
    source = std::make_unique<ParsedSource>(
        translatedForTuning(gatherUserSource(request.path(), one).source),
        v1::FLOATING_POINT_STRICT);
  });
  if (source->xfors()) {
    throw InputError({{request.path()},
                      "no compiler builds xfor loops",
                      "profile the C that `tunectl xfor` makes of this file"});
  }
  if (!request.captures().empty()) return withCaptureHooks(*source, request);
  const bool isFortran = source->isFortran();
  v1::InstrumentReply reply = isFortran ? probedFortran(*source) : Instrumenter(*source).run();
  *reply.mutable_flags() = flagsAsGiven(source->source());
  *reply.mutable_callees() = source->source().fortran().callees();
  reply.set_was_tuned(!(isFortran ? splice::tunedFunctionsIn(textAsWritten(source->source()))
                                  : source->file().tunedFunctions())
                           .empty());
  reply.mutable_compiler()->Add(build.compiler.begin(), build.compiler.end());
  return reply;
}

}  // namespace tunectl::engine
