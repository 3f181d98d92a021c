// The files in deploy/, with the programs that read them.

#include <fmt/core.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <yaml-cpp/yaml.h>

#include <regex>

#include "base/hash.h"
#include "base/host.h"
#include "tests/service/site.h"
#include "tests/support/fake_sysfs.h"

namespace tunectl {
namespace {

using testing::HasSubstr;

int freePort() {
  const Descriptor probe(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t length = sizeof address;
  EXPECT_EQ(bind(probe.get(), reinterpret_cast<sockaddr*>(&address), length), 0);
  getsockname(probe.get(), reinterpret_cast<sockaddr*>(&address), &length);
  return ntohs(address.sin_port);
}

constexpr const char* kSlurmConfiguration = R"(ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={controllerPort}
SlurmdPort={nodePort}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}munge.socket
StateSaveLocation={folder}
SlurmdSpoolDir={folder}
SlurmctldPidFile={folder}slurmctld.pid
SlurmdPidFile={folder}slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=500
MaxMemPerCPU=1000
NodeName={host} NodeAddr=127.0.0.1 CPUs=1 RealMemory=2000
PartitionName=tuning Nodes=ALL Default=YES State=UP
)";

/// A cluster of one node, with its own key and ports. As on RHEL 8, the node has no Landlock.
class Slurm : public Site {
 protected:
  void SetUp() override {
    const std::string host = hostName().substr(0, hostName().find('.'));
    environment["SLURM_CONF"] = scratch.write(
        "slurm/slurm.conf",
        fmt::format(kSlurmConfiguration, fmt::arg("host", host), fmt::arg("user", userName()),
                    fmt::arg("folder", scratch.path("slurm/")),
                    fmt::arg("controllerPort", freePort()), fmt::arg("nodePort", freePort())));
    scratch.write("slurm/cgroup.conf", "CgroupPlugin=cgroup/v1\n");  // The other needs D-Bus.
    chmod(scratch.write("slurm/munge.key", randomDigits() + randomDigits()).c_str(), S_IRUSR);
    daemons.push_back(
        startProgram({"/usr/sbin/munged", "--foreground", "--force", "--key-file=slurm/munge.key",
                      "--socket=" + scratch.path("slurm/munge.socket"),
                      "--pid-file=slurm/munge.pid", "--seed-file=slurm/munge.seed"}));
    ASSERT_TRUE(
        eventually([&] { return std::filesystem::exists(scratch.path("slurm/munge.socket")); }));
    daemons.push_back(startProgram({"/usr/sbin/slurmctld", "-D"}));
    daemons.push_back(
        startProgram({TUNECTL_BIN_DIR "/../tests/without_landlock", "/usr/sbin/slurmd", "-D"}));
    ASSERT_TRUE(eventually([&] {
      return said({"sinfo", "--noheader", "--format=%T"}) == "idle\n";
    })) << daemons[1]->takeErrors()
        << daemons[2]->takeErrors();
  }

  void TearDown() override {
    EXPECT_TRUE(eventually([&] { return said({"squeue", "--noheader"}).empty(); }));
  }

  std::string said(const Words& command) const { return finish(*startProgram(command)).output; }

