#include <fmt/core.h>

#include <filesystem>

#include "base/language.h"
#include "client/commands.h"
#include "client/kernel_file.h"
#include "client/kernel_flags.h"
#include "client/output.h"
#include "compiler/host/call_site.h"
#include "meter/machine.h"
#include "report/json.h"
#include "report/text.h"

namespace tunectl::client {
namespace {

namespace fs = std::filesystem;

void makeFolder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) {
    throw InputError(fmt::format("--emit {}: {}", folder.string(), error.message()),
                     "name a folder that you can write to");
  }
}

fs::path emit(const Arguments& arguments, KernelFile& file, const std::string& function,
              const std::string& recipe, size_t rank) {
  const v1::LowerReply lowered = file.engine().lower(recipe);
  const std::string command =
      commandLine("apply", arguments.file, forFunction(arguments.kernel, function));
  fs::path path =
      fs::path(arguments.emitDirectory) /
      fmt::format("{}-{:03}{}", host::identifierFor(function), rank, endingFor(arguments.file));
  writeSource(path,
              file.splice({tunedFunction(function, lowered.code(), lowered.recipe(), command)}),
              arguments);
  return path;
}

std::string describe(const v1::InspectedKernel& kernel, const v1::Machine& machine,
                     const std::vector<v1::Candidate>& candidates) {
  std::vector<std::vector<std::string>> rows = {{"#"}};
  for (int level = 1; level <= machine.cache_bytes_size(); ++level) {
    rows[0].push_back(fmt::format("INTO L{}", level));
  }
  rows[0].emplace_back("RECIPE");
  for (const v1::Candidate& candidate : candidates) {
    std::vector<std::string> row = {std::to_string(rows.size())};
    for (const double bytes : candidate.predicted_traffic_bytes()) {
      row.push_back(formatBytes(bytes));
    }
    row.resize(rows[0].size() - 1, "-");
    row.push_back(candidate.recipe());
    rows.push_back(row);
  }
  return fmt::format("{} with {}, on {}\n\n{}\nTraffic as the model predicts it, not measured:\n{}",
                     kernel.spec().function(), formatSizes(kernel.spec().sizes(), true),
                     machine.machine_class(), kernel.outline(), formatTable(rows));
}

}  // namespace

Exit candidates(const Arguments& arguments) {
  KernelFile file(arguments);
  file.printNotes();
  const bool emitting = !arguments.emitDirectory.empty();
  if (emitting) makeFolder(arguments.emitDirectory);
  const v1::Machine machine = meter::describeMachine();

  Json report = {{"machine_class", machine.machine_class()}, {"candidates", Json::array()}};
  std::string text;
  for (const v1::InspectedKernel& kernel : file.kernels()) {
    const std::string& function = kernel.spec().function();
    file.engine().open(kernel.spec(), machine, arguments.seed);
    const std::vector<v1::Candidate> found = file.engine().candidates(
        arguments.sample.value_or(arguments.top), arguments.sample.has_value());
    text += (text.empty() ? "" : "\n") + describe(kernel, machine, found);
    report["kernels"].push_back({{"function", function},
                                 {"sizes", sizesJson(kernel.spec().sizes())},
                                 {"outline", kernel.outline()}});
    for (size_t i = 0; i < found.size(); ++i) {
      Json entry = {{"function", function},
                    {"recipe", found[i].recipe()},
                    {"predicted", predictionJson(found[i])}};
      if (emitting) entry["file"] = emit(arguments, file, function, found[i].recipe(), i + 1);
      report["candidates"].push_back(entry);
    }
  }
  if (arguments.json) {
    printJson(report);
  } else {
    printResult(text);
  }
  return Exit::Done;
}

}  // namespace tunectl::client
