// Every recipe that a release has stored, or that the manual shows, still replays.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <regex>
#include <set>

#include "engine/engine.h"
#include "tests/support/scratch.h"

namespace tunectl {
namespace {

namespace fs = std::filesystem;

const fs::path kCheckout = TUNECTL_SOURCE_DIR;

class OpenFile {
 public:
  explicit OpenFile(const fs::path& path, v1::FloatingPoint mode = v1::FLOATING_POINT_STRICT) {
    v1::EngineRequest request;
    request.mutable_inspect()->set_path(path);
    request.mutable_inspect()->set_floating_point(mode);
    const v1::EngineReply read = engine_.answer(request);
    if (read.has_failure()) throw std::runtime_error(read.failure().message());
    *request.mutable_open()->mutable_spec() = read.inspected().kernels(0).spec();
    EXPECT_EQ(engine_.answer(request).failure().message(), "");
  }

  /// Empty where the recipe gives C.
  std::string refusalOf(const std::string& recipe) {
    v1::EngineRequest request;
    request.mutable_lower()->set_recipe(recipe);
    return engine_.answer(request).failure().message();
  }

 private:
  engine::Engine engine_;
};

/// The first group of each match, in the files with these extensions.
std::set<std::string> matchesBelow(const fs::path& folder, const std::set<fs::path>& extensions,
                                   const std::regex& pattern) {
  std::set<std::string> found;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (!extensions.contains(entry.path().extension())) continue;
    const std::string text = readFile(entry);
    for (std::sregex_iterator at(text.begin(), text.end(), pattern), end; at != end; ++at)
      found.insert(at->str(1));
  }
  return found;
}

/// A release's answers list every trial of its database.
TEST(PublishedRecipes, OfEachReleaseReplay) {
  const std::regex field(R"re(recipe"?: "([^"]+)")re");
  int releases = 0;
  for (const fs::directory_entry& release : fs::directory_iterator(kCheckout / "tests/released")) {
    if (!release.is_directory()) continue;
    ++releases;
    OpenFile kernel(release.path() / "kernel.c");
    const std::set<std::string> recipes = matchesBelow(release, {".json", ".lock"}, field);
    EXPECT_GE(recipes.size(), 5);
    for (const std::string& recipe : recipes) EXPECT_EQ(kernel.refusalOf(recipe), "") << recipe;
  }
  EXPECT_GT(releases, 0);
}

std::set<std::string> recipesInTheManual() {
  const Scratch manual;
  fs::copy(kCheckout / "README.md", manual.path());
  fs::copy(kCheckout / "docs", manual.path(), fs::copy_options::recursive);
  const std::regex calls(R"(\b([a-z]+\([^()]*\)(;\s+[a-z]+\([^()]*\))*))");
  const std::regex isRecipe(R"(\bS[0-9]|^(offload|target)\()");
  std::set<std::string> recipes;
  for (const std::string& text : matchesBelow(manual.path(), {".md"}, calls)) {
    if (std::regex_search(text, isRecipe))
      recipes.insert(std::regex_replace(text, std::regex(R"(\\\|)"), "|"));
  }
  return recipes;
}

/// The manual shows most steps without a kernel. Each must fit one of these, after these steps.
struct Setting {
  std::string body;
  std::string before;
  v1::FloatingPoint mode = v1::FLOATING_POINT_STRICT;
};

const std::string kEachCell = "for (int i = 1; i < n; i++) for (int j = 1; j < n; j++) ";
const std::string kEachTerm = "for (int k = 0; k < n; k++) ";
const std::string kMultiply = kEachCell + kEachTerm + "c[i][j] += a[i][k] * b[k][j];";
const std::string kFromZero =
    kEachCell + "{ c[i][j] = 0;" + kEachTerm + "c[i][j] += a[i][k] * b[k][j]; }";

