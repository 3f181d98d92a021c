#include "meter/checkup.h"

#include <gmock/gmock.h>

#include "meter/machine.h"
#include "tests/support/fake_sysfs.h"

namespace tunectl::meter {
namespace {

using testing::HasSubstr;
using testing::Pair;

std::map<std::string, std::string> remediesFor(const FakeSysfs& tree, double load) {
  std::map<std::string, std::string> remedies;
  for (const v1::Checkup::Finding& finding : findNoise(Sysfs(tree.path()), load)) {
    if (!finding.good()) remedies[finding.subject()] = finding.remedy();
  }
  return remedies;
}

TEST(Noise, EachSourceHasTheCommandThatMendsIt) {
  const FakeSysfs tree;
  const std::string cpus = "devices/system/cpu/";
  tree.set(cpus + "cpu0/cpufreq/scaling_governor", "performance");
  tree.set(cpus + "cpu1/cpufreq/scaling_governor", "powersave");
  tree.set(cpus + "intel_pstate/no_turbo", "0");
  tree.set(cpus + "smt/active", "1");
  EXPECT_THAT(
      remediesFor(tree, 3),
      testing::ElementsAre(
          Pair("governor", HasSubstr("echo performance | sudo tee")),
          Pair("load", HasSubstr("ps ")),
          Pair("siblings", "echo off | sudo tee /sys/devices/system/cpu/smt/control"),
          Pair("turbo", "echo 1 | sudo tee /sys/devices/system/cpu/intel_pstate/no_turbo")));

  tree.set(cpus + "cpu1/cpufreq/scaling_governor", "performance");
  tree.set(cpus + "intel_pstate/no_turbo", "1");
  tree.set(cpus + "smt/active", "0");
  EXPECT_THAT(remediesFor(tree, 0.1), testing::IsEmpty());
}

TEST(Noise, TurboOnAmdIsSwitchedTheOtherWayRound) {
  const FakeSysfs tree(FakeSysfs::kAmd);
  tree.set("devices/system/cpu/cpufreq/boost", "1");
  EXPECT_THAT(remediesFor(tree, 0).at("turbo"), HasSubstr("echo 0 |"));
}

TEST(Machine, HasAClassThatIsOneWord) {
  const v1::Machine machine = describeMachine();
  EXPECT_THAT(machine.machine_class(), testing::MatchesRegex("[a-z0-9][a-z0-9.-]+"));
  EXPECT_THAT(machine.machine_class(), HasSubstr(machine.isa()));
  EXPECT_GE(machine.cores(), 1);
  EXPECT_GT(machine.memory_bytes(), 0);
}

}  // namespace
}  // namespace tunectl::meter
