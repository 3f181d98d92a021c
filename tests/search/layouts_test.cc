// The rules that rewrite a region and lay it out, each on a kernel unlike the textbook's.

#include "tests/search/recipes.h"

namespace tunectl::search {
namespace {

TEST(ExpandPrivateArrays, TakesARowOfScratchThatSeparateNestsShare) {
  const std::string fill = "for (int i = 0; i < n; i++) { for (int j = 0; j < m; j++) x[j] = ";
  const std::string use = "; for (int j = 1; j < m; j++) ";
  const random::Nest passes =
      nest(fill + "a[i][j] * a[i][j]" + use + "b[i][j] = x[j] - x[j - 1]; }" + fill +
           "b[j][i] + 1" + use + "c[i][j] = x[j] * x[j - 1]; }");
  const std::string recipe = laidOut(passes, "rewritten");
  EXPECT_EQ(recipe, "expand(x, at=S0.i); expand(x, at=S2.i)");
  EXPECT_EQ(outcome::faultsOf(passes, {recipe}), "");
}

TEST(ExpandPrivateArrays, TakesRowsThatAnInnerLoopFillsAgain) {
  const random::Nest rounds = nest("for (int i = 0; i < n; i++)" + kSteps + R"({
      for (int j = 0; j < m; j++) b[i][j] = a[i][j] + t;
      for (int j = 1; j < m; j++) c[i][j] += b[i][j] * b[i][j - 1]; })");
  const std::string recipe = laidOut(rounds, "rewritten");
  EXPECT_EQ(recipe, "expand(b, at=S0.t)");
  EXPECT_EQ(outcome::faultsOf(rounds, {recipe}), "");
}

TEST(ExpandPrivateArrays, LeavesAFieldThatTimeStepsPassOn) {
  EXPECT_EQ(laidOut(nest(kSteps + "{" + kGrid + "b[i][j] = a[i][j] + a[i - 1][j];" + kGrid +
                         "a[i][j] = b[i][j]; }"),
                    "rewritten"),
            "");
}

TEST(SplitAtPivots, CutsAllOfABodyInWhichOneStatementReadsWhatAnotherWrites) {
  const random::Nest spread =
      nest(kGrid + "{ b[i][j] += a[i][i] * x[j]; a[i][j] = c[i][j] - b[i][j]; }");
  EXPECT_EQ(laidOut(spread, "rewritten"), "split(S0: j - i); split(S1: j - i)");
  const std::string recipe = first(spread).recipe;
  EXPECT_THAT(recipe, HasSubstr("vector("));
  EXPECT_EQ(outcome::faultsOf(spread, {recipe}), "");
}

TEST(PeelBorders, WritesTheWayThatIsUsualAtTheTargetsSizes) {
  const random::Nest ramp = nest(kGrid + "a[i][j] = j < 100 ? b[i][j] : c[i][j];");
  EXPECT_EQ(laidOut(ramp, "rewritten", ofSide(2000)), "peel(S0: second)");
  EXPECT_EQ(laidOut(ramp, "rewritten", ofSide(110)), "peel(S0: first)");
}

TEST(FuseStreams, MakesOnePassOfLoopsThatShareAVector) {
  const std::string each = "for (int i = 0; i < n; i++) ";
  const random::Nest passes = random::nestOf(
      {{"x", "double", 1}, {"y", "double", 1}, {"z", "double", 1}, {"w", "double", 1}},
      each + "y[i] += 2 * x[i];" + each + "z[i] = y[i + 1] - x[i];" + each + "w[i] *= 3;\n");
  const std::string recipe = first(passes, ofSide(10'000'000)).recipe;
  EXPECT_THAT(recipe, AllOf(testing::StartsWith("shift(S1: i=1); fuse(S0.i, S1.i); "),
                            HasSubstr("vector(S0.i"), Not(HasSubstr("distribute(")),
                            Not(HasSubstr(", S2.i)"))));
  EXPECT_EQ(outcome::faultsOf(passes, {recipe}), "");
}

TEST(JoinBordered, GivesAWindowWithClampsOneInterior) {
  const random::Nest smooth = nest(kGrid + R"({ double s = 0;
      for (int k = -1; k <= 1; k++) s += a[i][j + k < 1 ? 1 : j + k];
      b[i][j] = s; })");
  const std::string recipe = laidOut(smooth, "rewritten");
  EXPECT_THAT(recipe, testing::StartsWith("join(S1.j); peel(S0: "));
  EXPECT_EQ(outcome::faultsOf(smooth, {recipe, first(smooth).recipe}), "");
}

