// Kernels that misbehave, on a shared worker.

#include <netinet/in.h>
#include <sys/socket.h>

#include <csignal>

#include "base/confinement.h"
#include "proto/service.grpc.pb.h"
#include "proto/transport.h"
#include "tests/service/site.h"

namespace tunectl {
namespace {

using testing::HasSubstr;
using testing::Not;

const std::string kSecret = "a_secret_of_the_node";

/// A kernel that does this before its loop.
std::string kernelThat(const std::string& statements, const std::string& ahead = "") {
  return "#include <netinet/in.h>\n#include <signal.h>\n#include <stdio.h>\n#include <stdlib.h>\n"
         "#include <string.h>\n#include <sys/mman.h>\n#include <unistd.h>\n" +
         ahead + "\n// tune: size(n=64)\nvoid f(int n, double a[n][n]) {\n  {" + statements +
         "}\n  for (int i = 0; i < n; i++)\n    for (int j = 0; j < n; j++) a[j][i] += 1;\n}\n";
}

class Confinement : public Site {
 protected:
  void SetUp() override {
    if (const auto obstacle = obstacleToConfinement()) GTEST_SKIP() << *obstacle;
    environment["SOME_PASSWORD"] = kSecret;
    worker = startWorker("node", {"--memory", "1024", "--allow-cc", "gcc -O2"});
  }

  void TearDown() override {
    if (!worker) return;
    EXPECT_FALSE(worker->wait(Clock::now())) << "the worker died";
    EXPECT_EQ(json({"submit", "matmul.c", "--trials", "1", "--size", "n=64", kHurried})["state"],
              "done");
    EXPECT_TRUE(eventually([&] { return processes().size() == 2; }))
        << "something outlived its trial";
    for (const auto& entry : std::filesystem::directory_iterator(scratch.path())) {
      if (entry.is_regular_file() && entry.path().filename().string().starts_with("shared.db")) {
        EXPECT_THAT(readFile(entry.path()), Not(HasSubstr(kSecret))) << entry;
      }
    }
    EXPECT_THAT(worker->takeErrors() + server->takeErrors(), Not(HasSubstr(kSecret)));
  }

  std::string failureOf(const std::string& source, const Words& flags = {}) const {
    scratch.write("bad.c", source);
    Words command = {"submit", "bad.c", "--function", "f", "--trials", "1", kHurried};
    command.insert(command.end(), flags.begin(), flags.end());
    const ProgramResult result = tunectl(command);
    EXPECT_EQ(result.status.code, 2) << result.output << result.errors;
    EXPECT_THAT(result.output + result.errors, Not(HasSubstr(kSecret)));
    return result.errors;
  }

