// Tuned Fortran that has inlined a procedure of another file, in builds that compile only that one.

#include "tests/program/project.h"

namespace tunectl {
namespace {

constexpr const char* kBlend = R"(subroutine blend(to, from)
  include 'weight.inc'
  real(8) :: to, from
  to = to / weight + from
end subroutine
)";

class FortranCallees : public Project {
 protected:
  /// Its loops are in the wrong order.
  void writeProgram(const std::string& use) {
    write("weight.inc", "integer, parameter :: weight = 2\n");
    write("sweep.f90", "subroutine sweep(n, a, b)\n" + use + R"(
  real(8) :: a(n, n), b(n, n)
  do i = 1, n
    do j = 1, n
      call blend(a(i, j), b(i, j))
    end do
  end do
end subroutine
)");
    write("main.f90", R"(real(8), allocatable :: a(:, :), b(:, :)
character(8) :: word
call get_command_argument(1, word)
read (word, *) steps
allocate (a(1024, 1024), b(1024, 1024), source=3d0)
do k = 1, int(steps)
  call sweep(1024, a, b)
end do
print '(f0.3)', a(5, 7)
end
)");
  }

  std::string traced() const { return run("gfortran main.o sweep.o blend.o && ./a.out 1 2>&1"); }

  static constexpr const char* kTuned = "tunectl: tuned\n4.500\n";
  static std::string original(const std::string& symbol, const std::string& result) {
    return "tunectl: original: " + symbol + " is not known to be the procedure that was inlined\n" +
           result + "\n";
  }
};

TEST_F(FortranCallees, AnExternalOneIsInlinedOnlyWhileTheSameIsLinked) {
  writeProgram("");
  write("blend.f90", kBlend);
  const Json found = report(
      "tunectl optimize --trials 2 --budget 1h --json --run './a.out 20' --build 'gfortran -O2 -c "
      "blend.f90 sweep.f90 main.f90 && gfortran main.o sweep.o blend.o'");
  ASSERT_GT(found["speedup"], 1) << found.dump(1);
  run("tunectl lock --frozen");

  for (const std::string through : {"tunectl build --frozen -- ", "tunectl cc "}) {
    const std::string compile = through + "gfortran -O2 -DTUNECTL_TRACE -c ";
    run(compile + "sweep.f90; " + compile + "-pipe blend.f90");
    EXPECT_EQ(traced(), kTuned) << through;

    run("echo '! A comment changes nothing.' >>blend.f90; " + compile + "blend.f90");
    EXPECT_EQ(traced(), kTuned) << through;

    run(compile + "-ffast-math blend.f90");
    EXPECT_EQ(traced(), original("blend_", "4.500")) << through;

    run("sed -i s/2/3/ weight.inc; " + compile + "blend.f90");
    EXPECT_EQ(traced(), original("blend_", "4.000")) << through;
    run("gfortran -O2 -c blend.f90; sed -i s/3/2/ weight.inc");
    EXPECT_EQ(traced(), original("blend_", "4.000")) << through;
  }

  // The program's own procedure takes the place of a library's.
  run("tunectl build -- gfortran -O2 -DTUNECTL_TRACE -fPIC -shared blend.f90 sweep.f90 -o lib.so");
  EXPECT_EQ(run("gfortran main.o ./lib.so && ./a.out 1 2>&1"), kTuned);
  EXPECT_EQ(run("gfortran main.o blend.o ./lib.so && ./a.out 1 2>&1"), original("blend_", "4.000"));
}

TEST_F(FortranCallees, AnEditInAModuleReachesLoopsThatAreNotCompiledAgain) {
  writeProgram("use blends");
  write("blend.f90", std::string("module blends\ncontains\n") + kBlend + "end module\n");
  run("gfortran -c blend.f90 main.f90; tunectl submit sweep.f90 --size n=1024 --trials 2 --budget "
      "1h --cc 'gfortran -O2'");

  for (const std::string through : {"tunectl cc ", "tunectl lock >&2; tunectl build -- "}) {
    const std::string compile = through + "gfortran -O2 -DTUNECTL_TRACE -c ";
    run(compile + "blend.f90 sweep.f90");
    EXPECT_EQ(traced(), kTuned) << through;
    run("sed -i 's/+ from/- from/' blend.f90; " + compile.substr(compile.rfind("tunectl")) +
        "blend.f90; sed -i 's/- from/+ from/' blend.f90");
    EXPECT_EQ(traced(), original("__blends_MOD_blend", "-1.500")) << through;
  }
}

}  // namespace
}  // namespace tunectl
