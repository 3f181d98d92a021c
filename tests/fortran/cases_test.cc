// Each file in cases/ says of its procedures `tuned: NAME`, or `left: NAME: CAUSE`. All that are
// tuned get the search's first recipe at once, and the program must print what it did before.

#include <regex>

#include "tests/fortran/fortran_file.h"

namespace tunectl {
namespace {

using testing::HasSubstr;
using testing::Not;

const std::string kCases = TUNECTL_SOURCE_DIR "/tests/fortran/cases/";

struct Case {
  std::string name;
  std::string file;
  Words flags;
};
void PrintTo(const Case& one, std::ostream* out) { *out << one.name; }

std::vector<std::smatch> linesLike(const std::string& text, const std::regex& pattern) {
  return {std::sregex_iterator(text.begin(), text.end(), pattern), {}};
}

/// What the program traced after each time that it said so.
std::string traceOf(const std::string& trace, const std::string& call) {
  std::string found;
  for (size_t at = 0; (at = trace.find("calling " + call, at)) != std::string::npos; ++at)
    found += trace.substr(at, trace.find("calling ", at + 1) - at);
  return found;
}

class FortranCase : public FortranFile, public testing::WithParamInterface<Case> {};

TEST_P(FortranCase, KeepsItsResultsAndItsModules) {
  const auto& [name, file, flags] = GetParam();
  const std::string text = readFile(kCases + file);
  Words command = {"gfortran"};
  command.insert(command.end(), flags.begin(), flags.end());
  for (const std::smatch& line : linesLike(text, std::regex(" left: (\\S+): (.*)")))
    EXPECT_THAT(refusalOf(kCases + file, {line[1]}, command), HasSubstr(line[2])) << line[1];

  Words functions;
  for (const std::smatch& line : linesLike(text, std::regex(" tuned: (.*)")))
    functions.push_back(line[1]);
  const v1::InspectReply inspected = read(kCases + file, functions, command);
  std::string references;
  for (const v1::InspectedKernel& kernel : inspected.kernels()) {
    if (kernel.spec().function() != "within") EXPECT_THAT(kernel.notes(), testing::IsEmpty());
  }
  for (const v1::FortranPassage& passage :
       inspected.kernels(0).spec().source().fortran().passages())
    references +=
        references.find(passage.reference()) == std::string::npos ? passage.reference() : "";
  compile({"-fsyntax-only", "-fopenmp", "-ffree-line-length-none",
           scratch.write("references.f90", references)});

  const auto outcomeOf = [&](Words words) {
    words.insert(words.begin(), {kCases + "checks.f90", "-I" + kCases});
    words.insert(words.end(), flags.begin(), flags.end());
    const ProgramResult result = run(words);
    const std::string module = scratch.path(file.substr(0, file.find('.')) + ".mod");
    return std::pair(result, std::filesystem::exists(module) ? readFile(module) : "");
  };
  const auto [expected, module] = outcomeOf({kCases + file});
  const Words parts = tuned(inspected);
  const auto [result, sameModule] =
      outcomeOf({scratch.write(file, parts.at(0)), scratch.write("loops.c", parts.at(1))});
  EXPECT_TRUE(result.status.succeeded()) << result.errors;
  EXPECT_EQ(result.output, expected.output);
  EXPECT_TRUE(sameModule == module);
  for (const std::string& function : functions)
    EXPECT_THAT(traceOf(result.errors, function), HasSubstr("tunectl: tuned")) << function;
  EXPECT_THAT(traceOf(result.errors, "with "), Not(HasSubstr("tunectl: tuned")));

  v1::EngineRequest untune;
  untune.mutable_untune()->set_path(scratch.path(file));
  EXPECT_EQ(ask(untune).file_text(), text);
}

INSTANTIATE_TEST_SUITE_P(
    Cases, FortranCase,
    testing::Values(
        Case{"Arrays", "arrays.f90", {"-Wall", "-Wextra", "-Werror"}},
        Case{"Storage", "storage.F90", {"-fopenmp", "-Wall", "-Wno-target-lifetime", "-Werror"}},
        Case{"StorageWithBoundsChecked", "storage.F90", {"-fcheck=bounds", "-DDOUBLED"}},
        Case{"Legacy", "legacy.f", {"-w"}}),
    [](const auto& info) { return info.param.name; });

}  // namespace
}  // namespace tunectl
