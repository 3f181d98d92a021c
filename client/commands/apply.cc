#include "client/commands.h"
#include "client/kernel_file.h"
#include "client/kernel_flags.h"
#include "client/output.h"

namespace tunectl::client {

Exit apply(const Arguments& arguments) {
  checkUtf8("--recipe", arguments.recipe);
  checkOutputPath(arguments);
  KernelFile file(arguments);
  file.printNotes();
  const v1::KernelSpec& spec = file.kernels().front().spec();
  if (!arguments.stage.empty()) {
    const std::string text = file.print(arguments.stage, arguments.recipe);
    arguments.json
        ? printJson({{"function", spec.function()}, {"stage", arguments.stage}, {"text", text}})
        : printResult(text);
    return Exit::Done;
  }
  const v1::LowerReply lowered = file.lower(arguments.recipe);
  const std::string command = commandLine("apply", arguments.file, arguments.kernel);
  deliverSource(
      arguments,
      file.splice({tunedFunction(spec.function(), lowered.code(), lowered.recipe(), command)}),
      {{"function", spec.function()}, {"recipe", lowered.recipe()}});
  return Exit::Done;
}

}  // namespace tunectl::client
