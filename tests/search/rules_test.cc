// Each rule finds its property in a kernel that looks unlike the textbook's, and what it makes of
// that kernel agrees with the original.

#include "tests/search/recipes.h"

namespace tunectl::search {
namespace {

TEST(Draft, SaysWhichStepDoesNotFitAndWhy) {
  const model::Program program = programOf(kProduct);
  const Target on = target();
  Draft draft(model::originalPlan(program.scops().at(0)), on);
  EXPECT_THAT([&] { draft.apply(transform::Jam{{"S0", "q"}, 4}); },
              testing::ThrowsMessage<InternalError>(
                  AllOf(HasSubstr("jam(S0.q, 4): "), HasSubstr("no loop"))));
  EXPECT_EQ(draft.tryApply({transform::Reverse{{"S0", "i"}}, transform::Reverse{{"S0", "k"}}}, {0})
                .refusal,
            "reverse(S0.i); reverse(S0.k): it breaks a dependence");
  EXPECT_THAT(draft.steps(), testing::IsEmpty());
}

TEST(BlockSweeps, CutsEveryLoopOfALatticeButItsRows) {
  const std::string sites = kGrid + "for (int k = 1; k < n; k++) for (int l = 1; l < m; l++) ";
  const random::Nest lattice = {
      "void kernel(int n, int m, int steps, int side, double u[side][side][side][side], double "
      "v[side][side][side][side]) {" +
      kSteps + "{" + sites +
      "v[i][j][k][l] = u[i + 1][j][k][l] + u[i][j + 1][k][l] - u[i][j][k + 1][l + 1];" + sites +
      "u[i][j][k][l] = v[i][j][k][l]; }}\n"};
  const std::string recipe = tuned(lattice, {"skewed around rows"}, ofSide(32));
  EXPECT_THAT(recipe,
              ContainsRegex(
                  R"(tile\(S0: t=[0-9]+, j=[0-9]+, k=[0-9]+, i=4\); distribute\(S0, S1, at=i\))"));
  EXPECT_EQ(outcome::refusalOf(lattice, recipe), "");
}

TEST(BlockSweeps, LeavesALoopOverIndependentVolumesOutside) {
  const std::string cells =
      "for (int i = 1; i < n; i++) for (int j = 1; j < m; j++) for (int k = 0; k < m; k++) ";
  const random::Nest ensemble = {
      "void kernel(int n, int m, int steps, int side, double u[side][side][side][side], double "
      "v[side][side][side][side]) {"
      "for (int e = 0; e < n; e++)" +
      kSteps + "{" + cells + "v[e][i][j][k] = u[e][i + 1][j][k] - u[e][i][j + 1][k];" + cells +
      "u[e][i][j][k] = v[e][i][j][k]; }}\n"};
  const std::string recipe = tuned(ensemble, {"skewed around rows"}, ofSide(100));
  EXPECT_THAT(recipe,
              ContainsRegex(R"(tile\(S0: t=[0-9]+, j=[0-9]+, i=4\); distribute\(S0, S1, at=i\))"));
  EXPECT_EQ(outcome::refusalOf(ensemble, recipe), "");
}

TEST(TileForStages, StagesEachOfAFewPlanesThatAnInnerLoopRelaxes) {
  const random::Nest planes = random::nestOf(
      {{"u", "double", 3}},
      "for (int p = 0; p < n / 500 + 1; p++)" + kSteps + kGrid +
          "u[p][i][j] = u[p][i - 1][j] + u[p][i][j - 1] - u[p][i + 1][j] * u[p][i][j + 1];\n");
  const std::string recipe = tuned(planes, {"skewed"});
  EXPECT_THAT(recipe, AllOf(HasSubstr("tile(S0: t=32, i="), HasSubstr("stage(u, at=S0.j.1)"),
                            Not(HasSubstr(" p="))));
  EXPECT_EQ(outcome::faultsOf(planes, {recipe}), "");
}

TEST(FillRegisterTile, KeepsLanesThatPassOnOneRowAStripApart) {
  const random::Nest row = nest(kGrid + "x[j] = x[j - 1] * a[i][j] + x[j];");
  const Genome transposing = {"as laid out",
                              {{"S0 inner", 1},
                               {"S0 vector", 0},
                               {"S0 jam", 1},
                               {"S0 lanes", 4},
                               {"S0 vectors", 1},
                               {"S0 copies", 4}}};
  const std::string recipe = tuned(row, transposing, target(32));
  EXPECT_THAT(recipe, HasSubstr("lag=5); jam(S0.j, 4)"));  // One is needed.
  EXPECT_EQ(outcome::faultsOf(row, {recipe}), "");
}

TEST(FillRegisterTile, ProvesCopiesThatPassUnrolledLoops) {
  const random::Nest splats = nest(R"(
    for (int i = 0; i < n; i++) for (int j = 0; j < m; j++)
      for (int p = 0; p < 3; p++) for (int q = 0; q < 3; q++) a[i + p][j + q] += x[3 * p + q] * b[i][j];)");
  for (const int64_t copies : {2, 8}) {
    const Genome genome = {"as laid out", {{"S0 jam", 1}, {"S0 copies", copies}}};
    EXPECT_EQ(outcome::refusalOf(splats, tuned(splats, genome)), "");
  }
}

TEST(TileInCubes, LeavesALoopOverIndependentMatricesOutside) {
  const random::Nest solves = random::nestOf({{"u", "double", 3}, {"l", "double", 3}}, R"(
      for (int p = 0; p < n; p++)
        for (int i = 0; i < n; i++)
          for (int k = 0; k < i; k++)
            for (int j = 0; j < m; j++) u[p][i][j] -= l[p][i][k] * u[p][k][j];
  )");
  const std::string recipe = tuned(solves, {"as laid out", {{"S0 cubes", 1}}}, ofSide(500));
  EXPECT_THAT(recipe, HasSubstr("tile(S0: i=96, k=96, j=96)"));
  EXPECT_EQ(outcome::faultsOf(solves, {recipe}), "");
}

TEST(StageRecords, GivesEachFieldRowsOfItsOwnWhereStepsRepeat) {
  const auto kernelWith = [](const std::string& outer) {
    return random::Nest{R"(
      typedef struct { float part[3]; } Mix;
      void kernel(int n, int m, int steps, Mix *restrict now, Mix *restrict next) {)" +
                        outer + R"({
        for (int i = 1; i < n; i++)
          for (int k = 0; k < 3; k++) next[i].part[k] = now[i].part[k] - now[i - 1].part[2 - k];
        for (int i = n - 1; i > 0; i--)
          for (int k = 0; k < 3; k++) now[i].part[k] = next[i].part[k] - next[n - i].part[0];
      }})"};
  };
  const random::Nest repeated = kernelWith(kSteps);
  const std::string recipe = tuned(repeated, {"as laid out"});
  EXPECT_THAT(recipe, ContainsRegex("stage\\(part, at=S0\\); stage\\(part_2, at=S0\\)$"));
  EXPECT_EQ(outcome::traceOf(repeated.text, recipe, R"(
    Mix now[3] = {{{1, 2, 3}}, {{4, 6, 9}}, {{0, 5, 1}}}, next[3];
    kernel(3, 0, 1, now, next);
    return now[1].part[2] != 17 || next[2].part[1] != -1;)"),
            "tunectl: tuned\n");
  EXPECT_THAT(tuned(kernelWith("for (int t = 0; t < 2; t++)"), {"as laid out"}),
              Not(HasSubstr("stage")));
}

