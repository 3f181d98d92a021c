#include "engine/inspect.h"

#include <algorithm>
#include <filesystem>
#include <optional>

#include "base/hash.h"
#include "compiler/harness/sizes.h"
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

class Inspection {
 public:
  Inspection(ParsedSource& source, const v1::InspectRequest& request)
      : source_(source), request_(request) {
    common_.set_threads(std::max(1, request.threads()));
    common_.set_floating_point(request.floating_point());
    common_.set_cold(request.cold());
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
      spec.set_keeps_to_xfor(request_.has_keeps_to_xfor() ? request_.keeps_to_xfor()
                                                          : hasHoles(spec.function()));
      kernel.set_meaning(meaningOfCall(source_, spec));
      *spec.mutable_source() = source_.source();
      *kernel.mutable_spec() = std::move(spec);
    }
    reply.set_file_text(source_.file().textAsRead());
    return reply;
  }

 private:
  bool hasHoles(const std::string& function) {
    return std::ranges::any_of(source_.kernel(function).regions,
                               [](const ir::Region& region) { return !region.holes.empty(); });
  }

  void describe(const std::string& function, v1::InspectedKernel& kernel) {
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
    const size_t colon = init.rfind(':');
    const std::string path = colon == std::string::npos ? request_.path() : init.substr(0, colon);
    const std::string function = colon == std::string::npos ? init : init.substr(colon + 1);
    if (path.empty() || function.empty()) {
      throw InputError("--init takes FUNCTION or FILE.c:FUNCTION, not '" + init + "'");
    }
    std::error_code missing;
    if (std::filesystem::equivalent(path, request_.path(), missing)) {
      meaningOf(source_, function);  // Its absence is a better error than any that would follow.
    } else {
      const auto& flags = source_.source().flags();
      *common_.mutable_init_source() = gatherUserSource(path, {flags.begin(), flags.end()}).source;
      meaningOf(ParsedSource(common_.init_source(), request_.floating_point()), function);
    }
    common_.set_init_function(function);
  }

  std::vector<std::string> namedFunctions() const {
    if (!request_.functions().empty()) {
      return {request_.functions().begin(), request_.functions().end()};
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
    const ir::Kernel& kernel = source_.kernel(spec.function());
    // The model's errors name lines on disk already, and must not be moved twice.
    std::optional<InputError> unmodelled;
    const harness::WorkEstimate work = [&](const ir::Sizes& sizes) {
      unmodelled = refusalOf([&] { source_.compiler(kernel.function); });
      if (unmodelled) throw InputError(*unmodelled);
      return source_.compiler(kernel.function).estimateWork(sizes);
    };
    const auto refusal = refusalOf([&] {
      withPlacesAsRead(source_.file(),
                       [&] { harness::settleSizes(source_.unit(), kernel, work, spec); });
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
  v1::KernelSpec common_;  ///< What the calls of all functions share.
};

}  // namespace

std::string meaningOfCall(const ParsedSource& source, const v1::KernelSpec& spec) {
  std::string meanings = meaningOf(source, spec.function());
  if (spec.has_init_source()) {
    meanings +=
        meaningOf(ParsedSource(spec.init_source(), spec.floating_point()), spec.init_function());
  } else if (!spec.init_function().empty()) {
    meanings += meaningOf(source, spec.init_function());
  }
  return sha256(meanings);
}

v1::InspectReply inspectKernels(ParsedSource& source, const v1::InspectRequest& request) {
  return Inspection(source, request).reply();
}

}  // namespace tunectl::engine
