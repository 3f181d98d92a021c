// Each file in cases/ says of its functions `// tuned: NAME`, or `// left: NAME: CAUSE`. All that
// are tuned get the search's first recipe at once, and the program must print what it did before.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <regex>

#include "base/process.h"
#include "compiler/codegen/compiler.h"
#include "compiler/frontend/source/gather.h"
#include "compiler/frontend/unit.h"
#include "compiler/splice/tuned_file.h"
#include "proto/kernel.pb.h"
#include "search/search.h"
#include "tests/support/scratch.h"

namespace tunectl {
namespace {

using testing::HasSubstr;
using Words = std::vector<std::string>;

const std::string kCases = TUNECTL_SOURCE_DIR "/tests/cpp/cases";

struct Case {
  std::string name;
  std::string file;
  std::string compiler;
  Words flags;
};
void PrintTo(const Case& one, std::ostream* out) { *out << one.name; }

std::vector<std::smatch> linesLike(const std::string& text, const std::regex& pattern) {
  return {std::sregex_iterator(text.begin(), text.end(), pattern), {}};
}

std::string firstRecipeOf(const Compiler& compiler) {
  search::Target target = {
      .machine = {
          .cacheBytes = {2 << 10, 32 << 10}, .vectorBytes = 32, .vectorRegisters = 16, .cores = 1}};
  const auto found = search::rank(compiler.program(), target, 1);
  return found.empty() ? "" : found.front().recipe;
}

class CppFile : public testing::TestWithParam<Case> {
 protected:
  ProgramResult run(const std::string& path) const {
    Words command = {GetParam().compiler,
                     "-O1",
                     "-ffp-contract=off",
                     "-Wall",
                     "-Wextra",
                     "-Wpedantic",
                     "-Wshadow",
                     "-Wold-style-cast",
                     "-Wcast-qual",
                     "-Wzero-as-null-pointer-constant",
                     "-Werror",
                     "-DTUNECTL_TRACE",
                     "-I" + kCases,
                     path,
                     "-o",
                     scratch.path("program")};
    command.insert(command.end(), GetParam().flags.begin(), GetParam().flags.end());
    const ProgramResult built = runProgram({.arguments = command});
    EXPECT_TRUE(built.status.succeeded()) << built.errors.substr(0, 5000);
    return runProgram({.arguments = {scratch.path("program")}});
  }

  Scratch scratch;
};

TEST_P(CppFile, KeepsItsResults) {
  const std::string path = kCases + '/' + GetParam().file;
  const std::string text = readFile(path);
  const frontend::Unit unit(frontend::gather(path, text, GetParam().flags, {}).source);
  for (const std::smatch& line : linesLike(text, std::regex("// left: (\\S+): (.*)"))) {
    EXPECT_THAT([&] { unit.kernel(line[1]); },
                testing::ThrowsMessage<InputError>(HasSubstr(line[2])))
        << line[1];
  }

  splice::TunedFile file(path, text);
  const std::vector<std::smatch> tuned = linesLike(text, std::regex("// tuned: (.*)"));
  for (const std::smatch& line : tuned) {
    try {
      const Compiler compiler(unit.kernel(line[1]));
      for (const Diagnostic& note : compiler.kernel().notes) ADD_FAILURE() << render(note, "note");
      file.tune(compiler.binding(), compiler.lower(firstRecipeOf(compiler)), {});
    } catch (const InputError& error) {
      ADD_FAILURE() << line[1] << ": " << error.what();
    }
  }
  EXPECT_EQ(splice::TunedFile(path, file.text()).original(), text);

  const ProgramResult expected = run(path);
  const ProgramResult result = run(scratch.write("tuned.cpp", file.text()));
  EXPECT_TRUE(result.status.succeeded());
  EXPECT_EQ(result.output, expected.output);
  const auto traceOf = [&](const std::string& name) {
    const size_t begin =
        std::min(result.errors.find("calling " + name + '\n'), result.errors.size());
    return result.errors.substr(begin, result.errors.find("calling ", begin + 1) - begin);
  };
  for (const std::smatch& line : tuned)
    EXPECT_THAT(traceOf(line[1]), HasSubstr("tunectl: tuned")) << line[1];
  EXPECT_THAT(traceOf("other instances"), testing::Not(HasSubstr("tunectl: tuned")));
}

INSTANTIATE_TEST_SUITE_P(
    Cases, CppFile,
    testing::Values(
        Case{"ContainersOfGcc", "containers.cpp", "g++", {"-std=c++20"}},
        Case{"ContainersOfLlvm", "containers.cpp", "clang++-19", {"-std=c++20", "-stdlib=libc++"}},
        Case{"ClassesUnderGcc", "classes.cpp", "g++", {"-std=c++11"}},
        Case{"ClassesUnderClang", "classes.cpp", "clang++-19", {"-std=c++17"}}),
    [](const auto& info) { return info.param.name; });

}  // namespace
}  // namespace tunectl