TEST(StageRecords, GivesEachColourRowsOfItsOwn) {
  const random::Nest chequer = nest(kSteps + R"(
    for (int c = 0; c < 2; c++) for (int i = 1; i < n; i++)
      for (int j = 2 - (i + c) % 2; j < m; j += 2) a[i][j] = a[i][j + 1] * b[i][j] - a[i - 1][j];)");
  const std::string recipe = tuned(chequer, {"as laid out"});
  EXPECT_THAT(recipe, AllOf(HasSubstr("vector(S0.j, "), HasSubstr("stage(a, at=S0)")));
  EXPECT_EQ(outcome::faultsOf(chequer, {recipe}), "");
}

TEST(ChooseRegisterTile, DoesNotTakeAClampAroundItsLoopsForOneOfThem) {
  const random::Nest rows = nest(kSteps + R"({
    for (int j = 0; j < m; j++) a[t % 2 + (t > 3 ? 3 : t)][j] = x[j] + 1;
    for (int j = 0; j < m; j++) x[j] = a[0][m - j]; })");
  EXPECT_THAT(tuned(rows, {"as laid out"}), HasSubstr("vector(S0.j, "));
}

TEST(ChooseRegisterTile, LeavesNoLoopToACompilersVectoriser) {
  const Genome scalar = {"as laid out",
                         {{"S0 inner", 1}, {"S0 vector", kNoLoop}, {"S0 jam", kNoLoop}}};
  EXPECT_THAT(tuned(nest(kGrid + "a[i][j] += b[i][j];"), scalar), HasSubstr("vector(S0.j"));
  EXPECT_THAT(tuned(nest(kGrid + "a[i][j] += a[i][j - 1];"), scalar), Not(HasSubstr("vector(")));
}

