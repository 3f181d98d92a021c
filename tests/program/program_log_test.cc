#include "client/optimize/program_log.h"

#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>

#include "client/optimize/program_text.h"
#include "report/program.h"

namespace tunectl::client {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

v1::ProgramRecord recordWith(const std::string& fields) {
  v1::ProgramRecord record;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(fields, &record)) << fields;
  return record;
}

TEST(ProgramLog, GivesANamedServerNoCommandAndNoOutput) {
  const v1::ProgramRecord record = recordWith(R"(
    build: 'make KEY=secret' run: './a.out secret' error: '| secret'
    report {
      flags_alone { flags: '-O3' fault: 'has `secret` in place of `7`' }
      nests { reason: 'with its form, the program has `secret` in place of `7`' }
      nests { reason: 'no form is faster: with its form, the build `secret` failed' }
      nests { reason: 'it takes under 1% of the run' }
      left_out: '* in `secret *`'
      build_command: 'tunectl build -- make KEY=secret'
    })");
  const v1::ProgramRecord sent = forServer(record, /*isNamed=*/true);
  EXPECT_THAT(sent.DebugString(), Not(HasSubstr("secret")));
  EXPECT_EQ(sent.report().more_left_out(), 1);
  EXPECT_EQ(sent.report().nests(2).reason(), "it takes under 1% of the run");
  EXPECT_EQ(programJson(sent)["kernels"][0]["reason"],
            "with its form, the build fails or the output differs");
  EXPECT_EQ(forServer(record, /*isNamed=*/false).DebugString(), record.DebugString());
}

TEST(ProgramLog, CutsALargeRecordToWhatAServerTakes) {
  v1::ProgramRecord record;
  for (int k = 0; k < 200; ++k)
    record.mutable_report()->add_nests()->set_reason(std::string(9000, 'x'));
  for (int k = 0; k < 9000; ++k) {
    record.mutable_report()->add_left_out(std::string(100, 'x'));
    record.add_steps()->set_text(std::string(100, 'x') + std::to_string(k));
  }
  const v1::ProgramRecord sent = forServer(record, /*isNamed=*/false);
  EXPECT_LT(sent.ByteSizeLong(), 512 << 10);
  EXPECT_EQ(sent.report().left_out_size() + sent.report().more_left_out(), 9000);
  EXPECT_THAT(sent.steps().rbegin()->text(), testing::EndsWith("8999"));
}

TEST(ProgramText, NamesNoBoundThatIsFarFromTheTime) {
  const v1::ProgramRecord record = recordWith(
      "report { nests { bound_by: 'arithmetic' gain_left: 29 } "
      "nests { bound_by: 'loads' gain_left: 537 } }");
  EXPECT_THAT(notesOn(record.report().nests(0)), testing::ElementsAre(HasSubstr("29.0x is left")));
  EXPECT_THAT(notesOn(record.report().nests(1)),
              testing::ElementsAre("the roofline does not explain its time"));
  const Json nests = programJson(record)["kernels"];
  EXPECT_EQ(nests[0]["bound_by"], "arithmetic");
  EXPECT_FALSE(nests[1].contains("bound_by") || nests[1].contains("gain_left"));
}

TEST(ProgramText, BeginsWithAFlagThatGainsAsMuch) {
  const auto textWith = [](const std::string& verdict) {
    return programText(recordWith("report { gain { speedup: 2 pairs: 5 low: 1.9 high: 2.1 } "
                                  "flags_alone { flags: '-O3' gain { speedup: 1.96 pairs: 1 } " +
                                  verdict + "} original_seconds: 3 }")
                           .report());
  };
  const std::string flags =
      "With -O3 alone, the original is 1.96 times as fast (from one pair of runs).\n";
  const std::string forms =
      "The program is 2.00 times as fast (1.90 to 2.10, from 5 pairs of runs): 1.50 s in place of "
      "3.00 s, with the same output.\n";
  EXPECT_THAT(textWith(""), StartsWith(forms + flags));
  EXPECT_THAT(textWith("gains_as_much: true"),
              StartsWith("A flag gains as much as tuning. " + flags + forms));
}

}  // namespace
}  // namespace tunectl::client
