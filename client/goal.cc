#include "client/goal.h"

#include <algorithm>

#include "proto/build_command.h"
#include "proto/objective.h"

namespace tunectl::client {
namespace {

constexpr std::array<std::string_view, 6> kHeaderOptions = {"-I",         "-iquote",  "-isystem",
                                                            "-idirafter", "-include", "-imacros"};

}  // namespace

v1::Objective objectiveOf(const Arguments& arguments) {
  const auto named =
      std::ranges::find(kObjectives, arguments.objective, [](auto one) { return nameOf(one); });
  return named == kObjectives.end() ? v1::OBJECTIVE_TIME : *named;
}

v1::Strategy strategyOf(const Arguments& arguments) {
  if (arguments.strategy == "random") return v1::STRATEGY_RANDOM;
  return arguments.strategy == "no-ioub" ? v1::STRATEGY_WITHOUT_IOUB : v1::STRATEGY_GUIDED;
}

v1::UserCompiler compilerOf(const Arguments& arguments, const std::vector<std::string>& fromBuild) {
  v1::UserCompiler compiler;
  if (arguments.compiler == "") return compiler;
  if (!arguments.compiler && fromBuild.empty()) return defaultCompiler();
  compiler.set_required(arguments.compiler.has_value());
  const std::vector<std::string>& words = arguments.compiler ? arguments.kernel.command : fromBuild;
  for (size_t k = 0; k < words.size(); ++k) {
    // The headers travel with the source, and a worker cannot read these places.
    const auto* option = std::ranges::find_if(
        kHeaderOptions, [&](std::string_view one) { return words[k].starts_with(one); });
    if (option == kHeaderOptions.end()) {
      compiler.add_words(words[k]);
    } else if (words[k] == *option) {
      ++k;
    }
  }
  // The build's own command may read as the default does, but gets no OpenMP beyond its own.
  if (isDefault(compiler)) compiler.add_words("-fno-openmp");
  return compiler;
}

}  // namespace tunectl::client
