#include "client/commands.h"
#include "client/kernel_flags.h"
#include "client/output.h"
#include "proto/engine_child.h"

namespace tunectl::client {

Exit xfor(const Arguments& arguments) {
  checkOutputPath(arguments);
  const v1::InspectReply reply =
      EngineChild().translate(inspectRequest(arguments.file, arguments.kernel));
  const auto& notes = reply.kernels(0).notes();
  for (const std::string& note : notes) printLine(note);
  deliverSource(arguments, reply.file_text(), {{"notes", notes}});
  return Exit::Done;
}

}  // namespace tunectl::client
