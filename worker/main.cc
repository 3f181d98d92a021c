#include "base/daemon.h"
#include "worker/work.h"

int main(int argc, char** argv) {
  tunectl::worker::WorkerOptions options;
  return tunectl::runDaemon(
      {.name = "tune-worker",
       .summary = "Compiles, verifies and times candidates for a tune-server.",
       .flags = {{"--server", &options.server.address, "ADDRESS",
                  "unix:PATH or HOST:PORT (default: $TUNECTL_SERVER)"},
                 {"--token-file", &options.server.tokenFile, "FILE",
                  "A worker's token (default: $TUNECTL_TOKEN, or $TUNECTL_TOKEN_FILE)"},
                 {"--ca", &options.server.caFile, "FILE",
                  "The server's certificate (default: $TUNECTL_CA)"},
                 {"--node", &options.node, "NAME",
                  "Workers of one node take turns (default: the host's name)"},
                 {"--memory", &options.memoryMebibytes, "MIB",
                  "What a kernel may use (default: 3/4 of what the worker may)"},
                 {"--idle-exit", &options.idleExit, "TIME", "Leave after so long without a job"},
                 {"--allow-cc", &options.allowedCompilers, "'COMPILER FLAG...'",
                  "Also lets jobs build with this compiler and flags that match these; repeat it"},
                 {"--readable", &options.readable, "DIR",
                  "Lets compilers and kernels read this folder; repeat it"},
                 {"--unconfined", &options.unconfined, "",
                  "Run even where submitted code cannot be confined"},
                 {"--private", &options.isPrivate, "",
                  "Serve a private server, with any compiler"}},
       .run = [&](const std::stop_token& stop) { tunectl::worker::work(options, stop); }},
      argc, argv);
}
