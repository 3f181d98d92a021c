#include "meter/counters.h"

#include <gmock/gmock.h>
#include <linux/perf_event.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <unistd.h>

#include "meter/instruments.h"

namespace tunectl::meter {
namespace {

using testing::AllOf;
using testing::Ge;
using testing::Lt;

const Event kPageFaults = {kL1Misses, "page-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS};

void touchPages(int count) {
  const int64_t page = sysconf(_SC_PAGESIZE);
  for (int i = 0; i < count; ++i) {
    void* memory = mmap(nullptr, page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *static_cast<volatile char*>(memory) = 1;
    munmap(memory, page);
  }
}

/// As libpfm encodes them for that PMU, whatever this machine has.
std::map<std::string, Event> forcedEvents(const char* pmu, const Cpu& cpu) {
  setenv("LIBPFM_FORCE_PMU", pmu, 1);
  std::map<std::string, Event> events;
  for (const Event& event : eventsFor(cpu)) events.emplace(event.metric, event);
  unsetenv("LIBPFM_FORCE_PMU");
  return events;
}

TEST(Counters, CountOnlyCallsAndEveryThreadOfThem) {
  const Inventory inventory = takeInventory(Sysfs("/none"), {kPageFaults});
  if (inventory.events.empty()) GTEST_SKIP() << "perf events cannot be opened";
  Instruments instruments(inventory);
  instruments.openWindow();
  for (int call = 0; call < 2; ++call) {
    instruments.beforeCall();
    std::thread(touchPages, 1000).join();
    touchPages(500);
    instruments.afterCall(1);
    touchPages(3000);
  }
  usleep(30'000);
  const Values values = instruments.closeWindow([] {});
  EXPECT_THAT(values.at(kL1Misses).amount, AllOf(Ge(1500), Lt(1600)));
  EXPECT_EQ(values.at(kL1Misses).source, "page-faults");
  EXPECT_EQ(values.size(), 1U);
}

TEST(Counters, AreScaledForTheTimeThatTheyWaited) {
  Reading sum;
  EXPECT_FALSE(sum.estimate());
  sum.addSpan({1000, 500, 500}, {1000, 600, 500});
  EXPECT_FALSE(sum.estimate()) << "it was enabled, but never had a turn";
  sum.addSpan({1000, 700, 500}, {1070, 1000, 600});
  EXPECT_EQ(sum.estimate(), 70 * 4);
}

TEST(Counters, ThatCannotBeOpenedHaveAReason) {
  const Inventory inventory =
      takeInventory(Sysfs("/none"), {{kStallCycles, "nonsense", PERF_TYPE_SOFTWARE, 9999}});
  EXPECT_THAT(inventory.events, testing::IsEmpty());
  ASSERT_NE(obstacleTo(v1::OBJECTIVE_STALLS, inventory.findings), nullptr);
  EXPECT_NE(obstacleTo(v1::OBJECTIVE_STALLS, inventory.findings)->remedy(), "");
}

TEST(Counters, ThatStayAtZeroAreNoMeasurement) {
  const Inventory inventory = takeInventory(
      Sysfs("/none"), {{kStallCycles, "dummy", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY},
                       {kL2Misses, "dummy", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY},
                       {kCycles, "task-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK},
                       kPageFaults});
  if (inventory.events.empty()) GTEST_SKIP() << "perf events cannot be opened";
  ASSERT_NE(obstacleTo(v1::OBJECTIVE_STALLS, inventory.findings), nullptr);
  EXPECT_EQ(obstacleTo(v1::OBJECTIVE_STALLS, inventory.findings)->detail(),
            "its counter stays at zero");
  Instruments instruments(inventory);
  touchPages(1);
  instruments.openWindow();
  instruments.beforeCall();
  instruments.afterCall(1);
  usleep(30'000);
  EXPECT_THAT(instruments.closeWindow([] {}),
              testing::UnorderedElementsAre(testing::Key(kCycles), testing::Key(kL1Misses)));
}

TEST(Counters, ThatAContainerForbidsHaveAnotherRemedyThanThoseOfAWaryKernel) {
  const auto remedyFor = [](int error) {
    std::string remedy;
    std::thread([&] {  // The filter is this thread's alone.
      scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
      seccomp_rule_add(filter, SCMP_ACT_ERRNO(error), SCMP_SYS(perf_event_open), 0);
      EXPECT_EQ(seccomp_load(filter), 0);
      seccomp_release(filter);
      const Inventory inventory = takeInventory(Sysfs("/none"), {{kStallCycles, "any"}});
      remedy = obstacleTo(v1::OBJECTIVE_STALLS, inventory.findings)->remedy();
    })
        .join();
    return remedy;
  };
  EXPECT_THAT(remedyFor(EPERM), testing::StartsWith("add PERFMON to the container's"));
  EXPECT_EQ(remedyFor(EACCES), "on the host, sudo sysctl kernel.perf_event_paranoid=2");
}

#if defined(__x86_64__)
TEST(Events, OfIntelComeFromLibpfm) {
  for (const char* pmu : {"ivb", "skx", "icx", "spr"}) {
    const auto events = forcedEvents(pmu, {Cpu::Maker::Intel, 6});
    EXPECT_EQ(events.size(), kCounters.size()) << pmu;
    EXPECT_EQ(events.at(kStallCycles).config, 0x40004a3U) << pmu;
    EXPECT_THAT(events.at(kStallCycles).name, testing::StartsWith("CYCLE_ACTIVITY:")) << pmu;
  }
}

TEST(Events, ForProcessorsThatLibpfmLacksMatchThoseOfTheirKin) {
  const std::map<std::string, Cpu> kin = {{"spr", {Cpu::Maker::Intel, 6, 0xcf}},
                                          {"amd64_fam17h_zen2", {Cpu::Maker::Amd, 0x17, 0x71}},
                                          {"amd64_fam19h_zen3", {Cpu::Maker::Amd, 0x19, 0x01}},
                                          {"amd64_fam19h_zen4", {Cpu::Maker::Amd, 0x19, 0x61}}};
  for (const auto& [pmu, cpu] : kin) {
    const auto named = forcedEvents(pmu.c_str(), cpu);
    const auto raw = forcedEvents("amd64_k7", cpu);
    ASSERT_EQ(raw.size(), kCounters.size()) << pmu;
    for (const auto& [metric, event] : raw) {
      EXPECT_EQ(event.config, named.at(metric).config) << pmu << ' ' << event.name;
    }
  }
}

TEST(Events, OfZenTurnSlotsIntoCyclesAndAvoidTheGenericStalls) {
  const auto stalls = [](int family, int model) {
    return forcedEvents("amd64_k7", {Cpu::Maker::Amd, family, model}).at(kStallCycles);
  };
  EXPECT_EQ(stalls(0x17, 0x01).type, PERF_TYPE_HARDWARE);
  EXPECT_EQ(stalls(0x19, 0x21).config, 0x6aeU);
  for (const Event& zen2Or3 : {stalls(0x17, 0x31), stalls(0x19, 0x21)})
    EXPECT_THAT(zen2Or3.name, testing::HasSubstr("only part of the stalls"));
  EXPECT_EQ(stalls(0x19, 0x11).name, "DISPATCH_STALLS_1:BE_STALLS");
  EXPECT_EQ(stalls(0x19, 0x11).config, 0x100001ea0U);
  EXPECT_DOUBLE_EQ(stalls(0x19, 0x11).scale, 1.0 / 6);
  EXPECT_DOUBLE_EQ(stalls(0x1a, 0x02).scale, 1.0 / 8);
  EXPECT_FALSE(forcedEvents("amd64_k7", {Cpu::Maker::Amd, 0x1b}).contains(kStallCycles));
}
#endif

TEST(Events, OfArmAreTheArchitectures) {
  const auto events = forcedEvents("amd64_k7", {Cpu::Maker::Arm});
  EXPECT_EQ(events.size(), kCounters.size());
  EXPECT_EQ(events.at(kStallCycles).config, 0x24U);
}

TEST(Hardware, CountsTheInstructionsOfALoop) {
  const Inventory inventory = takeInventory(Sysfs("/sys"));
  if (std::ranges::count(inventory.events, kInstructions, &Event::metric) == 0) {
    GTEST_SKIP() << "there are no hardware counters";
  }
  Instruments instruments(inventory);
  instruments.openWindow();
  instruments.beforeCall();
  constexpr int kIterations = 200'000'000;
  for (volatile int i = 0; i < kIterations;) i = i + 1;
  instruments.afterCall(1);
  usleep(100'000);
  EXPECT_THAT(instruments.closeWindow([] {}).at(kInstructions).amount,
              AllOf(Ge(2.0 * kIterations), Lt(20.0 * kIterations)));
}

}  // namespace
}  // namespace tunectl::meter
