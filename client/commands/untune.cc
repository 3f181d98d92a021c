#include "base/descriptor.h"
#include "base/files.h"
#include "client/commands.h"
#include "client/kernel_flags.h"
#include "client/output.h"
#include "client/output_file.h"
#include "proto/engine_child.h"

namespace tunectl::client {

Exit untune(const Arguments& arguments) {
  const OutputFile output(arguments.output, OutputFile::Kind::Source, arguments);
  v1::UntuneRequest request;
  request.set_path(arguments.file);
  *request.mutable_functions() = inspectRequest(arguments.file, arguments.kernel).functions();
  const std::string text = EngineChild().untune(request);
  if (!arguments.inPlace && arguments.output.empty()) {
    deliverSource(arguments, text, Json::object());
    return Exit::Done;
  }
  if (!arguments.inPlace) {
    output.write(text);
  } else if (text != readFile(arguments.file)) {
    // The one write to a source, which takes out nothing but what tunectl put in.
    writeFileAtomically(arguments.file, [&](int file) {
      writeAll(file, text);
      makeEditable(file);
    });
  }
  if (arguments.json)
    printJson({{"output", arguments.inPlace ? arguments.file : arguments.output}});
  return Exit::Done;
}

}  // namespace tunectl::client