TEST(JoinBordered, LeavesTheThresholdBelowTheSizesThatAreTuned) {
  const random::Nest blur = nest(kGrid + R"({ double s = 0;
      for (int p = 0; p < 5; p++) for (int q = -2; q < 3; q++) s += a[i + p][j + q < 1 ? 1 : j + q];
      b[i][j] = s; })");
  const model::Program program = programOf(blur);
  const Target on = ofSide(200);
  EXPECT_EQ(toString(spaceOf(program, on).at(0).at(0).threshold), "threshold(S0, 500)");
}

TEST(PipelineRows, SendsSweepsAndTheirBoundariesThroughInWaves) {
  const random::Nest channel = nest(
      kSteps + "{" + kInterior + "b[i][j] = a[i - 1][j] - a[i + 1][j + 1];" +
      R"(if (n > 2) for (int j = 0; j < m; j++) { b[0][j] = b[1][j]; b[n - 1][j] = -b[n - 2][j]; })" +
      kInterior + "a[i][j] = b[i - 1][j] + b[i + 1][j]; }");
  const model::Program program = programOf(channel);
  const Target on = target();
  Space space = spaceOf(program, on);
  const std::string recipe =
      candidateOf(selectionsOf(space, {{"pipelined", {{"as laid out"}}}}).value()).recipe;
  EXPECT_THAT(recipe, AllOf(testing::StartsWith("pin(S1: 1); pin(S2: 1)"),
                            ContainsRegex("skew\\(S0.i, [0-9]t\\); tile\\(S0: t=[0-9]+, i=4\\)"),
                            Not(HasSubstr("skew(S0.j")), Not(HasSubstr("vector(S1."))));
  EXPECT_EQ(outcome::faultsOf(channel, {recipe}), "");
}

TEST(BlockPivots, MakesProductsOfTheWidestPaths) {
  const random::Nest widest = nest(R"(
    for (int via = 0; via < n; via++) for (int to = 0; to < n; to++) for (int from = 0; from < n; from++) {
      double through = a[from][via] < a[via][to] ? a[from][via] : a[via][to];
      a[from][to] = through - 0.25 > a[from][to] ? through - 0.25 : a[from][to] - 0.001;
    })");
  const std::string layout = laidOut(widest, "pivots blocked");
  EXPECT_THAT(layout,
              AllOf(testing::StartsWith("block(S0.via, 32)"), ContainsRegex("(hoist.*){8}")));
  EXPECT_EQ(outcome::faultsOf(widest, {layout}), "");
}

TEST(BlockPivots, TakesUpdatesUnderTestsAndStoresThemWithNoMask) {
  const random::Nest routes = nest(R"(
    for (int via = 0; via < n; via++) for (int from = 0; from < n; from++) for (int to = 0; to < n; to++)
      if (a[from][via] != 0 && a[via][to] != 0 && a[from][via] * a[via][to] > a[from][to])
        a[from][to] = a[from][via] * a[via][to];)");
  const std::string layout = laidOut(routes, "pivots blocked");
  EXPECT_THAT(layout, AllOf(ContainsRegex("(hoist.*){8}"), Not(HasSubstr("skew("))));
  const std::string recipe = first(routes, target(32)).recipe;
  EXPECT_THAT(recipe, HasSubstr("stage(a, at=S0"));
  EXPECT_EQ(outcome::faultsOf(routes, {layout + "; stage(a, at=S0_a)", recipe}), "");
}