TEST(StreamResults, TakesWhatNoCacheWouldKeepAndNothingReads) {
  const random::Nest scaled = nest(kGrid + "a[i][j] = 2 * b[i][j];");
  EXPECT_THAT(tuned(scaled, {"as laid out"}), HasSubstr("stream(S0)"));
  EXPECT_THAT(tuned(scaled, {"as laid out"}, ofSide(500)), Not(HasSubstr("stream")));
  EXPECT_THAT(tuned(nest(kGrid + "a[i][j] += b[i][j];"), {"as laid out"}),
              Not(HasSubstr("stream")));
}

TEST(AlignStores, TakesLongRowsThatAreStreamedOrInAWave) {
  EXPECT_THAT(tuned(nest(kGrid + "a[i][j] = 2 * b[i][j];"), {"as laid out"}),
              HasSubstr("align(S0)"));
  const random::Nest leapfrog =
      nest(kSteps + "{" + kInterior + "b[i][j] += a[i][j] - a[i][j - 1];" + kInterior +
           "a[i][j] += b[i + 1][j] - b[i][j + 1]; }");
  const model::Program program = programOf(leapfrog);
  const auto waveOn = [&](const Target& on) {
    Space space = spaceOf(program, on);
    return candidateOf(selectionsOf(space, {{"pipelined", {{"as laid out"}}}}).value()).recipe;
  };
  EXPECT_THAT(waveOn(target()), HasSubstr("align("));
  EXPECT_THAT(waveOn(ofSide(200)), Not(HasSubstr("align(")));
}

TEST(AlignStores, GivesWayToThreadsOnItsLoop) {
  const random::Nest row = nest("for (int j = 0; j < m; j++) a[0][j] = 2 * b[0][j];");
  Target on = ofSide(20'000'000);
  EXPECT_THAT(tuned(row, {"as laid out"}, on), HasSubstr("align(S0)"));
  on.threads = 2;
  EXPECT_THAT(tuned(row, {"as laid out"}, on),
              AllOf(HasSubstr("parallel("), Not(HasSubstr("align("))));
}

TEST(OverlapEnds, TakesShortRowsOfIndependentIterations) {
  const random::Nest scaled = nest(kGrid + "a[i][j] = 2 * b[i][j];");
  EXPECT_THAT(tuned(scaled, {"as laid out"}, ofSide(100)), HasSubstr("overlap(S0)"));
  EXPECT_THAT(tuned(scaled, {"as laid out"}), Not(HasSubstr("overlap")));
  EXPECT_THAT(tuned(nest(kGrid + "a[i][j] += a[i][j - 1];"), {"as laid out"}, ofSide(100)),
              Not(HasSubstr("overlap")));
}

TEST(AddHints, PrefetchesForManyRowsFromMemory) {
  const random::Nest sums = nest(kGrid + "a[i][0] += b[i][j];");
  EXPECT_THAT(tuned(sums, {"as laid out"}), HasSubstr("prefetch(S0"));
  EXPECT_THAT(tuned(sums, {"as laid out"}, ofSide(100)), Not(HasSubstr("prefetch")));
  EXPECT_THAT(tuned(nest(kGrid + "a[i][j] += b[i][j];"), {"as laid out"}),
              Not(HasSubstr("prefetch")));
}

