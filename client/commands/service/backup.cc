#include <fmt/core.h>
#include <sys/stat.h>

#include "base/descriptor.h"
#include "client/commands.h"
#include "client/connection.h"
#include "client/output.h"
#include "client/output_file.h"
#include "report/text.h"

namespace tunectl::client {

Exit backup(const Arguments& arguments) {
  const OutputFile output(arguments.output, OutputFile::Kind::Data, arguments);
  output.check();
  Connection connection(arguments);
  connection.tokens();       // Fails for anyone but an admin, before the file is touched.
  umask(S_IRWXG | S_IRWXO);  // It holds everyone's source.
  size_t bytes = 0;
  output.write([&](int file) {
    connection.backUp([&](std::string_view piece) {
      writeAll(file, piece);
      bytes += piece.size();
    });
  });
  if (arguments.json) {
    printJson({{"output", arguments.output}, {"bytes", bytes}});
  } else {
    printResult(
        fmt::format("Wrote {}, {}\n", arguments.output, formatBytes(static_cast<double>(bytes))));
  }
  return Exit::Done;
}

}  // namespace tunectl::client