TEST(UnblockLoops, FreesASumThatEachBlockLoadsAndStores) {
  const random::Nest blocked = nest(R"(
    for (int kk = 0; kk < m; kk += 16) for (int ii = 0; ii < n; ii += 8)
      for (int i = ii; i < ii + 8 && i < n; i++) {
        double s = c[0][i];
        for (int k = kk; k < kk + 16 && k < m; k++) s += a[k][i] * x[k];
        c[0][i] = s; })");
  const std::string recipe = laidOut(blocked, "rewritten");
  EXPECT_EQ(recipe, "unblock(S0.ii); store(S2: s); unblock(S1.kk)");
  EXPECT_EQ(outcome::faultsOf(blocked, {recipe, first(blocked).recipe}), "");
}

TEST(BlockIntervals, MakesAProductOfFinishedBlocksHoweverTheTableIsFilled) {
  const std::string cuts = R"( {
      int least = 90;
      for (int cut = from; cut < to; cut++) {
        int cost = (a[from][cut] ^ a[cut + 1][to]) & 63;
        if (cost < least) least = cost;
      }
      a[from][to] = least + from; })";
  const std::pair<std::string, std::string> orders[] = {
      {"for (int from = n - 2; from >= 0; from--) for (int to = from + 1; to < n; to++)" + cuts,
       ""},
      {"for (int to = 1; to < n; to++) for (int from = to - 1; from >= 0; from--)" + cuts, ""},
      {"for (int span = 1; span < n; span++) for (int from = 0; from + span < n; from++) {"
       "int to = from + span;" +
           cuts + "}",
       "recount(S1.span, from)"},
      {"for (int span = 1; span < n; span++) for (int to = span; to < n; to++) {"
       "int from = to - span;" +
           cuts + "}",
       "recount(S1.span, -to)"}};
  for (const auto& [loops, recounting] : orders) {
    const random::Nest table = random::nestOf({{"a", "int", 2}}, loops);
    const std::string layout = laidOut(table, "intervals blocked", ofSide(2000));
    EXPECT_THAT(layout, AllOf(HasSubstr(recounting), ContainsRegex("(block.S1.*){2}distribute")));
    const std::string recipe = first(table, ofSide(2000)).recipe;
    if (recounting.empty()) EXPECT_THAT(recipe, ContainsRegex("(block.S1.*){2}pack.a"));
    EXPECT_EQ(outcome::faultsOf(table, {layout, recipe}), "");
  }
}

TEST(BlockPivots, LeavesWhatLiesOnOneSideToTiles) {
  EXPECT_EQ(laidOut(nest(R"(for (int k = 0; k < n; k++) for (int i = k + 1; i < n; i++)
                              for (int j = k + 1; j < n; j++) a[i][j] -= a[i][k] * a[k][j];)"),
                    "pivots blocked"),
            "no such layout");
}

TEST(NarrowValues, JoinsAWindowToKnowItsRange) {
  const auto box = [](const std::string& type) {
    return random::nestOf({{"a", type, 2}, {"b", type, 2}}, kGrid + R"({
      int sum = 0;
      for (int k = 0; k < 5; k++) sum += a[i + k][j];
      b[i][j] = sum / 5; })");
  };
  EXPECT_THAT(laidOut(box("unsigned char"), "rewritten"), HasSubstr("join(S1.j); narrow(S0)"));
  EXPECT_THAT(laidOut(box("short"), "rewritten"), Not(HasSubstr("join")));
}

TEST(PipelineRows, SetsAsideTheResetOfAResidual) {
  const random::Nest solver = nest("double error = 0;" + kSteps + "{ error = 0;" + kInterior +
                                   "{ b[i][j] = a[i - 1][j] + a[i + 1][j]; error += b[i][j]; }" +
                                   kInterior + "a[i][j] = b[i][j]; } results[0] = error;");
  const std::string recipe = laidOut(solver, "pipelined");
  EXPECT_THAT(recipe, AllOf(HasSubstr("distribute("), HasSubstr("skew(")));
  EXPECT_EQ(outcome::faultsOf(solver, {recipe}), "");
}

