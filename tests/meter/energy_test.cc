#include "meter/energy.h"

#include <gmock/gmock.h>
#include <sys/fsuid.h>
#include <unistd.h>

#include "meter/instruments.h"
#include "tests/support/fake_sysfs.h"

namespace tunectl::meter {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

constexpr uint64_t kJoule = 1'000'000;

TEST(Energy, OfTwoIntelSocketsCountsNothingTwice) {
  const FakeSysfs tree;
  const std::map<std::string, std::string> zones = {
      {"intel-rapl:0", "package-0"},      {"intel-rapl:0:0", "core"},
      {"intel-rapl:0:1", "uncore"},       {"intel-rapl:0:2", "dram"},
      {"intel-rapl:1", "psys"},           {"intel-rapl:a", "package-1"},
      {"intel-rapl-mmio:0", "package-0"}, {"intel-rapl:a:0", "dram"},
      {"intel-rapl-mmio:0:0", "dram"}};
  for (const auto& [zone, name] : zones) tree.addZone(zone, name);
  tree.set("class/powercap/intel-rapl/enabled", "1");
  EnergyMeter meter{Sysfs(tree.path())};
  for (const auto& [zone, name] : zones) tree.setEnergy(zone, 1000 * kJoule);
  tree.setEnergy("intel-rapl:0", 40 * kJoule);
  tree.setEnergy("intel-rapl:0:2", 4 * kJoule);
  tree.setEnergy("intel-rapl:a", 20 * kJoule);
  tree.setEnergy("intel-rapl:a:0", 1 * kJoule);

  const Energy energy = meter.take();
  EXPECT_DOUBLE_EQ(energy.joules, 65);
  EXPECT_DOUBLE_EQ(energy.dramJoules.value(), 5);
  EXPECT_EQ(meter.source(), "powercap: package-0, package-0/dram, package-1, package-1/dram");
  EXPECT_EQ(meter.take().joules, 0);
}

TEST(Energy, OfDiesIsSummedOnIntelAndIsOneCounterOnAmd) {
  for (const auto& [vendor, joules] : {std::pair(FakeSysfs::kIntel, 14), {FakeSysfs::kAmd, 7}}) {
    const FakeSysfs tree(vendor);
    tree.addZone("intel-rapl:0", "package-0-die-0");
    tree.addZone("intel-rapl:0:0", "core");
    tree.addZone("intel-rapl:1", "package-0-die-1");
    EnergyMeter meter{Sysfs(tree.path())};
    for (const char* zone : {"intel-rapl:0", "intel-rapl:0:0", "intel-rapl:1"}) {
      tree.setEnergy(zone, 7 * kJoule);
    }
    const Energy energy = meter.take();
    EXPECT_DOUBLE_EQ(energy.joules, joules);
    EXPECT_FALSE(energy.dramJoules);
  }
}

TEST(Energy, WrapsAtEachZonesOwnRange) {
  const FakeSysfs tree;
  tree.addZone("intel-rapl:0", "package-0", 100 * kJoule);
  tree.addZone("intel-rapl:0:0", "dram", 10 * kJoule);
  tree.setEnergy("intel-rapl:0", 95 * kJoule);
  tree.setEnergy("intel-rapl:0:0", 9 * kJoule);
  EnergyMeter meter{Sysfs(tree.path())};
  tree.setEnergy("intel-rapl:0", 3 * kJoule);
  tree.setEnergy("intel-rapl:0:0", 1 * kJoule);
  EXPECT_DOUBLE_EQ(meter.take().joules, 8 + 2);
}

TEST(Energy, IsPolledSoThatALongCallMayWrapOften) {
  const FakeSysfs tree;
  tree.addZone("intel-rapl:0", "package-0", 100 * kJoule);
  EnergyMeter meter(Sysfs(tree.path()), /*pollSeconds=*/0.001);
  for (int joules = 60; joules <= 240; joules += 60) {
    tree.setEnergy("intel-rapl:0", joules % 100 * kJoule);
    std::this_thread::sleep_for(std::chrono::milliseconds(250));
  }
  EXPECT_DOUBLE_EQ(meter.take().joules, 240);
}

TEST(Energy, ADeniedReadIsAReasonAndARemedy) {
  const FakeSysfs tree;
  tree.addZone("intel-rapl:0", "package-0");
  fs::permissions(tree.path(), fs::perms::all);
  fs::permissions(tree.path(FakeSysfs::counterOf("intel-rapl:0")), fs::perms::none);
  constexpr uid_t kNobody = 65534;
  setfsuid(kNobody);  // Root could read it. For anyone else this changes nothing.
  const Inventory inventory = takeInventory(Sysfs(tree.path()), {});
  setfsuid(geteuid());
  EXPECT_FALSE(inventory.hasEnergy);
  const v1::Checkup::Finding* obstacle = obstacleTo(v1::OBJECTIVE_EDP, inventory.findings);
  ASSERT_NE(obstacle, nullptr);
  EXPECT_THAT(obstacle->detail(), HasSubstr("Permission denied"));
  EXPECT_THAT(obstacle->remedy(), HasSubstr("chmod"));
}

/// The software clock stands in for the power event, as a package that draws 50 W.
void addPowerEvent(const FakeSysfs& tree, const std::string& cpus) {
  for (const auto& [file, line] :
       std::map<std::string, std::string>{{"type", "1"},
                                          {"cpumask", cpus},
                                          {"events/energy-pkg", "event=0x00"},
                                          {"events/energy-pkg.scale", "5e-8"}}) {
    tree.set("bus/event_source/devices/power/" + file, line);
  }
}

TEST(Energy, ComesFromPerfWhereThereIsNoPowercap) {
  const FakeSysfs tree;
  addPowerEvent(tree, std::to_string(sched_getcpu()));
  const Inventory inventory = takeInventory(Sysfs(tree.path()), {});
  if (!inventory.hasEnergy) GTEST_SKIP() << inventory.findings[0].detail();
  const auto watts = Instruments(inventory).wattsOf([] { usleep(500'000); });
  EXPECT_NEAR(watts->amount, 50, 10);
  EXPECT_THAT(watts->source, HasSubstr("perf: energy-pkg on cpu"));
}

TEST(Energy, FromPerfCountsAnAmdSocketOnceForAllItsDies) {
  if (std::thread::hardware_concurrency() < 2) GTEST_SKIP() << "it takes two CPUs";
  for (const auto& [vendor, socket, source] :
       {std::tuple(FakeSysfs::kAmd, "0", "perf: energy-pkg on cpu 0"),
        {FakeSysfs::kAmd, "1", "perf: energy-pkg on cpu 0, energy-pkg on cpu 1"},
        {FakeSysfs::kIntel, "0", "perf: energy-pkg on cpu 0, energy-pkg on cpu 1"}}) {
    const FakeSysfs tree(vendor);
    addPowerEvent(tree, "0-1");
    tree.set("devices/system/cpu/cpu0/topology/physical_package_id", "0");
    tree.set("devices/system/cpu/cpu1/topology/physical_package_id", socket);
    const v1::Checkup::Finding found = takeInventory(Sysfs(tree.path()), {}).findings[0];
    if (!found.good()) GTEST_SKIP() << found.detail();
    EXPECT_EQ(found.detail(), source);
  }
}

TEST(Energy, ThatAContainerHidesHasItsOwnRemedy) {
  const FakeSysfs tree;
  fs::create_directories(tree.path("class/powercap"));
  fs::create_directories(tree.path("devices/virtual/powercap"));
  fs::create_symlink("../../devices/virtual/powercap/intel-rapl/intel-rapl:0",
                     tree.path("class/powercap/intel-rapl:0"));
  const v1::Checkup::Finding found = takeInventory(Sysfs(tree.path()), {}).findings[0];
  EXPECT_EQ(found.detail(), "this container hides the RAPL zones");
  EXPECT_THAT(found.remedy(), HasSubstr("TUNECTL_SYSFS"));
}

TEST(Energy, OfACounterThatStaysAtZeroIsNoMeasurement) {
  const FakeSysfs tree;
  tree.addZone("intel-rapl:0", "package-0");
  tree.addZone("intel-rapl:0:0", "dram");
  EXPECT_THAT(takeInventory(Sysfs(tree.path()), {}).findings[0].detail(),
              HasSubstr("stays at zero"));
  EnergyMeter meter{Sysfs(tree.path())};
  tree.setEnergy("intel-rapl:0", kJoule);
  EXPECT_TRUE(takeInventory(Sysfs(tree.path()), {}).hasEnergy);
  EXPECT_FALSE(meter.take().dramJoules);
}

TEST(Energy, OfWorkBetweenCallsIsTakenOff) {
  const FakeSysfs tree;
  tree.addZone("intel-rapl:0", "package-0");
  tree.setEnergy("intel-rapl:0", 1);
  Instruments instruments(takeInventory(Sysfs(tree.path()), {}));
  double joules = 0;
  const auto draw = [&](double watts) {
    const Clock::time_point start = Clock::now();
    usleep(100'000);
    const double seconds = secondsSince(start);
    tree.setEnergy("intel-rapl:0", static_cast<uint64_t>((joules += watts * seconds) * kJoule));
    return seconds;
  };
  instruments.openWindow();
  double seconds = draw(100);
  instruments.afterCall(seconds);
  draw(300);
  const double second = draw(100);
  instruments.afterCall(second);
  seconds = (seconds + second) / 2;
  const Values values = instruments.closeWindow([&] { draw(300); });
  EXPECT_NEAR(values.at(kJoules).amount / seconds, 100, 45);
}

TEST(Energy, IsMissingRatherThanZeroOrTooBrief) {
  const FakeSysfs tree;
  tree.addZone("intel-rapl:0", "package-0");
  tree.setEnergy("intel-rapl:0", 1);
  Instruments instruments(takeInventory(Sysfs(tree.path()), {}));
  EXPECT_EQ(instruments.windowSeconds(), kEnergyWindowSeconds);
  instruments.openWindow();
  usleep(110'000);
  instruments.afterCall(0.11);
  EXPECT_THAT(instruments.closeWindow([] {}), testing::IsEmpty());
}

TEST(Hardware, EnergyIsPlausible) {
  const Inventory inventory = takeInventory(Sysfs("/sys"));
  if (!inventory.hasEnergy) GTEST_SKIP() << inventory.findings[0].detail();
  EXPECT_THAT(Instruments(inventory).wattsOf([] {})->amount,
              testing::AllOf(testing::Gt(0.1), testing::Lt(10'000)));
}

}  // namespace
}  // namespace tunectl::meter
