#include <gmock/gmock.h>

#include <cmath>

#include "base/child.h"
#include "proto/engine.pb.h"
#include "proto/refusal.h"
#include "tests/support/scratch.h"

namespace tunectl {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

const std::string kTwoNests = R"(// tune: size(n=6)
void f(int n, double a[n][n], double b[n][n], double c[n][n]) {
  for (int i = 0; i < n - 2; i++)
    for (int j = 0; j < n; j++) a[i][j] = 1;
  for (int i = 0; i < n - 2; i++)
    for (int j = 0; j <= i; j++) b[i][j] += c[i][j];
}
)";

const std::string kSweeps = R"(// tune: size(n=4, steps=5)
void f(int steps, int n, double a[n][n]) {
  for (int t = 0; t < steps; t++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++) a[i][j] *= 2;
}
)";

v1::IterationSpace spaceOf(const std::string& source, const std::string& recipe) {
  const Scratch scratch;
  Child engine({.arguments = {TUNECTL_BIN_DIR "/tune-engine"}});
  v1::EngineRequest request;
  const auto call = [&] {
    v1::EngineReply reply;
    engine.call(request, reply, 300);
    if (reply.has_failure()) throw Refusal(reply.failure());
    return reply;
  };
  request.mutable_inspect()->set_path(scratch.write("f.c", source));
  request.mutable_inspect()->set_threads(1);
  const v1::KernelSpec spec = call().inspected().kernels(0).spec();
  *request.mutable_open()->mutable_spec() = spec;
  call();
  request.set_iteration_space(recipe);
  return call().iteration_space();
}

double evaluate(const v1::Form& form, double y, double x) {
  double sum = form.constant() + form.factors(0) * y + form.factors(1) * x;
  for (const v1::Form::Floor& floor : form.floors())
    sum += floor.factor() * std::floor(evaluate(floor.of(), y, x));
  return sum / form.denominator();
}

/// The value of one of the statement's loops at each point of the plane, or a dot.
std::vector<std::string> draw(const v1::Plane& plane, const std::string& statementName,
                              const std::string& loopName) {
  const auto& statement =
      *std::ranges::find(plane.statements(), statementName, &v1::Plane::Statement::name);
  const auto loop = std::ranges::find(statement.loops(), loopName, &v1::Plane::Loop::name);
  std::vector<std::string> rows;
  for (double y = plane.axes(0).first(); y <= plane.axes(0).last(); ++y) {
    std::string& row = rows.emplace_back();
    for (double x = plane.axes(1).first(); x <= plane.axes(1).last(); ++x) {
      const auto holds = [&](const v1::Form& form) { return evaluate(form, y, x) >= 0; };
      row += '.';
      for (const v1::Plane::Piece& piece : statement.pieces()) {
        if (!std::ranges::all_of(piece.constraints(), holds)) continue;
        const v1::Form& time = piece.time(static_cast<int>(loop - statement.loops().begin()));
        row.back() = static_cast<char>('0' + evaluate(time, y, x));
      }
    }
  }
  return rows;
}

TEST(IterationSpace, EachNestHasAPlaneAndTheBusiestComesFirst) {
  const v1::IterationSpace space = spaceOf(kTwoNests, "");
  ASSERT_EQ(space.planes_size(), 2);
  EXPECT_THAT(draw(space.planes(0), "S1", "j"), ElementsAre("0...", "01..", "012.", "0123"));
  EXPECT_THAT(draw(space.planes(1), "S0", "i"),
              ElementsAre("000000", "111111", "222222", "333333"));
}

TEST(IterationSpace, FusedStatementsShareTilesAtTheirOffsets) {
  const v1::IterationSpace space = spaceOf(
      kTwoNests, "fuse(S0.i, S1.i); fuse(S0.j, S1.j); shift(S1: i=1, j=2); tile(S0: i=2, j=3)");
  ASSERT_EQ(space.planes_size(), 1);
  EXPECT_THAT(draw(space.planes(0), "S0", "j.1"),
              ElementsAre("000111", "000111", "000111", "000111", "......"));
  EXPECT_THAT(draw(space.planes(0), "S1", "j.1"),
              ElementsAre("......", "..0...", "..01..", "..011.", "..0111"));
}

TEST(IterationSpace, AxesCountIterationsAndNotStrips) {
  const v1::Plane plane = spaceOf(kSweeps, "jam(S0.i, 2, lag=2); vector(S0.j, 2)").planes(0);
  EXPECT_THAT(draw(plane, "S0", "j"), ElementsAre("0011..", "..1122", "0011..", "..1122"));
  EXPECT_THAT(draw(plane, "S0", "j.v"), ElementsAre("0101..", "..0101", "0101..", "..0101"));
}

TEST(IterationSpace, CopiesOfATileLoopDoNotStretchItsAxis) {
  const v1::Plane plane = spaceOf(kSweeps, "tile(S0: j=2); jam(S0.j.1, 2)").planes(0);
  EXPECT_THAT(draw(plane, "S0", "j.1.u"), ElementsAre("0011", "0011", "0011", "0011"));
}

TEST(IterationSpace, OuterLoopsAreHeldInTheirMiddle) {
  const v1::Plane plane = spaceOf(kSweeps, "skew(S0.i, t); skew(S0.j, i)").planes(0);
  EXPECT_EQ(plane.held(0).loop(), "t");
  EXPECT_EQ(plane.held(0).value(), 2);
  EXPECT_THAT(draw(plane, "S0", "j"), ElementsAre("2345...", ".3456..", "..4567.", "...5678"));
}

TEST(IterationSpace, ASingleLoopHasNoPlane) {
  const std::string source = "void f(int n, double a[n]) { for (int i = 0; i < n; i++) a[i] = 0; }";
  EXPECT_THAT(spaceOf(source, "tile(S0: i=8)").planes(), IsEmpty());
}

TEST(IterationSpace, AnIllegalRecipeIsRefused) {
  EXPECT_THROW(spaceOf(kSweeps, "reverse(S0.t)"), Refusal);
}

}  // namespace
}  // namespace tunectl