TEST(Patterns, AreJoinedWhereStatementsTakeTurnsAndElseCompacted) {
  EXPECT_EQ(
      laidOut(nest(kGrid + "if (j % 3) b[i][j] = a[i][j]; else c[i][j] = a[i][j];"), "rewritten"),
      "join(S0.j)");
  EXPECT_EQ(
      laidOut(nest(kGrid + "if (i % 2 == 0 && (i + j) % 3 == 0) b[i][j] = a[i][j];"), "rewritten"),
      "compact(S0.i); compact(S0.j)");
}

TEST(Patterns, AreNotJoinedWhereOneStatementSamplesDown) {
  const random::Nest thumbnail = nest(R"(
    for (int i = 0; i < n; i++) { b[0][i] = 2 * x[i]; if (i % 2 == 0) a[0][i / 2] = x[i]; })");
  EXPECT_THAT(laidOut(thumbnail, "rewritten"), testing::Not(HasSubstr("join")));
}

TEST(JoinWindows, TakesLoopsThatStartFromTheirCentre) {
  const random::Nest patches = nest(R"(
    for (int i = 1; i < n; i++) for (int j = 1; j < m; j++) {
      double sum = 0;
      for (int p = i + 1; p >= i - 1; p--) for (int q = 2 * j; q < 2 * j + 2; q++) sum = sum / 2 + a[p][q];
      b[i][j] = sum;
    })");
  const std::string recipe = laidOut(patches, "rewritten");
  EXPECT_THAT(recipe, HasSubstr("join("));
  EXPECT_EQ(outcome::faultsOf(patches, {recipe, recipe + "; vector(S0.j, 4)"}), "");
  const random::Nest triangle = nest(
      "for (int i = 0; i < n; i++) { x[i] = 0; for (int j = i; j < n; j++) x[i] += a[i][j]; }");
  EXPECT_THAT(laidOut(triangle, "rewritten"), testing::Not(HasSubstr("join(")));
}

TEST(JoinWindows, GivesOneThatSkipsItsBordersAnInterior) {
  const random::Nest neighbours = nest(R"(
    for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) {
      double sum = 0;
      for (int p = i - 1; p <= i + 1; p++) for (int q = j - 1; q <= j + 1; q++)
        if (p >= 0 && p < n && q >= 0 && q < m && (p != i || q != j)) sum = sum / 2 + a[p][q];
      b[i][j] = sum;
    })");
  const std::string recipe = laidOut(neighbours, "rewritten");
  EXPECT_THAT(recipe, AllOf(HasSubstr("join("), HasSubstr("peel(")));
  EXPECT_EQ(outcome::faultsOf(neighbours, {"join(S0.j)", recipe + "; vector(S0.j, 4)"}), "");
}

TEST(CentreWindows, CountsAClampedOneFromTheLoopThatItFollows) {
  const random::Nest band = nest(R"(
    for (int i = 0; i < n; i++)
      for (int k = i < steps ? 0 : i - steps; k < n && k < i + 2; k++) x[i] += a[0][k] * b[1][i + 1 - k];)");
  EXPECT_EQ(laidOut(band, "rewritten", ofSide(1000)), "skew(S0.k, -i)");
  const std::string recipe = tuned(band, {"as laid out"}, ofSide(1000));
  EXPECT_THAT(recipe, HasSubstr("vector(S0.i, "));
  EXPECT_EQ(outcome::faultsOf(band, {recipe}), "");
  EXPECT_EQ(
      laidOut(nest("for (int i = 0; i < n; i++) for (int k = i; k < n; k++) x[i] += a[0][k];"),
              "rewritten"),
      "");
}

