#pragma once

#include <string>

namespace CLI {
class App;
}

namespace tunectl {

/// A program's manual page in roff, with its flags and commands as `--help` has them. `more` is
/// further sections, in roff.
std::string manualOf(const CLI::App& app, const std::string& more);

}  // namespace tunectl
