#include "engine/inspect.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <optional>

#include "base/hash.h"
#include "base/language.h"
#include "compiler/fortran/host/sites.h"
#include "compiler/harness/sizes.h"
#include "compiler/ir/lists.h"
#include "engine/fortran/reading.h"
#include "engine/lifted_loops.h"
#include "engine/meaning.h"
#include "engine/parsed_source.h"
#include "engine/user_files.h"
#include "engine/xfor_source.h"

namespace tunectl::engine {
namespace {

/// Runs `work`, and returns the user's error that stopped it.
std::optional<InputError> refusalOf(const std::function<void()>& work) {
  try {
    work();
    return std::nullopt;
  } catch (const InputError& error) {
    return error;
  }
}

/// No job or lock holds it, unlike its hash, so a server takes it as proof that a caller has the
/// kernel.
std::string proofOfCall(const ParsedSource& source, const v1::KernelSpec& spec) {
  std::string meanings = meaningOf(source, spec.function(), spec.threads());
  if (spec.has_init_source()) {
    meanings += meaningOf(ParsedSource(spec.init_source(), spec.floating_point()),
                          spec.init_function(), spec.threads());
  } else if (!spec.init_function().empty()) {
    meanings += meaningOf(source, spec.init_function(), spec.threads());
  }
  return meanings;
}

class Inspection {
 public:
  Inspection(ParsedSource& source, const v1::InspectRequest& request, const Build& build)
      : source_(source), request_(request), build_(build) {
    common_.set_threads(std::max(1, request.threads()));
    common_.set_floating_point(request.floating_point());
    common_.set_cold(request.cold());
    common_.set_target(request.target());
    if (!request.init().empty()) findInitialiser();
  }

  v1::InspectReply reply() {
    const bool takesAll = request_.every_function() && request_.functions().empty();
    std::vector<std::string> functions = takesAll ? tunableFunctions() : std::vector<std::string>();
    if (functions.empty()) functions = namedFunctions();

    v1::InspectReply reply;
    for (v1::KernelSpec& spec : callsOf(functions)) {
      v1::InspectedKernel& kernel = *reply.add_kernels();
      if (!takesAll) describe(spec.function(), kernel);
      if (!request_.lines().empty()) keepToLines(spec, kernel);
      spec.set_keeps_to_xfor(request_.has_keeps_to_xfor() ? request_.keeps_to_xfor()
                                                          : hasHoles(spec.function()));
      kernel.set_proof(proofOfCall(source_, spec));
      kernel.set_meaning(sha256(kernel.proof()));
      *spec.mutable_source() = source_.source();
      *kernel.mutable_spec() = std::move(spec);
    }
    reply.set_file_text(source_.isFortran() ? source_.source().fortran().text()
                                            : source_.file().textAsRead());
    return reply;
  }

 private:
  bool hasHoles(const std::string& function) {
    return std::ranges::any_of(source_.kernel(function).regions,
                               [](const ir::Region& region) { return !region.holes.empty(); });
  }

  int regionAt(int line, const std::string& function) {
    const splice::TunedFile& file = source_.file();
    const splice::LineTable lines(file.original());
    const auto lineAt = [&](size_t offset) {
      return file.placeAsRead(lines.locate(file.path(), offset)).line;
    };
    const auto linesOf = [&](const host::CallSite& site) {
      if (!source_.isFortran()) return std::pair(lineAt(site.begin), lineAt(site.end - 1));
      const v1::LineRange range =
          fortran::siteAt(source_.passage(function), site.begin, site.end)->lines;
      return std::pair(range.first(), range.last());
    };
    const std::vector<host::CallSite>& sites = source_.binding(function).sites;
    for (int region = 0; region < std::ssize(sites); ++region) {
      const auto [first, last] = linesOf(sites[region]);
      if (first <= line && line <= last) return region;
    }
    throw InputError({{request_.path(), line},
                      fmt::format("'{}' has no nest on this line that can be tuned", function),
                      "give --line the line of a loop; `tunectl candidates` lists them"});
  }

  void keepToLines(v1::KernelSpec& spec, v1::InspectedKernel& kernel) {
    for (const int line : request_.lines()) {
      const int region = regionAt(line, spec.function());
      if (std::ranges::count(spec.regions(), region) == 0) spec.add_regions(region);
    }
    if (!spec.init_function().empty() || !LiftedLoops::areNeededFor(source_, spec.function()))
      return;
    const auto refusal = refusalOf([&] {
      const LiftedLoops lifted(source_, spec);
      spec.mutable_regions()->Assign(lifted.regions().begin(), lifted.regions().end());
      spec.set_is_lifted(true);
    });
    if (refusal) {
      kernel.add_notes(render({source_.kernel(spec.function()).location,
                               "the whole function is run, since its loops cannot be lifted out: " +
                                   refusal->diagnostic().cause},
                              "note"));
    }
    for (const int line : request_.lines()) {
      if (std::ranges::count(spec.regions(), regionAt(line, spec.function())) == 0)
        kernel.add_left_lines(line);
    }
  }

  void requireWidePointers() const {
    for (const std::string& flag : build_.flags) {
      if (flag != "-m16" && flag != "-m32" && flag != "-mx32") continue;
      throw InputError({{request_.path()},
                        "it is built with " + flag + ", and tuned loops need 64 bits",
                        "such a build keeps the original loops"});
    }
  }

  void describe(const std::string& function, v1::InspectedKernel& kernel) {
    requireWidePointers();
    const Compiler& compiler = source_.compiler(function);
    requireFillable(source_, function);
    for (const Diagnostic& note : notesOnOrder(source_, function))
      kernel.add_notes(render(note, "note"));
    if (const std::string& note = source_.source().note(); !note.empty()) {
      kernel.add_notes(render({{request_.path()}, note}, "note"));
    }
    for (const Diagnostic& note : compiler.kernel().notes) kernel.add_notes(render(note, "note"));
    kernel.set_outline(compiler.outline());
  }