TEST(JoinGathers, TakesTheColumnsOfARowThatIsLookedUp) {
  const auto lookUp = [](const std::string& element) {
    return random::nestOf(
        {{"at", "int", 1}, {"a", "float", 2}, {"b", "float", 2}},
        "for (int i = 0; i < n; i++) for (int k = 0; k < 3; k++) b[k][i] = " + element + ";\n");
  };
  EXPECT_EQ(laidOut(lookUp("a[at[i]][k]"), "rewritten"), "join(S0.i)");
  EXPECT_EQ(laidOut(lookUp("a[k][at[i]]"), "rewritten"), "");
}

TEST(PipelineRows, FoldsAFieldThatWrapsAround) {
  const std::string all = "for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) ";
  for (const random::Nest& torus :
       {nest(kSteps + "{" + kInterior + "b[i][j] = a[i - 1][j] - a[i + 1][j];" +
             "if (n > 2) for (int j = 0; j < m; j++) b[0][j] = b[n - 2][j];" + kInterior +
             "a[i][j] = b[i - 1][j]; }"),
        nest(kSteps + "{" + all + "b[i][j] = a[(i + 1) % n][j];" + all +
             "a[i][j] -= b[i][j]; }")}) {
    const std::string recipe = laidOut(torus, "pipelined");
    EXPECT_THAT(recipe, AllOf(HasSubstr("halve(S0.i, n"), HasSubstr("skew(")));
    EXPECT_EQ(outcome::faultsOf(torus, {recipe, first(torus).recipe}), "");
  }
}

TEST(PipelineRows, LeavesAFieldWhoseRowsAllMeet) {
  EXPECT_EQ(laidOut(nest(kSteps + "{" + kInterior +
                         "b[i][j] = a[i][j] - a[0][j];for (int j = 0; j < m; j++)"
                         "a[0][j] = b[n / 4][j]; }"),
                    "pipelined"),
            "no such layout");
}

TEST(PipelineRows, LeavesSweepsThatRunAgainstEachOther) {
  const std::string columns = "for (int j = 0; j < m; j++)";
  EXPECT_EQ(laidOut(nest(kSteps +
                         "{ for (int i = 1; i < n; i++) for (int j = 0; j < m - i; j++)"
                         "b[i][j] = a[i + 1][j]; for (int i = n - 1; i > 1; i--)" +
                         columns + "a[i][j] = b[i - 1][j];" + columns + "a[0][j] = a[1][j]; }"),
                    "pipelined"),
            "no such layout");
}

TEST(PipelineRows, TakesAlongWhatRecordsEachStep) {
  const random::Nest recorded =
      nest(kSteps + "{" + kInterior + "b[i][j] = a[i - 1][j] - a[i + 1][j];" + kInterior +
           "a[i][j] = b[i][j]; for (int i = 1; i < n - 1; i++) c[t][i] = a[i][2]; }");
  const std::string recipe = laidOut(recorded, "pipelined");
  EXPECT_THAT(recipe, HasSubstr("fuse(S0.i, S2.i)"));
  EXPECT_EQ(outcome::faultsOf(recorded, {first(recorded).recipe}), "");
}

TEST(PruneSums, FreesSweepsOfAResidualThatIsOverwritten) {
  const auto relaxing = [](const std::string& after) {
    return nest("double s = 0;" + kSteps + "{ s = 0;" + kInterior +
                "{ b[i][j] = a[i - 1][j] - a[i + 1][j]; s += b[i][j]; }" + kInterior +
                "a[i][j] = b[i][j];" + after + "} results[0] = s;");
  };
  const std::string recipe = laidOut(relaxing(""), "pruned and pipelined");
  EXPECT_THAT(recipe, AllOf(HasSubstr("prune("), HasSubstr("skew(")));
  EXPECT_EQ(outcome::faultsOf(relaxing(""), {recipe}), "");
  EXPECT_EQ(laidOut(relaxing("x[t] = s;"), "pruned"), "no such layout");
}

TEST(PeelBorders, LeavesTheClampsOfFewRows) {
  const random::Nest clamped =
      nest(kGrid + "b[i][j] = a[i < n - 1 ? i + 1 : i][j] - a[i][j < m - 1 ? j + 1 : j];");
  EXPECT_EQ(laidOut(clamped, "rewritten"), "peel(S0: first, first)");
  EXPECT_EQ(laidOut(clamped, "rewritten", ofSide(40)), "peel(S0: both, first)");
}

