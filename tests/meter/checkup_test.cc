#include "meter/checkup.h"

#include <gmock/gmock.h>
#include <sched.h>

#include <thread>

#include "base/confinement.h"
#include "meter/control_group.h"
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

TEST(Machine, HasOnlyTheCoresThatAConfinedProcessIsBoundTo) {
  if (const auto obstacle = obstacleToConfinement()) GTEST_SKIP() << *obstacle;
  if (describeMachine().cores() < 2) GTEST_SKIP() << "it takes two cores";
  std::thread([] {  // The binding and the confinement are this thread's alone.
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
    confineToBuilding({}, "");
    EXPECT_EQ(describeMachine().cores(), 1);
  })
      .join();
}

TEST(ControlGroup, HasTheLeastLimitAboveItInEitherVersion) {
  const FakeSysfs tree;
  const auto limitOf = [&](const std::string& membership) {
    return memoryOfControlGroup(tree.write("cgroup", membership), tree.path("fs"));
  };
  tree.set("fs/slurm/job/step/memory.max", "max");
  tree.set("fs/slurm/job/memory.max", "4000");
  tree.set("fs/slurm/memory.max", "9000");
  tree.set("fs/throttled/memory.high", "700");
  EXPECT_EQ(limitOf("0::/slurm/job/step\n"), 4000);
  EXPECT_EQ(limitOf("0::/throttled\n"), 700);
  EXPECT_EQ(limitOf("0::/\n"), std::nullopt);

  tree.set("fs/memory/job/memory.limit_in_bytes", "3000");
  tree.set("fs/memory/job/step/memory.limit_in_bytes", "9223372036854771712");
  EXPECT_EQ(limitOf("5:cpu,cpuacct:/slurm\n4:memory:/job/step\n0::/\n"), 3000);
  tree.set("fs/memory/memory.limit_in_bytes", "5000");
  EXPECT_EQ(limitOf("4:memory:/kubepods/pod7\n"), 5000) << "a container sees its own as the top";
}

}  // namespace
}  // namespace tunectl::meter