  void findInitialiser() {
    const std::string& init = request_.init();
    const size_t colon = fileEndIn(init);
    const std::string path = colon == std::string::npos ? request_.path() : init.substr(0, colon);
    const std::string function = colon == std::string::npos ? init : init.substr(colon + 1);
    if (path.empty() || function.empty()) {
      throw InputError("--init takes FUNCTION or FILE:FUNCTION, not '" + init + "'");
    }
    if (isFortranName(path)) {
      throw InputError(
          "--init takes a function in C, and not one in Fortran",
          "write it as FILE.c:FUNCTION, or let `tunectl optimize` capture the real data");
    }
    std::error_code missing;
    if (std::filesystem::equivalent(path, request_.path(), missing)) {
      meaningOf(source_, function);  // Its absence is a better error than any that would follow.
    } else {
      readAsBuilt(build_, [&](const Build& build) {
        *common_.mutable_init_source() = gatherUserSource(path, build).source;
        meaningOf(ParsedSource(common_.init_source(), request_.floating_point()), function);
      });
    }
    common_.set_init_function(function);
  }

  std::vector<std::string> namedFunctions() const {
    if (source_.isFortran())
      return passagesNamed(source_, {request_.functions().begin(), request_.functions().end()});
    if (!request_.functions().empty()) {
      const frontend::Unit& unit = source_.unit();
      return mapped(request_.functions(), [&](const std::string& given) {
        return withPlacesAsRead(source_.file(),
                                [&] { return unit.nameOf(unit.definition(given)); });
      });
    }
    return withPlacesAsRead(source_.file(), [&] { return source_.unit().defaultFunctions(); });
  }

  std::vector<std::string> tunableFunctions() {
    std::vector<std::string> functions = source_.unit().definedFunctions();
    std::erase_if(functions, [&](const std::string& function) {
      return refusalOf([&] { settled(unsettled(function)); }).has_value();
    });
    return functions;
  }

  v1::KernelSpec unsettled(const std::string& function) const {
    v1::KernelSpec spec = common_;
    spec.set_function(function);
    return spec;
  }

  v1::KernelSpec settled(v1::KernelSpec spec) {
    const std::string function = spec.function();
    const host::BoundKernel& bound = source_.bound(function);
    // For the shapes of its arrays. The whole source comes later.
    if (source_.isFortran())
      *spec.mutable_source()->mutable_fortran()->add_passages() = source_.passage(function);
    // The model's errors name lines on disk already, and must not be moved twice.
    std::optional<InputError> unmodelled;
    const harness::WorkEstimate work = [&](const ir::Sizes& sizes) {
      unmodelled = refusalOf([&] { source_.compiler(function); });
      if (unmodelled) throw InputError(*unmodelled);
      return source_.compiler(function).estimateWork(sizes);
    };
    const auto refusal = refusalOf([&] {
      withPlacesAsRead(source_.file(),
                       [&] { harness::settleSizes(source_.unit(), bound, work, spec); });
    });
    if (refusal) throw InputError(unmodelled.value_or(*refusal));
    return spec;
  }

  /// Gives a size or a setting to each function that takes it, of which there must be one.
  void share(std::vector<v1::KernelSpec>& specs, const std::function<void(v1::KernelSpec&)>& give) {
    std::vector<InputError> refusals;
    for (v1::KernelSpec& spec : specs) {
      v1::KernelSpec probe = unsettled(spec.function());
      give(probe);
      const auto refusal = specs.size() > 1 ? refusalOf([&] { settled(probe); }) : std::nullopt;
      if (refusal) {
        refusals.push_back(*refusal);
      } else {
        give(spec);
      }
    }
    if (refusals.size() == specs.size()) throw InputError(refusals.front());
  }

  std::vector<v1::KernelSpec> callsOf(const std::vector<std::string>& functions) {
    std::vector<v1::KernelSpec> specs;
    specs.reserve(functions.size());
    for (const std::string& function : functions) specs.push_back(unsettled(function));
    for (const v1::Size& size : request_.sizes()) {
      share(specs, [&](v1::KernelSpec& spec) { *spec.add_sizes() = size; });
    }
    for (const v1::Setting& setting : request_.settings()) {
      share(specs, [&](v1::KernelSpec& spec) { *spec.add_settings() = setting; });
    }
    for (v1::KernelSpec& spec : specs) spec = settled(std::move(spec));
    return specs;
  }

  ParsedSource& source_;
  const v1::InspectRequest& request_;
  const Build& build_;
  v1::KernelSpec common_;  ///< What the calls of all functions share.
};

}  // namespace

std::string meaningOfCall(const ParsedSource& source, const v1::KernelSpec& spec) {
  return sha256(proofOfCall(source, spec));
}

v1::InspectReply inspectKernels(const v1::InspectRequest& request,
                                std::shared_ptr<ParsedSource>& source) {
  const Build build = buildFor(request);
  frontend::Gathered gathered;
  const std::optional<Diagnostic> note = readAsBuilt(build, [&](const Build& one) {
    gathered = gatherUserSource(request.path(), one);
    source = std::make_shared<ParsedSource>(translatedForTuning(gathered.source),
                                            request.floating_point());
  });
  v1::InspectReply reply = Inspection(*source, request, build).reply();
  if (note) reply.mutable_kernels(0)->add_notes(render(*note, "note"));
  for (const std::string& word : build.compiler) reply.add_compiler(word);
  for (const std::string& path : gathered.absent) reply.add_absent(path);
  return reply;
}

}  // namespace tunectl::engine