TEST(FuseAlongMatrices, FollowsAConsumerOfEveryOtherRow) {
  const random::Nest halves = nest(kGrid + "b[i][j] = a[i][j] + 1;" +
                                   "for (int i = 1; i < n / 2; i++) for (int j = 1; j < m; j++) "
                                   "c[i][j] = b[2 * i][j] - b[2 * i + 1][j];");
  const std::string recipe = laidOut(halves, "fused");
  EXPECT_EQ(recipe, "stretch(S1.i, 2); shift(S1: i=1); fuse(S0.i, S1.i)");
  EXPECT_EQ(outcome::faultsOf(halves, {recipe}), "");
}

TEST(PeelBorders, LeavesAThickOneWhoseWaysLanesBlend) {
  const auto withLayer = [](const std::string& depth) {
    return nest(kGrid + "a[i][j] = b[i][j] * (j < " + depth + " ? 0.5 : 1.5);");
  };
  EXPECT_THAT(laidOut(withLayer("2"), "rewritten", ofSide(200)), HasSubstr("peel"));
  EXPECT_EQ(laidOut(withLayer("40"), "rewritten", ofSide(200)), "");
}

TEST(PipelineRows, TakesCellsWhoseComponentsHaveNames) {
  const random::Nest cells{R"(enum { kMass, kFlow, kParts };
    void kernel(int steps, int n, int m, double (*restrict u)[m][kParts], double (*restrict f)[m][kParts]) {
      for (int t = 0; t < steps; t++) {
        for (int i = 0; i < n; i++)
          for (int j = 0; j < m; j++) f[i][j][kMass] = u[i][j][kFlow], f[i][j][kFlow] = u[i][j][kMass] / 2;
        for (int i = 1; i < n - 1; i++)
          for (int j = 0; j < m; j++)
            for (int c = 0; c < kParts; c++) u[i][j][c] -= f[i + 1][j][c] - f[i - 1][j][c];
      }
    })"};
  EXPECT_THAT(laidOut(cells, "collapsed and pipelined"),
              AllOf(HasSubstr("collapse("), HasSubstr("skew(")));
}

TEST(SeparatePhases, LetsTimeTilesPassThroughPlanesThatTakeTurns) {
  const random::Nest ring = random::nestOf({{"u", "float", 3}}, kSteps + kInterior + R"(
      u[(t + 2) % 3][i][j] = u[(t + 1) % 3][i - 1][j] + u[(t + 1) % 3][i + 1][j] - u[t % 3][i][j];)");
  EXPECT_EQ(laidOut(ring, "rewritten"), "phases(S0.t, 3)");
  const std::string recipe = tuned(ring, {"skewed"});
  EXPECT_THAT(recipe, AllOf(HasSubstr("fuse(S0.i, S0_2.i)"), HasSubstr("tile(")));
  EXPECT_EQ(outcome::faultsOf(ring, {recipe}), "");
}

TEST(PipelineRows, TakesALineWithItsEnds) {
  const random::Nest pipe =
      random::nestOf({{"p", "double", 1}, {"flow", "double", 1}}, kSteps + R"({
      p[0] = p[1];
      p[n + 1] = -p[n];
      for (int i = 0; i <= n; i++) flow[i] = p[i] - p[i + 1];
      for (int i = 1; i <= n; i++) p[i] += 0.25 * (flow[i - 1] - flow[i]); })");
  const std::string recipe = first(pipe, ofSide(10'000'000)).recipe;
  EXPECT_THAT(recipe, AllOf(testing::StartsWith("pin(S0: 1); pin(S1: 1)"), HasSubstr("tile(S0: t="),
                            HasSubstr("vector(S2.i"), Not(HasSubstr("vector(S0"))));
  EXPECT_EQ(outcome::faultsOf(pipe, {recipe}), "");
}

}  // namespace
}  // namespace tunectl::search
