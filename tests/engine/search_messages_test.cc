#include "engine/search_messages.h"

#include <google/protobuf/text_format.h>
#include <gtest/gtest.h>

namespace tunectl::engine {
namespace {

search::Machine machineFor(const std::string& roof) {
  v1::OpenRequest request;
  const std::string described =
      "machine { cache_bytes: [32768, 1048576, 33554432] vector_bytes: 64 }";
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(described + roof, &request));
  return targetOf(request).machine;
}

TEST(SearchMessages, TurnARoofIntoCyclesOfOneCore) {
  // Two cores at 4 GHz, measured with some noise.
  const search::Machine machine = machineFor(R"(roof {
      threads: 2
      rates { type: "double" multiplies: 61e9 divisions: 4.1e9 latency_seconds: 0.77e-9 }
      rates { type: "integer" latency_seconds: 0.25e-9 }
      bytes_per_second: [400e9, 160e9, 32e9] })");
  EXPECT_EQ(machine.ports, 1);
  EXPECT_EQ(machine.operationLatency, 3.5);
  EXPECT_EQ(machine.cyclesPerDivision, 16);
  EXPECT_DOUBLE_EQ(machine.bytesPerCycleInto(0), 50);
  EXPECT_DOUBLE_EQ(machine.bytesPerCycleInto(1), 20);
  EXPECT_DOUBLE_EQ(machine.bytesPerCycleInto(2), 4);
}

TEST(SearchMessages, KeepTheDefaultsWithoutARoof) {
  EXPECT_EQ(machineFor("").ports, 2);
  EXPECT_EQ(machineFor("").bytesPerCycleInto(2), 6);
}

TEST(SearchMessages, CarryAShapeByItsName) {
  const search::Genome genome = {"skewed", {{"S0 jam", 1}}};
  const v1::Candidate message = messageOf({.choices = {{"fused", {genome}}}});
  EXPECT_EQ(choicesOf(message.choices()).at(0).units.at(0), genome);
}

}  // namespace
}  // namespace tunectl::engine
