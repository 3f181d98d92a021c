#include "engine/instrument.h"

#include <fmt/format.h>

#include "base/byte_order_mark.h"
#include "compiler/codegen/c_printer.h"
#include "compiler/ir/linear.h"
#include "engine/parsed_source.h"
#include "engine/user_files.h"
#include "engine/xfor_source.h"

namespace tunectl::engine {
namespace {

struct Nest {
  size_t begin;
  size_t end;
  std::string obstacle;
  std::map<std::string, std::string> sizes;  ///< C text, by the name that `--size` takes.
  const ir::Region* region = nullptr;
};

/// A symbol such as `n - 1` gives `n` away too.
std::map<std::string, std::string> sizesOf(const ir::Region& region) {
  std::map<std::string, std::string> sizes;
  for (const ir::Symbol& symbol : region.symbols) {
    if (symbol.type != ir::Scalar::Index || !symbol.estimate) continue;
    const ir::Linear linear = ir::linearize(symbol.estimate);
    if (linear.terms.size() != 1) continue;
    const auto& [term, factor] = *linear.terms.begin();
    if (term->op != ir::Op::Variable) continue;
    sizes.emplace(term->name,
                  fmt::format("((long)({}) - {}) / {}", symbol.argument, linear.constant, factor));
  }
  return sizes;
}

std::string describe(const Diagnostic& obstacle) {
  return fmt::format("line {}: {}", obstacle.location.line, obstacle.cause);
}

std::vector<Nest> nestsOf(ParsedSource& source, const std::string& function) {
  std::vector<Nest> nests;
  for (frontend::LeftLoop loop : source.unit().leftLoops(function)) {
    loop.obstacle.location = source.file().placeAsRead(loop.obstacle.location);
    nests.push_back({loop.begin, loop.end, describe(loop.obstacle)});
  }
  if (!source.unit().hasRegions(function)) return nests;
  for (const ir::Region& region : source.kernel(function).regions)
    nests.push_back({region.begin, region.end, "", sizesOf(region), &region});
  return nests;
}

std::string allOf(const std::vector<ir::Check>& checks) {
  std::string condition = "1";
  for (const ir::Check& check : checks) condition += fmt::format(" && ({})", check.condition);
  return condition;
}

std::string probeFor(const Nest& nest, int number) {
  std::string text = fmt::format("{{ TUNECTL_PROBE({}, {:d})\n", number, nest.region != nullptr);
  if (nest.sizes.empty()) return text;
  text += fmt::format("#if {}\nif ({}) {{", allOf(nest.region->preprocessorChecks),
                      allOf(nest.region->checks));
  int index = 0;
  for (const auto& [name, value] : nest.sizes)
    text += fmt::format(" TUNECTL_SIZE({}, {})", index++, value);
  return text + " }\n#endif\n";
}

}  // namespace

v1::InstrumentReply instrument(const v1::InstrumentRequest& request) {
  v1::InspectRequest reading;
  reading.set_path(request.path());
  *reading.mutable_flags() = request.flags();
  reading.set_compile_commands(request.compile_commands());
  std::unique_ptr<ParsedSource> parsed;
  readAsBuilt(buildFor(reading), [&](const Build& build) {
    parsed = std::make_unique<ParsedSource>(
        translatedForTuning(gatherUserSource(request.path(), build).source),
        v1::FLOATING_POINT_STRICT);
  });
  ParsedSource& source = *parsed;
  if (source.xfors()) {
    throw InputError({{request.path()},
                      "no compiler builds xfor loops",
                      "profile the C that `tunectl xfor` makes of this file"});
  }
  const splice::TunedFile& file = source.file();
  const splice::LineTable lines(file.original());
  const auto lineAt = [&](size_t offset) {
    return file.placeAsRead(lines.locate(file.path(), offset)).line;
  };

  v1::InstrumentReply reply;
  *reply.mutable_flags() = source.source().flags();
  reply.set_was_tuned(!file.tunedFunctions().empty());
  // At one offset, a block closes before the next opens.
  std::multimap<std::pair<size_t, bool>, std::string> insertions;
  for (const std::string& function : source.unit().definedFunctions()) {
    for (const Nest& nest : withPlacesAsRead(file, [&] { return nestsOf(source, function); })) {
      insertions.emplace(
          std::pair(nest.begin, true),
          fmt::format("{}#line {}\n", probeFor(nest, request.first_nest() + reply.nests_size()),
                      lineAt(nest.begin)));
      insertions.emplace(std::pair(nest.end, false), " }");
      v1::InstrumentReply::Nest& message = *reply.add_nests();
      message.set_function(function);
      message.set_line(lineAt(nest.begin));
      message.set_last_line(lineAt(nest.end - 1));
      message.set_obstacle(nest.obstacle);
      for (const auto& [name, value] : nest.sizes) message.add_sizes(name);
    }
  }
  std::string& text = *reply.mutable_text() =
      fmt::format("#line 1 {}\n", codegen::quoted(request.path()));
  size_t copied = byteOrderMarkLength(file.original());
  for (const auto& [place, addition] : insertions) {
    text += file.original().substr(copied, place.first - copied) + addition;
    copied = place.first;
  }
  text += file.original().substr(copied);
  return reply;
}

}  // namespace tunectl::engine
