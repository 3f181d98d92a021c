#include <gtest/gtest.h>

#include "base/process.h"
#include "base/quantities.h"
#include "client/kernel_flags.h"
#include "client/lookup.h"
#include "report/text.h"

namespace tunectl::client {
namespace {

v1::Job storedAt(int64_t id, const std::vector<std::string>& sizes, const std::string& machine) {
  v1::Job job;
  job.set_id(id);
  for (const v1::Size& size : parseSizes({.sizes = sizes})) *job.mutable_key()->add_sizes() = size;
  job.mutable_machine()->set_machine_class(machine);
  return job;
}

TEST(Text, ReadsDurations) {
  for (const auto& [text, seconds] : std::map<std::string, double>{
           {"90", 90}, {"500ms", 0.5}, {"20s", 20}, {"5m", 300}, {"1.5h", 5400}}) {
    EXPECT_DOUBLE_EQ(parseDuration("--budget", text), seconds);
  }
  for (const char* text : {"", "s", "0s", "-1s", "5 s", "5x", "inf", "nans", "1e999"}) {
    EXPECT_THROW(parseDuration("--budget", text), InputError) << text;
  }
}

TEST(Text, PrintsThreeDigitsAtEveryScale) {
  EXPECT_EQ(formatSeconds(123.4), "123 s");
  EXPECT_EQ(formatSeconds(0.9999), "1.00 s");
  EXPECT_EQ(formatSeconds(0.09996), "100 ms");
  EXPECT_EQ(formatSeconds(12.34e-6), "12.3 us");
  EXPECT_EQ(formatSeconds(5e-9), "5.00 ns");
  EXPECT_EQ(formatBytes(1.25 * 1024 * 1024), "1.25 MiB");
  EXPECT_EQ(formatDuration(200), "3 min 20 s");
}

TEST(CommandLine, AShellReadsBackEveryWord) {
  for (const std::string word :
       {"", "a b", "it's", "$HOME;`id`", "a\nb", "*", "caf\xe9", "a[0]=1"}) {
    EXPECT_EQ(runProgram({.arguments = {"sh", "-c", "printf %s " + shellWord(word)}}).output, word);
  }
}

TEST(CommandLine, HasOnlyWhatIsNotTheDefault) {
  EXPECT_EQ(commandLine("best", "-k.c", {}), "tunectl best ./-k.c");
  EXPECT_EQ(commandLine("submit", "k.c",
                        {.sizes = {"n=5"}, .definitions = {"T=long long"}, .threads = 2}),
            "tunectl submit k.c --size n=5 -D 'T=long long' --threads 2");
}

TEST(Lookup, TakesTheExactKeyOrTheOnlyOneThatFits) {
  const std::vector<v1::Job> stored = {storedAt(1, {"n=100", "t=5"}, "a"),
                                       storedAt(2, {"n=200", "t=5"}, "a"),
                                       storedAt(3, {"n=300", "t=5"}, "b")};
  const auto choose = [&](const std::vector<std::string>& settled,
                          const std::vector<std::string>& given, const std::string& machine) {
    const v1::KernelKey key = storedAt(0, settled, "").key();
    return chooseResult(stored, key, parseSizes({.sizes = given}), machine)
        .value_or(v1::Job())
        .id();
  };
  EXPECT_EQ(choose({"n=200", "t=5"}, {}, "a"), 2);
  EXPECT_EQ(choose({"n=999", "t=9"}, {}, "b"), 3);
  EXPECT_EQ(choose({"n=100", "t=9"}, {"n=100"}, "a"), 1);
  EXPECT_EQ(choose({"n=999", "t=9"}, {}, "a"), 0) << "two would do";
  EXPECT_EQ(choose({"n=999", "t=5"}, {"n=999"}, "b"), 0);
  EXPECT_EQ(choose({"n=100", "t=5"}, {}, "c"), 0);
}

TEST(Lookup, NeverGivesRelaxedForStrict) {
  v1::Job relaxed = storedAt(1, {"n=100"}, "a");
  const v1::KernelKey strict = relaxed.key();
  relaxed.mutable_key()->set_floating_point(v1::FLOATING_POINT_RELAXED);
  EXPECT_FALSE(chooseResult({relaxed}, strict, {}, "a"));
}

}  // namespace
}  // namespace tunectl::client
