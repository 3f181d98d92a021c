#pragma once

#include <filesystem>

#include "base/host.h"
#include "tests/service/site.h"

namespace tunectl {

/// A site with a user's project in a folder of its own, and tunectl in PATH.
class Project : public Site {
 protected:
  Project() {
    std::filesystem::create_directory(path(""));
    environment["PATH"] =
        TUNECTL_BIN_DIR ":" + environmentVariable("PATH") + ':' + scratch.path("bin");
    environment["CCACHE_DIR"] = scratch.path("ccache");
  }

  std::string path(const std::string& name) const { return scratch.path("my project/" + name); }
  void write(const std::string& name, const std::string& text) const {
    scratch.write("my project/" + name, text);
  }

  std::unique_ptr<Process> startScript(const std::string& script) const {
    return startProgram({"sh", "-ec", "cd 'my project'; " + script});
  }
  ProgramResult attempt(const std::string& script) const { return finish(*startScript(script)); }

  /// Expects success, and returns its standard output.
  std::string run(const std::string& script) const {
    const ProgramResult result = attempt(script);
    EXPECT_TRUE(result.status.succeeded()) << script << '\n' << result.output << result.errors;
    return result.output;
  }
  Json report(const std::string& script) const { return Json::parse(run(script)); }

  /// Expects that status, and returns its standard error.
  std::string refusal(const std::string& script, int status = 2) const {
    const ProgramResult result = attempt(script);
    EXPECT_EQ(result.status.code, status) << script << '\n' << result.output << result.errors;
    return result.errors;
  }
};

}  // namespace tunectl