const std::vector<Setting> kSettings = {
    {kMultiply},
    {kMultiply, "tile(S0: j=64, k=64); "},
    {kMultiply, "tile(S0: i=8, j=8); tile(S0: k=8); kernel(S0.i.1, blocks=2, threads=2); "},
    {kMultiply, "vector(S0.j, 8); "},
    {kEachCell + "b[i][j] = a[i][j];", "vector(S0.j, 8); "},
    {kEachCell + "b[i][j] = a[i][j] - a[i][0];"},
    {kEachCell + "complexes[j] *= complexes[0];"},
    {kEachCell + "bytes[j] = (bytes[j] + bytes[0]) / 2;"},
    {kEachCell + "if ((i + j) % 2) b[i][j] = a[i][j];"},
    {kEachCell + "b[i][j] = a[i][j] > 0 ? a[i][j - 1] : 0;"},
    {kFromZero},
    {"for (int len = 1; len < n; len++) for (int i = 0; i + len < n; i++) a[i][i + len] = 0;"},
    {"for (int ii = 0; ii < n; ii += 4) for (int i = ii; i < ii + 4 && i < n; i++) work[i] = 0;"},
    {kEachCell + "{ double sum = 0;" + kEachTerm + "sum += a[i][k] * b[k][j]; c[i][j] = sum; }"},
    {kEachCell + "{ a[i][j] = 0; b[i][j] = 1; c[i][j] = 2; }"},
    {kEachCell + kEachTerm + "c[i][j] = (a[i][k] * k + b[k][j] * j) * i + c[i][j] * 2;"},
    {kEachCell + "for (int k = 0; k < 3; k++) c[i][j] += a[i][k];"},
    {"for (int i = 0; i < n; i++) for (int c = 0; c < 3; c++) b[i][c] = a[i][c];"},
    {kEachCell + "b[i][j] = a[i][j == n - 1 ? 0 : j + 1];"},
    {kEachCell + "b[i][j] = a[i][j];" + kEachTerm + "b[n - 1][k] = 0;"},
    {kEachCell + "b[i][j] = a[i > 1 ? i - 1 : i][j > i ? j : i];"},
    {"for (int i = 0; i < n; i++) {" + kEachTerm + "work[k] = a[i][k];" + kEachTerm +
     "b[i][k] = work[k]; }"},
    {"for (int t = 0; t < n; t++) {" + kEachCell + "b[i][j] = a[i][j];" + kEachCell +
     "c[i][j] = b[i][j]; }"},
    {"double s = 0; for (int t = 0; t < n; t++) { s = 0;" + kEachCell +
     "{ a[i][j] *= 3; s += a[i][j]; } } work[0] = s;"},
    {"{ double *work = __builtin_malloc(8u * (unsigned)n);" + kEachTerm + "work[k] = a[0][k];" +
     kEachTerm + "b[0][k] = work[k]; __builtin_free(work); }"},
    {kEachCell + "{ c[0][0] += a[i][j] / n; c[0][1] += b[i][j]; }", "", v1::FLOATING_POINT_RELAXED},
};

TEST(PublishedRecipes, OfTheManualReplay) {
  std::set<std::string> left = recipesInTheManual();
  EXPECT_GE(left.size(), 30);
  const auto dropThoseThatFit = [&](OpenFile file, const std::string& before = "") {
    std::erase_if(left, [&](const std::string& recipe) {
      const std::string refusal = file.refusalOf(before + recipe);
      return refusal.empty() || refusal.find("need NVRTC") != std::string::npos;
    });
  };
  const Scratch scratch;
  for (const auto& [body, before, mode] : kSettings) {
    const std::string path = scratch.write(
        "a.c",
        "void f(int n, double a[n][n], double b[n][n], double c[n][n], double work[n], "
        "double _Complex *complexes, unsigned char *bytes) {" +
            body + "}\n");
    dropThoseThatFit(OpenFile(path, mode), before);
  }
  dropThoseThatFit(OpenFile(kCheckout / "examples/seidel.c", v1::FLOATING_POINT_RELAXED));
  dropThoseThatFit(OpenFile(kCheckout / "examples/jacobi.xfor.c"));
  EXPECT_THAT(left, testing::IsEmpty()) << "no kernel here takes these";
}

}  // namespace
}  // namespace tunectl
