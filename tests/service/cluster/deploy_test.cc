// The files in deploy/, with the programs that read them.

#include <fmt/core.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <regex>

#include "base/hash.h"
#include "base/host.h"
#include "tests/service/site.h"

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
NodeName={host} NodeAddr=127.0.0.1 CPUs=1
PartitionName=tuning Nodes=ALL Default=YES State=UP
)";

/// A cluster of one node, with its own key and ports.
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
    daemons.push_back(startProgram({"/usr/sbin/slurmd", "-D"}));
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
               "--json", "--", "--comment=two words", "--output=worker.log"});
  ASSERT_TRUE(queued.status.succeeded()) << queued.errors;
  const std::string number = Json::parse(queued.output)["slurm_jobs"][0];
  EXPECT_EQ(json({"watch", "1"})["tuned"], true);
  std::string job;
  EXPECT_TRUE(eventually([&] {
    job = said({"scontrol", "show", "job", number});
    return job.find("JobState=COMPLETED") != std::string::npos;
  })) << job;
  EXPECT_THAT(job, testing::AllOf(HasSubstr("OverSubscribe=NO"), HasSubstr("Comment=two words")));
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

}  // namespace
}  // namespace tunectl
