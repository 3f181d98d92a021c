// Flags, sizes, other builds, and files as people save them.

#include <regex>

#include "tests/fortran/fortran_file.h"

namespace tunectl {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

const std::string kScale = R"(module scaling
  implicit none
  integer, parameter :: wp = KIND, last = 40
contains
  subroutine Scale(n, a, b)
    integer, intent(in) :: n
    real(wp), intent(inout) :: a(0:, :)
    real(wp), allocatable, intent(in) :: b(:, :)
    integer :: i, j
    do j = 1, last
      do i = 1, n
        a(i, j) = a(i - 1, j) * 0.1 + b(i - 2, j + 1) * FACTOR
      end do
    end do
  end subroutine
end module
program drive
  use scaling
  implicit none
  real(wp) :: a(0:50, 50)
  real(wp), allocatable :: b(:, :)
  allocate (b(-1:ROWS, 50))
  a = 1
  b = 3
  call scale(50, a, b)
  print *, sum(a)
end program
)";
const Words kMacros = {"-DKIND=8", "-DFACTOR=2", "-DROWS=50"};

Words with(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

class FortranBuild : public FortranFile {
 protected:
  /// Tunes under some flags and builds under others. Returns whether the tuned loops ran.
  bool runsTuned(const std::string& text, const Words& tunedFor, const Words& builtWith) {
    const std::string path = scratch.write("scale.F90", text);
    const Words parts = tuned(read(path, {"SCALE"}, with({"gfortran"}, tunedFor)));
    const ProgramResult expected = run(with({path}, builtWith));
    compile(with({"-w", "-c", scratch.write("loops.c", parts.at(1)), "-o", scratch.path("loops.o")},
                 builtWith));
    const ProgramResult result =
        run(with({scratch.write("tuned.F90", parts.at(0)), scratch.path("loops.o")}, builtWith));
    EXPECT_EQ(result.output, expected.output);
    EXPECT_EQ(result.status.code, expected.status.code);
    return result.errors.find("tunectl: tuned") != std::string::npos;
  }
};

TEST_F(FortranBuild, OfOtherKindsOrMacrosRunsTheUsersLoops) {
  EXPECT_TRUE(runsTuned(kScale, kMacros, kMacros));
  EXPECT_FALSE(runsTuned(kScale, kMacros, {"-DKIND=4", "-DFACTOR=2", "-DROWS=50"}));
  EXPECT_FALSE(runsTuned(kScale, kMacros, {"-DKIND=8", "-DFACTOR=3", "-DROWS=50"}));
  EXPECT_FALSE(runsTuned(kScale, kMacros, with(kMacros, {"-fdefault-real-8"})));
}

TEST_F(FortranBuild, HonoursFlagsThatChangeMeaning) {
  for (const char* flag :
       {"-fdefault-real-8", "-fdefault-integer-8", "-std=f2008", "-fcheck=bounds"})
    EXPECT_TRUE(runsTuned(kScale, with(kMacros, {flag}), with(kMacros, {flag}))) << flag;
  const Words tooFewRows = {"-DKIND=8", "-DFACTOR=2", "-DROWS=47", "-fcheck=bounds"};
  EXPECT_FALSE(runsTuned(kScale, tooFewRows, tooFewRows));
  EXPECT_THAT(refusalOf(scratch.path("scale.F90"), {}, {"gfortran", "-freal-8-real-4"}),
              HasSubstr("built with -freal-8-real-4"));

  const std::string wide =
      scratch.write("wide.f", "      SUBROUTINE F(N, A)\n      DIMENSION A(N)\n      A = A" +
                                  std::string(70, ' ') + "+ 1\n      END\n");
  EXPECT_NE(read(wide, {}, {"gfortran"}).kernels(0).meaning(),
            read(wide, {}, {"gfortran", "-ffixed-line-length-132"}).kernels(0).meaning());
}

TEST_F(FortranBuild, TakesAFileAsPeopleSaveIt) {
  const std::string saved =
      "\xEF\xBB\xBF! caf\xE9\r\n" + std::regex_replace(kScale, std::regex("\n"), "\r\n");
  const Words command = with({"gfortran"}, kMacros);
  EXPECT_EQ(read(scratch.write("it's a file.F90", saved), {}, command).kernels(0).meaning(),
            read(scratch.write("clean.F90", kScale), {}, command).kernels(0).meaning());
  EXPECT_TRUE(runsTuned(saved, kMacros, kMacros));
}

TEST_F(FortranFile, ArraysAreAsLargeAsTheLoopsNeed) {
  const v1::InspectReply inspected =
      read(scratch.write("scale.F90", kScale), {}, with({"gfortran"}, kMacros), {{"n", 300}});
  std::map<std::string, int64_t> sizes;
  for (const v1::Size& size : inspected.kernels(0).spec().sizes())
    sizes[size.name()] = size.value();
  EXPECT_EQ(
      sizes,
      (std::map<std::string, int64_t>{
          {"n", 300}, {"a_size1", 301}, {"b_lbound1", -1}, {"b_size1", 300}, {"b_lbound2", 1}}));
}

TEST_F(FortranFile, ReadsTheSourcesOfItsModules) {
  const auto writeWith = [&](const char* factor) {
    scratch.write(
        "project/base/kinds.f90",
        std::string("MODULE Kinds\nreal, parameter :: factor = ") + factor + "\nend module\n");
    return scratch.write("project/solver/f.f90",
                         "subroutine f(a)\nuse kinds\ndimension a(9, 9)\na = a * factor\nend\n");
  };
  EXPECT_NE(read(writeWith("2"), {}).kernels(0).meaning(),
            read(writeWith("3"), {}).kernels(0).meaning());
  std::filesystem::remove(scratch.path("project/base/kinds.f90"));
  EXPECT_THAT(
      refusalOf(scratch.path("project/solver/f.f90"), {}),
      AllOf(HasSubstr("f.f90:4"), HasSubstr("the module 'kinds', whose source was not found")));
}

TEST_F(FortranFile, RefusalsNameThePlaceAndTheCause) {
  const auto refusalFor = [&](const std::string& text, const Words& functions = {}) {
    return refusalOf(scratch.write("k.f90", text), functions);
  };
  EXPECT_THAT(refusalFor("subroutine f(a)\nreal a(9)\na = (a +\nend\n"), HasSubstr("k.f90:3:"));
  EXPECT_THAT(refusalFor("subroutine f(a)\nreal a(9)[*]\ndo i = 1, 9\na(i) = 1\nend do\nend\n"),
              AllOf(HasSubstr("k.f90:4:"), HasSubstr("'a' is a coarray")));
  EXPECT_THAT(
      refusalFor("subroutine f(a)\nreal a(9)\ndo i = 1, 9\n!$ a(1) = 2\na(i) = 1\nend do\nend\n"),
      AllOf(HasSubstr("k.f90:4:"), HasSubstr("only for builds with OpenMP")));
  const std::string two =
      "subroutine f(a)\nreal a(9)\na = 1\nend\nsubroutine g(a)\nreal a(9)\na = 2\nend\n";
  EXPECT_THAT(refusalFor(two), HasSubstr("several procedures have loops to tune: f, g"));
  EXPECT_THAT(refusalFor(two, {"h"}), HasSubstr("defines no procedure 'h'"));
  EXPECT_THAT(refusalFor(two, {"G"}), Not(HasSubstr("error")));
}

TEST_F(FortranFile, WithoutItsReaderSaysHowToAddThat) {
  std::filesystem::copy(TUNECTL_BIN_DIR "/tune-engine", scratch.path("tune-engine"));
  v1::EngineRequest request;
  request.mutable_inspect()->set_path(scratch.write("k.f90", kScale));
  v1::EngineReply reply;
  Child({.arguments = {scratch.path("tune-engine")}}).call(request, reply, 60);
  EXPECT_THAT(reply.failure().message(), HasSubstr("install the package tunectl-fortran"));
}

}  // namespace
}  // namespace tunectl
