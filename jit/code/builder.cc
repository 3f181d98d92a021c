#include "jit/code/builder.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <ranges>

#include "base/byte_order_mark.h"
#include "base/hash.h"
#include "base/language.h"
#include "base/parts.h"
#include "compiler/frontend/unit.h"
#include "compiler/splice/tokens.h"
#include "compiler/splice/tuned_file.h"
#include "jit/code/unreached.h"
#include "jit/runtime/hooks.h"
#include "jit/runtime/libraries.h"
#include "proto/build_command.h"

namespace tunectl::jit {
namespace {

constexpr double kShortestCompileLimit = 20;

std::vector<harness::Assignment> settingsOf(const v1::KernelSpec& spec) {
  std::vector<harness::Assignment> settings;
  for (const v1::Setting& setting : spec.settings()) {
    const auto selector = harness::Selector::parse(setting.name());
    const auto value = harness::parseNumber(setting.value());
    if (!selector || !value) {
      throw InputError(fmt::format("cannot set '{}' to '{}'", setting.name(), setting.value()));
    }
    settings.push_back({*selector, *value});
  }
  return settings;
}

/// A value in double may have passed through float, so the narrowest type decides for all.
double relaxedTolerance(const ir::Kernel& kernel) {
  const bool hasFloats = std::ranges::any_of(kernel.regions, [](const ir::Region& region) {
    return std::ranges::count(region.arrays, ir::Scalar::Float, &ir::Array::element) > 0;
  });
  return hasFloats ? 1e-3 : 1e-9;
}

std::string withInsertions(std::string text, const v1::SourceFile& parsed,
                           std::vector<harness::Insertion> insertions,
                           const std::vector<harness::Insertion>& traps) {
  if (insertions.empty() && traps.empty()) return text;
  const std::string& path = parsed.path();
  const splice::TunedFile file(path, text);
  // They only save time, so an edited text does without.
  if (file.original().starts_with(parsed.text()))
    insertions.insert(insertions.end(), traps.begin(), traps.end());
  std::ranges::sort(insertions, {}, &harness::Insertion::offset);
  const splice::LineTable before(file.original());
  const splice::LineTable after(file.textAsRead());
  for (const auto& [offset, inserted] : insertions | std::views::reverse) {
    const Location place = file.placeAsRead(before.locate(path, offset));
    text.insert(after.offsetOf(place.line, place.column), inserted);
  }
  return text;
}

}  // namespace

Limits compileLimits(Limits limits) {
  limits.seconds = std::max(limits.seconds, kShortestCompileLimit);
  return limits;
}

Builder::Builder(v1::KernelSpec spec, const v1::UserCompiler& compiler) : spec_(std::move(spec)) {
  const frontend::Unit unit(spec_.source());
  const host::BoundKernel bound = unit.kernel(spec_.function());
  kernel_ = bound.kernel;
  if (areFlagsOfCpp(spec_.source().flags())) addCppLibrary(usesLibcxx(spec_.source().flags()));
  harness_ = harness::makeHarness(unit, spec_);
  // Insertions go into the text that was parsed, so an original that is another text gets none.
  const v1::Source& source = spec_.source();
  originalText_ = source.reference_text().empty() ? source.main().text() : source.reference_text();
  for (const v1::FortranPassage& passage : source.fortran().passages()) {
    if (passage.name() != spec_.function()) continue;
    originalText_ = joinedParts({originalText_, passage.reference(),
                                 fmt::format("{}\n", fmt::join(passage.types(), "\n"))});
    callOfReference_ = fmt::format("\n{} {{ {} }}\n", passage.head(), passage.reference_call());
  }
  if (source.reference_text().empty() && !source.has_fortran()) {
    insertions_ = harness::insertionsFor(unit, bound, spec_);
    traps_ = trapsInUnreached(unit, spec_.function());
  }
  usesOpenMp_ = !lacksOpenMp(compiler, spec_.source()) &&
                (!isDefault(compiler) || spec_.threads() > 1 ||
                 std::ranges::count(spec_.source().flags(), "-fopenmp") > 0 ||
                 harness::usesOpenMp(unit, spec_.function()));
}

ir::Sizes Builder::sizes() const {
  ir::Sizes sizes;
  for (const v1::Size& size : spec_.sizes()) sizes[size.name()] = size.value();
  return sizes;
}

v1::Source Builder::sourceForUserWith(const std::string& text) const {
  if (!spec_.source().has_fortran()) return sourceWith(text);
  const std::vector<std::string> parts = partsOf(text);
  v1::Source source = sourceWith(parts.at(2) + callOfReference_);
  source.clear_headers();
  source.mutable_fortran()->set_text(parts.at(1));
  return source;
}

v1::Source Builder::sourceWith(const std::string& whole) const {
  const std::string text = spec_.source().has_fortran() ? partsOf(whole).front() : whole;
  v1::Source source = spec_.source();
  source.mutable_main()->set_text(withInsertions(text, source.main(), insertions_, traps_) +
                                  harness_.kernelEntry);
  return withHooks(std::move(source));
}

v1::Source Builder::withHooks(v1::Source source) {
  std::string& text = *source.mutable_main()->mutable_text();
  if (areFlagsOfCpp(source.flags())) text.insert(byteOrderMarkLength(text), hookDeclarations());
  return source;
}

CompileOptions Builder::completed(CompileOptions options, const char* entry) const {
  options.entry = entry;
  options.openMp = usesOpenMp_;
  for (const harness::Buffer& buffer : harness_.inputs.buffers) {
    if (!buffer.symbol.empty()) options.sharedGlobals.insert(buffer.symbol);
  }
  return options;
}

CompileJob Builder::jobFor(const std::string& text, CompileOptions options,
                           const Limits& limits) const {
  CompileJob whole = {sourceWith(text), completed(std::move(options), harness::kKernelEntry)};
  if (!areFlagsOfCpp(spec_.source().flags())) return whole;
  const std::vector<splice::MarkedSpan> spans = splice::markedSpans("", text);
  const auto areHelpers = [](const splice::MarkedSpan& span) {
    return span.label.part == splice::Label::Part::Helpers;
  };
  const auto helpers = std::ranges::find_if(spans, areHelpers);
  // A file with several forms, or with other functions tuned, has no one bridge for a region.
  if (std::ranges::count_if(spans, areHelpers) != 1 ||
      text.find("tunectl_fit[]") != std::string::npos)
    return whole;

  CompileJob loops = {.options = whole.options};
  loops.options.entry = kBridgePrefix;
  loops.source.mutable_main()->set_path("loops.c");
  loops.source.mutable_main()->set_text(text.substr(helpers->begin, helpers->end - helpers->begin));
  for (const std::string& flag : spec_.source().flags()) {
    if (flag.starts_with("-f") && isPlainFlag(flag)) loops.source.add_flags(flag);
  }
  whole.options.leavesOutLoops = true;
  std::string key = fmt::format("{} {} {}", whole.options.contraction, whole.options.counting,
                                static_cast<int>(whole.options.locals));
  for (const splice::Token& token :
       splice::codeTokensOf(text.substr(0, helpers->begin) + text.substr(helpers->end)))
    key += ' ' + token.spelling;
  key = sha256(key);
  const Compiled* known = hosts_.find(key);
  loops.host = known ? *known : hosts_.add(key, compileAll({whole}, compileLimits(limits)).front());
  return loops;
}

Object Builder::compileKernel(const std::string& text, CompileOptions options,
                              const Limits& limits) const {
  return objectOf(
      compileAll({jobFor(text, std::move(options), limits)}, compileLimits(limits)).front());
}

Subject Builder::makeSubject(Object original, const Limits& limits, int cores) const {
  Subject subject{.inputs = harness_.inputs,
                  .kernel = kernel_,
                  .shapes = harness::shapesOf(spec_),
                  .settings = settingsOf(spec_),
                  .original = std::move(original),
                  .limits = limits,
                  .cold = spec_.cold(),
                  .meters = meter::takeInventory()};
  const auto pair = std::make_shared<std::optional<std::array<Object, 2>>>();
  subject.originalsWithLocalsSet = [this, limits, pair]() -> const std::array<Object, 2>& {
    const auto with = [&](Locals locals) {
      return compileKernel(originalText(), {.contraction = false, .locals = locals}, limits);
    };
    if (!*pair) *pair = {with(Locals::Zeros), with(Locals::Pattern)};
    return **pair;
  };
  const bool takesAllCores = subject.original.traits.parallel && spec_.threads() <= 1;
  subject.threads = takesAllCores ? cores : std::max(spec_.threads(), 1);
  if (spec_.floating_point() == v1::FLOATING_POINT_RELAXED) {
    subject.tolerance = relaxedTolerance(kernel_);
  }
  if (!harness_.initEntry.empty()) {
    v1::Source source = spec_.has_init_source() ? spec_.init_source() : spec_.source();
    source.mutable_main()->mutable_text()->append(harness_.initEntry);
    subject.initialiser = compile(
        withHooks(source),
        completed({.sharesStatics = !spec_.has_init_source()}, harness::kInitEntry), limits);
  }
  return subject;
}

}  // namespace tunectl::jit
