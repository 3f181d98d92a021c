#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "compiler/frontend/source/gather.h"
#include "compiler/frontend/source/input_limits.h"
#include "compiler/frontend/unit.h"
#include "proto/kernel.pb.h"

namespace tunectl::frontend {
namespace {

using testing::HasSubstr;

std::string errorOf(const std::string& path, const std::string& text,
                    const std::vector<std::string>& flags = {}) {
  try {
    const Unit unit(gather(path, text, flags).source);
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

class Headers : public testing::Test {
 protected:
  void SetUp() override {
    folder = testing::TempDir() + "odd name é XXXXXX";
    ASSERT_NE(mkdtemp(folder.data()), nullptr);
  }
  void TearDown() override { std::filesystem::remove_all(folder); }

  void write(const std::string& name, const std::string& text) const {
    const std::filesystem::path path = folder + "/" + name;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path) << text;
  }

  std::string folder;
};

TEST_F(Headers, OfTheSystemAreFoundByARelativePath) {
  const std::string searched = std::filesystem::relative("/usr/include/linux");
  EXPECT_EQ(errorOf("k.c", "#include <magic.h>\nint m = PROC_SUPER_MAGIC;", {"-I" + searched}),
            "no error");
}

TEST_F(Headers, TravelWithTheSourceUnlessTheyAreTheSystems) {
  write("src/near.h", "#include \"../common/real.h\"\n");
  write("common/real.h", "#pragma once\ntypedef double real;\n");
  write("include/far.h", "#include <math.h>\n#include <stddef.h>\n#define N 4\n");
  const v1::Source source =
      gather(folder + "/src/k.c",
             "#include \"near.h\"\n#include <far.h>\nreal a[N];\nvoid f(void) {}\n",
             {"-I", folder + "/include"})
          .source;
  EXPECT_EQ(source.headers_size(), 3);
  std::filesystem::remove_all(folder);
  EXPECT_NO_THROW(Unit(source).definition("f"));
}

TEST_F(Headers, OnDiskAreInvisibleToAUnit) {
  write("a.h", "int x;\n");
  v1::Source source = gather(folder + "/k.c", "#include \"a.h\"\n", {}).source;
  source.clear_headers();
  EXPECT_THROW(Unit{source}, InputError);
}

TEST_F(Headers, IncludeThoseThatOnlyOpenMpNeeds) {
  write("threads.h", "#include <omp.h>\n");
  const std::string text = "#ifdef _OPENMP\n#include \"threads.h\"\n#endif\n";
  EXPECT_EQ(gather(folder + "/k.c", text, {}).source.headers_size(), 1);
  EXPECT_EQ(errorOf(folder + "/k.c", text, {"-fopenmp"}), "no error");
}

TEST(Source, ErrorsHaveAPlaceAndTheLine) {
  EXPECT_EQ(errorOf("k.c", "void f(int *a) {\n  a[0] = 1\n}\n"),
            "k.c:2:11: error: expected ';' after expression\n"
            "    2 |   a[0] = 1\n"
            "      |           ^");
  EXPECT_THAT(errorOf("k.c", "#include \"gone.h\"\n"), HasSubstr("help: name its folder with -I"));
  EXPECT_THAT(errorOf("k.c", "", {"--no-such-flag"}), HasSubstr("--no-such-flag"));
}

TEST(Source, AByteOrderMarkAndCrlfLeaveErrorsTheSame) {
  EXPECT_EQ(errorOf("k.c", "\xEF\xBB\xBFint x = ;\r\n/* caf\xE9 */\r\n"),
            errorOf("k.c", "int x = ;\n"));
}

TEST(Source, OldCIsAccepted) {
  EXPECT_EQ(errorOf("-k.c", "f(n) { undeclared(n); }\n"), "no error");
}

TEST(Source, AnEnumerationNeedNotBeDefined) {
  const std::string text =
      "enum later;\n"
      "void f(int n, double *a, enum later *tag) {\n"
      "  for (int i = 0; i < n; i++) a[i] = tag ? 1 : 2;\n"
      "}\n";
  EXPECT_TRUE(Unit(gather("k.c", text, {}).source).hasRegions("f"));
}

TEST(Source, OtherLanguagesAreNamed) {
  EXPECT_THAT(errorOf("k.cu", ""), HasSubstr("CUDA is not supported"));
  EXPECT_EQ(errorOf("K.C", "int class;\n"), "no error");
}

TEST(Source, InputPastALimitIsRefused) {
  EXPECT_THAT(errorOf("k.c", std::string(kMaxFileBytes + 1, ' ')), HasSubstr("limit of 8 MiB"));
  std::string sum = "int x = 1";
  for (size_t i = 0; i < kMaxStatementTokens; ++i) sum += "+1";
  EXPECT_THAT(errorOf("k.c", sum + ";"), HasSubstr("limit of 20000 tokens"));
  std::string doubling = "#define A0 ;\n";
  for (int i = 1; i <= 40; ++i) {
    const std::string half = " A" + std::to_string(i - 1);
    doubling += "#define A" + std::to_string(i) + half + half + "\n";
  }
  EXPECT_THAT(errorOf("k.c", doubling + "A40\n"), HasSubstr("limit of 4000000 tokens"));
}

}  // namespace
}  // namespace tunectl::frontend
