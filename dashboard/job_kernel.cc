#include "dashboard/job_kernel.h"

#include <google/protobuf/util/json_util.h>

#include "base/error.h"
#include "base/parts.h"
#include "proto/build_command.h"
#include "proto/records.h"

namespace tunectl::dashboard {
namespace {

std::string applyCommandFor(const std::string& submitCommand) {
  constexpr std::string_view kSubmit = "tunectl submit ";
  return submitCommand.starts_with(kSubmit)
             ? "tunectl apply " + submitCommand.substr(kSubmit.size())
             : submitCommand;
}

}  // namespace

const std::string& originalOf(const v1::KernelSpec& spec) { return textAsWritten(spec.source()); }

JobKernel::JobKernel(v1::Job job, Fetch fetch, bool isConfined, Extent extent)
    : job_(std::move(job)), fetch_(std::move(fetch)), extent_(extent), engine_(isConfined) {
  engine_.open(fetch_(job_).spec(), job_.machine(), 0);
}

std::string JobKernel::fileOf(const v1::Trial& trial) {
  for (const v1::Result* result : resultsOf(job_)) {
    if (result->trial() == trial.number())
      return storedFile(answerFor(job_, result->objective()).value());
  }
  const v1::LowerReply lowered = engine_.lower(trial.candidate().recipe());
  return splice(&lowered.code(), lowered.recipe(), applyCommandFor(job_.options().command()));
}

Json JobKernel::spaceOf(const v1::Trial& trial) {
  google::protobuf::util::JsonPrintOptions options;
  options.always_print_primitive_fields = true;
  options.preserve_proto_field_names = true;
  std::string text;
  const auto status = google::protobuf::util::MessageToJsonString(
      engine_.iterationSpace(trial.candidate().recipe()), &text, options);
  if (!status.ok()) throw InternalError(status.ToString());
  return Json::parse(text);
}

std::string JobKernel::storedFile(const v1::Job& answer) {
  const v1::StoredCode stored = fetch_(answer);
  return splice(stored.has_code() ? &stored.code() : nullptr, answer.result().recipe(),
                answer.options().command());
}

std::string JobKernel::splice(const v1::TunedCode* code, const std::string& recipe,
                              const std::string& command) {
  v1::SpliceRequest request;
  v1::SpliceRequest::Function& function = *request.add_functions();
  function.set_name(job_.key().function());
  if (code != nullptr) *function.mutable_code() = *code;
  function.set_recipe(recipe);
  function.set_command(command);
  *function.mutable_machine() = job_.machine();
  request.set_as_excerpt(extent_ == Extent::Function);
  return shownAsOne(engine_.splice(request));
}

}  // namespace tunectl::dashboard