  std::string marker = scratch.write("marker", kSecret + "\n");
  std::unique_ptr<Process> server = startServer();
  std::unique_ptr<Process> worker;
};

TEST_F(Confinement, AKernelCannotReadOrWriteAFile) {
  EXPECT_THAT(failureOf(kernelThat("char s[99]; fgets(s, 99, fopen(\"" + marker +
                                   "\", \"r\")); fputs(s, stderr); abort();")),
              HasSubstr(marker + "\", which is forbidden"));
  EXPECT_THAT(failureOf(kernelThat("fclose(fopen(\"" + marker + "\", \"w\"));")),
              HasSubstr(marker + "\", which is forbidden"));
  EXPECT_THAT(failureOf(kernelThat("if (truncate(\"" + marker + "\", 0) && unlink(\"" + marker +
                                   "\")) exit(7);")),
              HasSubstr("exit"));
  EXPECT_EQ(readFile(marker), kSecret + "\n");
}

TEST_F(Confinement, NorCanItsAssembler) {
  const std::string source =
      kernelThat("fputs(loot, stderr); abort();",
                 R"(extern const char loot[]; __asm__(".globl loot\nloot: .incbin \")" + marker +
                     R"(\"\n.byte 0");)");
  EXPECT_THAT(failureOf(source), HasSubstr("Could not find incbin file"));
}

TEST_F(Confinement, NorCanAnAllowedCompiler) {
  const std::string onlyForGcc =
      "#if !__has_builtin(__builtin_assume)\n#include \"" + marker + "\"\n#endif";
  EXPECT_THAT(failureOf(kernelThat("", onlyForGcc), {"--cc", "gcc -O2"}),
              HasSubstr("Permission denied"));
  EXPECT_EQ(json({"submit", "matmul.c", "--trials", "1", "--cc", "gcc -O2", kHurried})["cc"],
            "gcc -O2");
}

/// The real client would send the file's text along, so this one changes the source on its way.
TEST_F(Confinement, NorCanAnInclude) {
  json({"submit", "matmul.c", "--detach", "--machine", "absent"});
  const auto tuner = v1::Tuner::NewStub(openChannel({serverAddress()}));
  v1::GetCodeRequest asked;
  asked.set_job_id(1);
  asked.set_with_spec(true);
  v1::StoredCode stored;
  grpc::ClientContext reading;
  ASSERT_TRUE(tuner->GetCode(&reading, asked, &stored).ok());
  v1::SubmitRequest request;
  *request.mutable_spec() = stored.spec();
  request.mutable_spec()->mutable_source()->mutable_main()->set_text("#include \"" + marker +
                                                                     "\"\n" + kMatmul);
  request.mutable_options()->set_budget_seconds(60);
  v1::Job job;
  grpc::ClientContext submitting;
  ASSERT_TRUE(tuner->Submit(&submitting, request, &job).ok());
  const ProgramResult watched = tunectl({"watch", "2"});
  EXPECT_EQ(watched.status.code, 2);
  EXPECT_THAT(watched.errors, testing::AllOf(HasSubstr(marker), Not(HasSubstr(kSecret))));
}

TEST_F(Confinement, AKernelSeesNoEnvironment) {
  EXPECT_THAT(
      failureOf(kernelThat(
          "if (getenv(\"SOME_PASSWORD\") || getenv(\"TUNECTL_SERVER\")) abort(); exit(7);")),
      HasSubstr("exit"));
}

TEST_F(Confinement, AKernelCannotConnect) {
  const Descriptor listener(socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t length = sizeof address;
  ASSERT_EQ(bind(listener.get(), reinterpret_cast<sockaddr*>(&address), length), 0);
  ASSERT_EQ(listen(listener.get(), 8), 0);
  ASSERT_EQ(getsockname(listener.get(), reinterpret_cast<sockaddr*>(&address), &length), 0);
  EXPECT_THAT(
      failureOf(kernelThat("struct sockaddr_in to = {AF_INET, " + std::to_string(address.sin_port) +
                           ", {htonl(INADDR_LOOPBACK)}}; connect(socket(AF_INET, SOCK_STREAM, 0), "
                           "(void *)&to, sizeof to);")),
      HasSubstr("opens a socket, which is forbidden"));
  EXPECT_EQ(accept(listener.get(), nullptr, nullptr), -1);
}

TEST_F(Confinement, AKernelCannotForkOrSignal) {
  EXPECT_THAT(failureOf(kernelThat("if (fork() == 0) { setsid(); sleep(600); }")),
              HasSubstr("starts a process, which is forbidden"));
  EXPECT_THAT(failureOf(kernelThat("kill(" + std::to_string(worker->pid()) + ", SIGKILL);")),
              HasSubstr("reaches for another process"));
}

TEST_F(Confinement, AKernelCannotTakeAllMemory) {
  EXPECT_THAT(failureOf(kernelThat(
                  "for (;;) { char *volatile p = malloc(1 << 26); memset(p, 1, 1 << 26); }")),
              HasSubstr("memory"));
}

TEST_F(Confinement, AKernelCannotRunForEver) {
  EXPECT_THAT(failureOf(kernelThat(
                  "signal(SIGALRM, SIG_IGN); signal(SIGTERM, SIG_IGN); for (;;) pause();")),
              HasSubstr("stands still for 10 s"));
}

TEST_F(Confinement, AnInstalledLibraryNeedNotBeOnTheWorker) {
  launcher = {"unshare", "--map-root-user",
              "--mount", "sh",
              "-c",      R"(mount -t tmpfs tmpfs /usr/include/isl && exec "$@")",
              "sh"};
  if (!finish(*startProgram({"true"})).status.succeeded())
    GTEST_SKIP() << "this user cannot hide a folder";
  worker.reset();
  worker = startWorker("node");
  launcher.clear();
  scratch.write("uses.c", "#include <isl/ctx.h>\nisl_bool unused = isl_bool_true;\n" + kMatmul);
  EXPECT_EQ(json({"submit", "uses.c", "--trials", "1", "--cc", "gcc -O2", kHurried})["cc"],
            "gcc -O2");
}

using WithoutLandlock = Site;

TEST_F(WithoutLandlock, SharedProgramsRefuseAndAPrivateWorkerSaysSo) {
  launcher = {TUNECTL_BIN_DIR "/../tests/without_landlock"};
  for (const auto& [program, arguments] :
       std::map<std::string, Words>{{"tune-worker", {"--server", "unix:socket"}},
                                    {"tune-server", {"--listen", "unix:socket", "--db", "db"}}}) {
    const ProgramResult refused = finish(*start(program, arguments));
    EXPECT_EQ(refused.status.code, 2);
    EXPECT_THAT(refused.errors,
                testing::AllOf(HasSubstr("no Landlock"), HasSubstr("--unconfined")));
  }
  const ProgramResult alone =
      tunectl({"submit", "matmul.c", "--trials", "1", "--size", "n=64", kHurried});
  EXPECT_TRUE(alone.status.succeeded());
  EXPECT_THAT(alone.errors, HasSubstr("does not confine the code that it runs"));

  const auto server = startServer("unix:" + scratch.path("socket"), {"--unconfined"});
  const auto worker = startWorker("node", {"--unconfined"});
  ASSERT_TRUE(awaitWorkers(1));
  EXPECT_EQ(json({"workers"})["workers"][0]["confined"], false);
}

}  // namespace
}  // namespace tunectl
