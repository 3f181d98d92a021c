#include "base/daemon.h"
#include "server/serve.h"

int main(int argc, char** argv) {
  using namespace tunectl;
  server::ServerOptions options;
  bool setsUp = false;
  return runDaemon(
      {.name = "tune-server",
       .summary = "Holds tunectl's jobs and results, and hands trials to workers.",
       .flags = {{"--listen", &options.address, "ADDRESS",
                  "unix:PATH, or HOST:PORT with TLS and tokens", true},
                 {"--db", &options.database, "FILE", "The database; made if need be", true},
                 {"--http", &options.http, "HOST:PORT", "Serve the dashboard and /metrics here"},
                 {"--setup", &setsUp, "",
                  "Make a key, a certificate and first tokens for TCP, and end"},
                 {"--reissue", &options.reissued, "PART",
                  "With --setup, replace the certificate, or the admin or worker token"},
                 {"--host", &options.hostNames, "NAME",
                  "A name or address by which others reach the server; repeat it"},
                 {"--tls-cert", &options.certificate, "FILE",
                  "Default: server.crt beside the database"},
                 {"--tls-key", &options.key, "FILE", "Default: server.key beside the database"},
                 {"--unconfined", &options.unconfined, "",
                  "Run even where submitted code cannot be confined"},
                 {"--private", &options.isPrivate, "",
                  "Run a worker when there is work, and end when idle"}},
       .run =
           [&](const std::stop_token& stop) {
             setsUp ? server::setUp(options) : server::serve(options, stop);
           }},
      argc, argv);
}
