#include <fmt/core.h>
#include <google/protobuf/util/json_util.h>

#include <filesystem>

#include "base/byte_order_mark.h"
#include "base/files.h"
#include "client/commands.h"
#include "client/connection.h"
#include "client/output.h"
#include "proto/refusal.h"
#include "report/summary.h"

namespace tunectl::client {
namespace {

v1::ExportedResults readResults(const std::string& path) {
  constexpr uintmax_t kMostBytes = 1 << 30;
  std::error_code error;
  if (std::filesystem::file_size(path, error) > kMostBytes) {
    throw InputError(Diagnostic{
        {path},
        error ? "cannot read it: " + error.message() : "it is larger than the limit of 1 GiB"});
  }
  std::string text = readFile(path);
  text.erase(0, byteOrderMarkLength(text));
  v1::ExportedResults results;
  if (const auto status = google::protobuf::util::JsonStringToMessage(text, &results);
      !status.ok()) {
    throw InputError(
        {{path},
         "it holds no results that this release can read: " + status.message().ToString(),
         "write it with `tunectl export --results`"});
  }
  return results;
}

}  // namespace

Exit importResults(const Arguments& arguments) {
  const v1::ExportedResults all = readResults(arguments.file);
  Connection connection(arguments);
  connection.tokens();  // Fails for anyone but an admin, once and not for each result.
  Json list = Json::array();
  Exit exit = Exit::Done;
  for (const v1::ExportedResult& exported : all.results()) {
    const v1::Job& job = exported.job();
    const std::string name = fmt::format("{} with {}, on {}", job.key().function(),
                                         describeKey(job.key()), job.machine().machine_class());
    Json& row = list.emplace_back(Json{{"function", job.key().function()}, {"job_id", nullptr}});
    try {
      const int64_t id = connection.import(exported).job_id();
      if (id != 0) row["job_id"] = id;
      if (!arguments.json)
        printResult(
            fmt::format("{}: {}\n", name,
                        id == 0 ? "the stored result is as good" : fmt::format("now job {}", id)));
    } catch (const Refusal& refusal) {
      printLine(fmt::format("{} was refused:\n{}", name, refusal.what()));
      row["error"] = refusal.what();
      exit = Exit::BadInput;
    }
  }
  if (arguments.json) printJson({{"results", list}});
  return exit;
}

}  // namespace tunectl::client
