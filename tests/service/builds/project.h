#pragma once

// A copy of examples/project, and a shell in it.

#include <filesystem>

#include "base/host.h"
#include "tests/service/scripted_worker.h"

namespace tunectl {

inline int countIn(const std::string& text, const std::string& word) {
  int count = 0;
  for (size_t at = 0; (at = text.find(word, at)) != std::string::npos; ++at) ++count;
  return count;
}

class Project : public Site {
 protected:
  Project() {
    std::filesystem::copy(TUNECTL_SOURCE_DIR "/examples/project", scratch.path("my project"),
                          std::filesystem::copy_options::recursive);
    std::filesystem::create_directory_symlink(TUNECTL_BIN_DIR, scratch.path("bin"));
    environment["CFLAGS"] = "-DTUNECTL_TRACE -Wall -Wextra -Werror";
    environment["CMAKE_PREFIX_PATH"] = TUNECTL_BIN_DIR "/..";
    environment["PATH"] =
        TUNECTL_BIN_DIR ":" + environmentVariable("PATH") + ':' + scratch.path("bin");
  }

  ProgramResult attempt(const std::string& script) const {
    return finish(*startProgram({"sh", "-ec", "cd 'my project'; exec 2>&1; " + script}));
  }

  /// Returns all that it printed.
  std::string run(const std::string& script) const {
    const ProgramResult result = attempt(script);
    EXPECT_TRUE(result.status.succeeded()) << script << '\n' << result.output;
    return result.output;
  }

  /// Checks the program's answer too.
  bool runsTuned(const std::string& program) {
    const std::string sum = run(program + " 2>/dev/null");
    if (firstSum_.empty()) firstSum_ = sum;
    EXPECT_EQ(sum, firstSum_);
    return countIn(run(program), "tunectl: tuned") == 1;
  }

  /// Stores a result for the kernel as these flags read it, where a test is not about tuning. The
  /// worker is scripted and the recipe is short, so that neither this nor a build takes long.
  void storeResult(const std::string& flags = "") {
    const std::string ownClass = json({"doctor"})["machine"]["class"];
    {
      const std::unique_ptr<Process> server = startServer();
      ScriptedWorker worker({serverAddress()}, "node", ownClass);
      worker.confirmedRecipe = "permute(S0: i, k, j)";
      run("tunectl submit src/product.c -DREAL=double --trials 1 --detach " + flags);
      worker.perform(kPrepare, 1);
      worker.perform(kTrial, 0.1);
      worker.perform(kConfirm, 0.1);
      run("tunectl export 1 --results -o ../results.json");
    }
    environment["TUNECTL_SERVER"] = "";
    run("tunectl import ../results.json");
  }

  /// The kernel calls a helper in a header that the build makes from `scale.in`, slowly.
  /// Another such header comes before it.
  void useGeneratedHelper() const {
    run(R"(sed -i 's/+= a.i..k./+= scaled(a[i][k])/; 1a #include "first.h"\n#include "scale.h"' src/product.c
echo 'static inline real scaled(real x) { return 1 * x; }' >scale.in; echo >first.in
printf '#!/bin/sh\nsleep 1; cp "$1" "$2"\n' >generate; chmod +x generate)");
  }

  /// The program's answer is proportional to the helper's factor.
  void expectFollowsTheHelper(const std::string& build, const std::string& program) const {
    const auto answer = [&] { return std::stod(run(program + " 2>/dev/null")); };
    const double unit = answer();
    ASSERT_NE(unit, 0);
    for (const int factor : {2, 3}) {
      run("sed -i 's/return ./return " + std::to_string(factor) + "/' scale.in; " + build);
      EXPECT_EQ(answer(), factor * unit) << build;
    }
  }

 private:
  std::string firstSum_;
};

}  // namespace tunectl