TEST(AddHints, PrefetchesForAStencilThatReachesManyPlanes) {
  const auto ofReach = [](int reach) {
    std::string sum = "b[i][j][k] = a[i][j][k]";
    for (int plane = 1; plane <= reach; ++plane) sum += fmt::format(" + a[i + {}][j][k]", plane);
    const random::Nest stencil = random::nestOf(
        {{"a", "double", 3}, {"b", "double", 3}},
        "for (int i = 0; i < n - 8; i++) for (int j = 0; j < n; j++) for (int k = 0; k < m; k++) " +
            sum + ";");
    return tuned(stencil, {"as laid out"}, ofSide(200));
  };
  EXPECT_THAT(ofReach(8), HasSubstr("prefetch(S0"));
  EXPECT_THAT(ofReach(1), Not(HasSubstr("prefetch")));
}

TEST(ChooseRegisterTile, WalksFewRowsAtOnceWhereTheyComeFromMemory) {
  std::vector<random::Nest::Array> fields = {{"out", "double", 2}};
  std::string sum = "out[i][j] += 0";
  for (const std::string name : {"p", "q", "r", "u", "v"}) {
    fields.push_back({name, "double", 2});
    sum += " + " + name + "[i][j] * " + name + "[i + 1][j]";
  }
  const random::Nest fluxes = random::nestOf(fields, kGrid + sum + ";\n");
  EXPECT_THAT(tuned(fluxes, {"as laid out"}), Not(HasSubstr("jam(")));
  EXPECT_THAT(tuned(fluxes, {"as laid out"}, ofSide(65)), HasSubstr("jam("));
}

TEST(ChooseRegisterTile, KeepsWithinTheWaysOfACacheSet) {
  const auto copiesAt = [](int64_t wide) {
    Target on = ofSide(100);
    on.sizes["wide"] = wide;
    const std::string recipe =
        tuned(nest(kGrid + "c[i][j] = a[i - 1][j] + a[i][j] + a[i + 1][j] + a[i + 2][j];"),
              {"as laid out"}, on);
    const std::string jam = "jam(S0.i, ";
    return recipe.find(jam) == std::string::npos
               ? 1
               : std::stoi(recipe.substr(recipe.find(jam) + jam.size()));
  };
  EXPECT_LT(copiesAt(512), copiesAt(520));
}

TEST(BlockSiblings, CutsTheLoopAroundAFewChannels) {
  const random::Nest mixed = nest(R"(
    for (int i = 0; i < n; i++) for (int side = 0; side < 2; side++) {
      float sum = 0;
      for (int k = 0; k < m; k++) sum += a[k][2 * i + side] * b[k][side];
      x[2 * i + side] = sum > 1 ? 1 : sum; })");
  const std::string recipe = tuned(mixed, {"as laid out"});
  EXPECT_THAT(recipe, HasSubstr("tile(S1: i="));
  EXPECT_EQ(outcome::faultsOf(mixed, {recipe}), "");
}

TEST(ChooseRegisterTile, TakesPairsWithinACutoff) {
  const random::Nest pairs = nest(R"(
    for (int i = 0; i < n; i++) for (int j = i + 1; j < n; j++) {
      double u = a[0][i] - a[0][j], v = a[1][i] - a[1][j], far = u * u + v * v;
      if (far < 1) { double force = u / (far + 1); x[i] += force; x[j] -= force; results[0] += far; }
    })");
  const std::string recipe = first(pairs).recipe;
  EXPECT_THAT(recipe, HasSubstr("vector(S0.j"));
  EXPECT_EQ(outcome::faultsOf(pairs, {recipe}), "");
}

TEST(BlockWaves, MeshesSweepsWholeVectorsApart) {
  const random::Nest leapfrog =
      nest(kSteps + "{" + kInterior + "b[i][j] += a[i][j] - a[i][j - 1];" + kInterior +
           "a[i][j] += b[i + 1][j] - b[i][j + 1]; }");
  const model::Program program = programOf(leapfrog);
  const Target on = target();
  Space space = spaceOf(program, on);
  const auto with = [&](int64_t meshing) {
    return candidateOf(
        selectionsOf(space, {{"pipelined", {{"as laid out", {{"meshing", meshing}}}}}}).value());
  };
  EXPECT_THAT(with(1).recipe, HasSubstr("shift(S1: j=8); fuse(S0.j, S1.j)"));
  EXPECT_THAT(with(0).recipe, Not(HasSubstr("fuse(S0.j, S1.j)")));
  // Two fields of 32 MB, and 50 steps.
  EXPECT_LT(with(1).predictedTrafficBytes.back(), 64e6 * 50 / 4);
  EXPECT_EQ(outcome::faultsOf(leapfrog, {with(1).recipe}), "");
}

