#include "base/daemon.h"
#include "worker/work.h"

int main(int argc, char** argv) {
  tunectl::worker::WorkerOptions options;
  return tunectl::runDaemon(
      {.name = "tune-worker",
       .summary = "Compiles, verifies and times candidates for a tune-server.",
       .flags =
           {{"--server", &options.server, "ADDRESS", "unix:PATH or HOST:PORT", true},
            {"--node", &options.node, "NAME",
             "Workers of one node take turns (default: the host's name)"},
            {"--memory", &options.memoryMebibytes, "MIB",
             "What a kernel may use (default: 3/4 of the machine's)"},
            {"--allow-cc", &options.allowedCompilers, "'COMPILER FLAG...'",
             "Lets jobs build with this compiler and flags that match these patterns; repeat it"}},
       .run = [&](const std::stop_token& stop) { tunectl::worker::work(options, stop); }},
      argc, argv);
}