  std::vector<std::unique_ptr<Process>> daemons;
};

TEST_F(Slurm, AQueuedWorkerTunesAJobAndLeavesWhenIdle) {
  const auto server = startServer("127.0.0.1:0");
  json({"submit", "matmul.c", "--detach", "--trials", "2"});
  scratch.write("reader.token", tunectl({"tokens", "add", "reader", "--role", "read"}).output);
  EXPECT_EQ(
      tunectl({"workers", "start", "--slurm", "1", "--token-file", "reader.token"}).status.code, 2);
  EXPECT_THAT(tunectl({"workers", "start", "--slurm", "1", "--", "--partition=absent"}).errors,
              HasSubstr("invalid partition"));

  const ProgramResult queued =
      tunectl({"workers", "start", "--slurm", "1", "--idle", "2s", "--token-file", "worker.token",
               "--unconfined", "--memory", "700", "--readable", "slurm", "--json", "--",
               "--mem-per-cpu=1000", "--comment=two words", "--output=worker.log"});
  ASSERT_TRUE(queued.status.succeeded()) << queued.errors;
  const std::string number = Json::parse(queued.output)["slurm_jobs"][0];
  const Json tuned = json({"watch", "1"});
  EXPECT_EQ(tuned["tuned"], true);
  EXPECT_EQ(tuned["machine"]["memory_bytes"], 700 << 20);
  std::string job;
  EXPECT_TRUE(eventually([&] {
    job = said({"scontrol", "show", "job", number});
    return job.find("JobState=COMPLETED") != std::string::npos;
  })) << job;
  EXPECT_THAT(job, testing::AllOf(HasSubstr("OverSubscribe=NO"), HasSubstr("Comment=two words"),
                                  HasSubstr("MinMemoryCPU=1000M"),
                                  HasSubstr("--readable " + scratch.path("slurm"))));
  EXPECT_THAT(readFile(scratch.path("worker.log")), HasSubstr("after 2s without a job"));
}

TEST_F(Slurm, SubmitUnderSrunKeepsItsResultAtHome) {
  const std::string program = TUNECTL_BIN_DIR "/tunectl";
  const ProgramResult tuned = finish(
      *startProgram({"srun", program, "submit", "matmul.c", "--trials", "2", "-o", "out.c"}));
  ASSERT_TRUE(tuned.status.succeeded()) << tuned.errors;
  EXPECT_EQ(tunectl({"best", "matmul.c"}).output, readFile(scratch.path("out.c")));
}

using Systemd = Site;

TEST_F(Systemd, AcceptsTheUnits) {
  for (const std::string unit : {"tune-server.service", "tune-worker.service"}) {
    const std::string text = readFile(TUNECTL_SOURCE_DIR "/deploy/systemd/" + unit);
    const std::string path = scratch.write(
        unit, std::regex_replace(text, std::regex("/usr/bin/tune"), TUNECTL_BIN_DIR "/tune"));
    const ProgramResult result =
        finish(*startProgram({"systemd-analyze", "verify", "--man=no", path}));
    EXPECT_TRUE(result.status.succeeded()) << result.errors;
    EXPECT_THAT(result.errors, testing::Not(HasSubstr(unit))) << "a warning";
  }
}

bool groupMayRead(const std::string& file) {
  namespace fs = std::filesystem;
  return (fs::status(file).permissions() & fs::perms::group_read) != fs::perms::none;
}

using Udev = Site;

TEST_F(Udev, TheRuleOpensAZonesCounterToItsGroup) {
  const std::string zone = "/sys/devices/virtual/powercap/intel-rapl/intel-rapl:0";
  const std::string counter = scratch.write(zone.substr(1) + "/energy_uj", "1\n");
  chmod(counter.c_str(), S_IRUSR);
  scratch.write(zone.substr(1) + "/uevent", "");
  std::filesystem::create_symlink("/sys/class/powercap",
                                  scratch.path(zone.substr(1) + "/subsystem"));
  scratch.write("run/udev/rules.d/90.rules",
                readFile(TUNECTL_SOURCE_DIR "/deploy/udev/90-tunectl-rapl.rules"));
  scratch.write("group", "tunectl-rapl:x:0:\n");
  environment["SYSTEMD_DEVICE_VERIFY_SYSFS"] = "0";
  launcher = {
      "unshare", "--map-root-user",
      "--mount", "sh",
      "-ec",     R"(mount -B sys /sys; mount -B run /run; mount -B group /etc/group; exec "$@")",
      "sh"};
  if (!finish(*startProgram({"true"})).status.succeeded())
    GTEST_SKIP() << "this user cannot mount folders";

  // It says what it would run, and runs nothing.
  const ProgramResult tried = finish(*startProgram({"udevadm", "test", "--action=add", zone}));
  std::smatch command;
  ASSERT_TRUE(std::regex_search(tried.output, command, std::regex("run: '(.*energy_uj.*)'\n")))
      << tried.output << tried.errors;
  EXPECT_EQ(finish(*startProgram({"sh", "-c", command[1]})).errors, "");
  EXPECT_TRUE(groupMayRead(counter));
}

/// Runs the containers' commands as programs, with folders for their volumes.
class Kubernetes : public Site {
 protected:
  static YAML::Node podOf(const std::string& file) {
    return YAML::LoadAllFromFile(TUNECTL_SOURCE_DIR "/deploy/kubernetes/" + file)
        .back()["spec"]["template"]["spec"];
  }

  std::string localised(std::string text) const {
    for (const auto& [inPod, here] : std::vector<std::pair<std::string, std::string>>{
             {"^tune-server$|^tune-worker$", TUNECTL_BIN_DIR "/$&"},
             {"/data/|/access/", scratch.path() + '/'},
             {"/host/sys", sysfs.path()},
             {"(0.0.0.0|tune-server):7070", "127.0.0.1:" + port},
             {"0.0.0.0:7071", "127.0.0.1:0"},
             {"chgrp 7070", "chgrp " + std::to_string(getegid())},
             {R"(\$\(NODE\))", "node7"}}) {
      text = std::regex_replace(text, std::regex(inPod), here);
    }
    return text;
  }

  std::unique_ptr<Process> startContainer(const YAML::Node& container) {
    for (const auto& variable : container["env"]) {
      environment[variable["name"].as<std::string>()] =
          localised(variable["value"].as<std::string>(""));
    }
    Words command;
    for (const auto& word : container["command"])
      command.push_back(localised(word.as<std::string>()));
    return startProgram(command);
  }

  std::unique_ptr<Process> startPod(const YAML::Node& pod) {
    for (const auto& container : pod["initContainers"]) {
      const ProgramResult result = finish(*startContainer(container));
      EXPECT_TRUE(result.status.succeeded()) << result.errors;
    }
    return startContainer(pod["containers"][0]);
  }

  FakeSysfs sysfs;
  std::string port = std::to_string(freePort());
};

TEST_F(Kubernetes, TheWorkerJoinsTheServerAndReadsItsNodesEnergy) {
  sysfs.addZone("intel-rapl:0", "package-0");
  sysfs.setEnergy("intel-rapl:0", 1);
  const std::string counter = sysfs.path(FakeSysfs::counterOf("intel-rapl:0"));
  chmod(counter.c_str(), S_IRUSR);
  const auto server = startPod(podOf("server.yaml"));
  const auto worker = startPod(podOf("workers.yaml"));
  EXPECT_TRUE(groupMayRead(counter));

  environment = {{"TUNECTL_SERVER", "127.0.0.1:" + port},
                 {"TUNECTL_CA", "server.crt"},
                 {"TUNECTL_TOKEN_FILE", "admin.token"}};
  ASSERT_TRUE(eventually([&] { return tunectl({"jobs"}).status.succeeded(); }));
  ASSERT_TRUE(awaitWorkers(1));
  const Json found = json({"doctor"});
  EXPECT_THAT(found["name"].get<std::string>(), testing::StartsWith("node7/"));
  EXPECT_EQ(found["metrics"]["joules"]["available"], true) << found;
}

}  // namespace
}  // namespace tunectl
