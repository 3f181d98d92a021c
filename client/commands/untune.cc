#include "client/commands.h"
#include "client/kernel_flags.h"
#include "client/output.h"
#include "proto/engine_child.h"

namespace tunectl::client {

Exit untune(const Arguments& arguments) {
  checkOutputPath(arguments);
  v1::UntuneRequest request;
  request.set_path(arguments.file);
  *request.mutable_functions() = inspectRequest(arguments.file, arguments.kernel).functions();
  deliverSource(arguments, EngineChild().untune(request), Json::object());
  return Exit::Done;
}

}  // namespace tunectl::client
