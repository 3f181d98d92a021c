// Loops in a whole program, which reads its sizes in and keeps its results to itself.

#include "tests/service/site.h"

namespace tunectl {
namespace {

struct Program {
  const char* name;
  const char* text;
  Words flags;
  Json sizes;
};

std::ostream& operator<<(std::ostream& out, const Program& program) { return out << program.name; }

const std::vector<Program> kPrograms = {
    {"ArgumentsAndAFreedBlock",
     R"(static void usage(const char *self) { fprintf(stderr, "%s N M\n", self); exit(2); }
int main(int argc, char **argv) {
  if (argc < 3) usage(argv[0]);
  assert(argc == 3);
  const int n = atoi(argv[1]);
  char *end;
  long m = strtol(argv[2], &end, 10);
  if (*end != 0 || n < 1) return 1;
  double *a = calloc(n * m + 1, sizeof *a);
  for (int j = 0; j < m; j++)
    for (int i = 0; i < n; i++) a[i * m + j] += i + j;
  printf("%g in %ld\n", a[1], (long)clock());
  free(a);
  exit(0);
})",
     {"--size", "n=30", "--size", "m=20"},
     {{"n", 30}, {"m", 20}}},
    {"OptionsWithDefaultsAndAStackArray",
     R"(int main(int argc, char *argv[]) {
  int n = 40, option;
  while ((option = getopt(argc, argv, "n:")) != -1) {
    if (option == 'n') n = atoi(optarg);
  }
  int m = argc > optind ? atoi(argv[optind]) : 24;
  double a[n + 2][m + 2];
  for (int j = 0; j < m; j++)
    for (int i = 0; i < n; i++) a[i][j] = i - j;
  printf("%g\n", a[n / 2][m / 2]);
})",
     {},
     {{"n", 40}, {"m", 24}}},
    {"StandardInputAndASum",
     R"(int main(void) {
  int n;
  long sum = 0;
  int got = scanf("%d", &n);
  if (got != 1) return 1;
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) sum += i ^ j;
  printf("%ld\n", sum);
  return 0;
})",
     {"--size", "n=30"},
     {{"n", 30}}},
    {"AParserAndRows",
     R"(struct options { int n; };
static int parse(int argc, char **argv, struct options *options) {
  if (argc != 2) return -1;
  options->n = atoi(argv[1]);
  return 0;
}
int main(int argc, char **argv) {
  struct options options;
  if (parse(argc, argv, &options) != 0) return 2;
  const char *width = getenv("WIDTH");
  if (!width) return 2;
  int m = atoi(width);
  float **a = malloc(options.n * sizeof *a);
  for (int i = 0; i < options.n; i++) a[i] = calloc(m, sizeof **a);
  if (argc == 2) {
    for (int j = 0; j < m; j++)
      for (int i = 0; i < options.n; i++) a[i][j] += i + j;
  }
  for (int i = 0; i < options.n; i++) free(a[i]);
  free(a);
})",
     {"--size", "n=30", "--size", "m=20"},
     {{"n", 30}, {"m", 20}}},
};

class Programs : public Site, public testing::WithParamInterface<Program> {};

TEST_P(Programs, GetTheirSizesAndShowTheirResults) {
  scratch.write("program.c", std::string("#include <assert.h>\n#include <stdio.h>\n#include "
                                         "<stdlib.h>\n#include <time.h>\n#include <unistd.h>\n") +
                                 GetParam().text);
  // This compiler makes the tuned file skip its loops.
  scratch.write("faulty", R"(for word; do
  case $word in */kernel.c) sed -i '/TUNECTL_RAN(0);/s/$/ return 0;/' "$word";; esac
done
exec gcc -O1 "$@")");
  Words words = {"compare",       "program.c", "--function", "main", "--recipe",
                 "tile(S0: j=8)", "--cc",      "gcc -O2",    "--cc", "sh faulty",
                 "--rounds",      "1",         "--json"};
  words.insert(words.end(), GetParam().flags.begin(), GetParam().flags.end());
  const ProgramResult result = tunectl(words);
  ASSERT_EQ(result.status.code, 1) << result.errors;
  const Json report = Json::parse(result.output);
  EXPECT_EQ(report["sizes"], GetParam().sizes);
  EXPECT_EQ(report["compilers"][0].value("check", ""), "same bits") << result.errors;
  EXPECT_THAT(report["compilers"][1].value("error", ""), testing::HasSubstr("its own variables"));
}

INSTANTIATE_TEST_SUITE_P(Main, Programs, testing::ValuesIn(kPrograms),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace tunectl