TEST(LoopsOnData, GetSeveralVectorsUnlessEachLaneLoadsApart) {
  const std::string rows = "for (int i = 0; i < n; i++) { double s = a[0][i];";
  EXPECT_THAT(first(nest(rows + "while (s > 2) s = s * s / (s + 3) - 1; x[i] = s; }")).recipe,
              testing::ContainsRegex("vector.S0.i, (16|24|32)"));
  const random::Nest sparse = random::nestOf(
      {{"start", "int", 1},
       {"column", "int", 1},
       {"a", "double", 2},
       {"v", "double", 1},
       {"x", "double", 1}},
      rows +
          "for (int k = start[i]; k < start[i + 1]; k++) s += v[k] * v[column[k]]; x[i] = s; }\n");
  EXPECT_THAT(first(sparse).recipe, Not(HasSubstr("vector")));
}

TEST(ShrinkArrays, TakesWhatAFusedConsumerIsSoonDoneWith) {
  const auto passes = [](const std::string& element) {
    random::Nest kernel = nest(
        "double *w = __builtin_malloc(8u * (unsigned)(wide * wide));" + kGrid +
        "w[i * wide + j] = a[i][j] / 3; for (int i = 2; i < n; i++) for (int j = 1; j < m; j++)"
        "b[i][j] = w[i * wide + j] - " +
        element + "; __builtin_free(w);");
    kernel.isTraceable = false;
    return kernel;
  };
  const std::string recipe = first(passes("w[(i - 1) * wide + j]")).recipe;
  EXPECT_THAT(recipe, HasSubstr("shrink(S0: w)"));
  EXPECT_EQ(outcome::faultsOf(passes("w[(i - 1) * wide + j]"), {recipe}), "");
  EXPECT_THAT(first(passes("w[wide + j]")).recipe, Not(HasSubstr("shrink")));
}

TEST(BlockColumns, TakesLanesThroughALoopOfSweeps) {
  const random::Nest soil = nest(R"(
    for (int i = 0; i < n; i++) for (int t = 0; t < steps; t++) {
      double flow = x[t];
      for (int j = 0; j < m; j++) a[i][j] += flow = flow / (2 + b[i][j] * b[i][j]);
      for (int j = m - 1; j > 0; j--) a[i][j - 1] -= a[i][j] / 4;
    })");
  const std::string recipe = tuned(soil, {"as laid out", {{"columns", 1}}}, ofSide(100));
  EXPECT_THAT(recipe, AllOf(HasSubstr("permute(S1: t, i)"), HasSubstr("stage(a, at=S1.i.1)"),
                            HasSubstr("vector(S1.i, "), HasSubstr("vector(S3.i, ")));
  EXPECT_EQ(outcome::faultsOf(soil, {recipe}), "");
}

TEST(BlockSiblings, SpreadsAWorkRowOverABlockThoughNoArrayHasThatRank) {
  random::Nest trees = random::nestOf({{"x", "double", 1}, {"y", "double", 1}}, R"(
    double row[64];
    for (int i = 0; i < n; i++) {
      for (int j = 0; j <= m; j++) row[j] = x[i] - x[j];
      for (int k = m - 1; k >= 0; k--) for (int j = 0; j <= k; j++) row[j] += row[j + 1];
      y[i] = row[0];
    })");
  trees.isTraceable = false;
  const std::string recipe = tuned(trees, {"as laid out"}, ofSide(48));
  EXPECT_THAT(recipe, HasSubstr("vector(S1.i, "));
  EXPECT_EQ(outcome::faultsOf(trees, {recipe}), "");
}

TEST(BlockSiblings, IsPreferredToTemporariesAsLargeAsTheField) {
  const random::Nest lines =
      nest(kSteps +
           "for (int i = 0; i < n; i++) { x[0] = 1;"
           "for (int j = 1; j < m; j++) x[j] = a[i][j] / (x[j - 1] + 2);"
           "for (int j = m - 2; j > 0; j--) a[i][j] = x[j] - a[i][j + 1] / 3; }");
  EXPECT_THAT(first(lines).recipe, ContainsRegex("tile.S.: i=[0-9]+.;.* distribute"));
}

}  // namespace
}  // namespace tunectl::search
