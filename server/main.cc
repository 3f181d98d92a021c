#include "base/daemon.h"
#include "server/serve.h"

int main(int argc, char** argv) {
  tunectl::server::ServerOptions options;
  return tunectl::runDaemon(
      {.name = "tune-server",
       .summary = "Holds tunectl's jobs and results, and hands trials to workers.",
       .flags = {{"--listen", &options.address, "ADDRESS", "unix:PATH or HOST:PORT", true},
                 {"--db", &options.database, "FILE", "The database; made if need be", true},
                 {"--private", &options.isPrivate, "",
                  "Run a worker when there is work, and end when idle"}},
       .run = [&](const std::stop_token& stop) { tunectl::server::serve(options, stop); }},
      argc, argv);
}
