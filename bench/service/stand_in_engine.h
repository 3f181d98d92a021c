#pragma once

namespace tunectl::bench {

/// Serves proto/engine.proto on standard input and output with made-up recipes, at no cost. They
/// are as long as a real matrix product's, and have as many decisions.
void serveAsEngine();

}  // namespace tunectl::bench
