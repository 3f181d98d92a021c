#include "tests/service/site.h"

#include <csignal>
#include <fstream>
#include <regex>

#include "base/host.h"

namespace tunectl {
namespace {

/// Empty where the process has gone.
std::string procFile(const std::string& pid, const std::string& name) {
  std::ostringstream text;
  text << std::ifstream("/proc/" + pid + "/" + name).rdbuf();
  return text.str();
}

}  // namespace

Site::Site() { scratch.write("matmul.c", kMatmul); }

Site::~Site() {
  EXPECT_TRUE(eventually([&] { return processes().empty(); }))
      << testing::PrintToString(processes());
  for (const auto& [name, pid] : processes()) kill(pid, SIGKILL);
}

std::unique_ptr<Process> Site::startProgram(const Words& command) const {
  ProcessOptions options = {
      .arguments = launcher, .environment = environment, .directory = scratch.path()};
  options.arguments.insert(options.arguments.end(), command.begin(), command.end());
  options.environment.insert({{"TUNECTL_HOME", scratch.path("home")},
                              {"TUNECTL_SERVER", serverAddress_},
                              {"XDG_CONFIG_HOME", scratch.path("config")},
                              {"XDG_CACHE_HOME", scratch.path("cache")},
                              {"PATH", environmentVariable("PATH") + mark()}});
  return std::make_unique<Process>(options);
}

std::unique_ptr<Process> Site::start(const std::string& program, const Words& arguments) const {
  Words command = {TUNECTL_BIN_DIR "/" + program};
  command.insert(command.end(), arguments.begin(), arguments.end());
  return startProgram(command);
}

ProgramResult Site::finish(Process& process) {
  std::string output = readToEnd(process.output(), secondsFromNow(kTestPatienceSeconds));
  return {*process.wait(), std::move(output), process.takeErrors()};
}

ProgramResult Site::tunectl(const Words& arguments) const {
  return finish(*start("tunectl", arguments));
}

Json Site::json(Words arguments) const {
  arguments.emplace_back("--json");
  const ProgramResult result = tunectl(arguments);
  EXPECT_TRUE(result.status.succeeded()) << result.errors;
  return Json::parse(result.output);
}

std::unique_ptr<Process> Site::startServer(const std::string& address, const Words& flags) {
  Words arguments = {"--listen", address, "--db", "shared.db"};
  arguments.insert(arguments.end(), flags.begin(), flags.end());
  if (!address.starts_with("unix:") && !environment.contains("TUNECTL_CA")) {
    Words setUp = arguments;
    setUp.emplace_back("--setup");
    const ProgramResult result = finish(*start("tune-server", setUp));
    EXPECT_TRUE(result.status.succeeded()) << result.errors;
    environment["TUNECTL_CA"] = scratch.path("server.crt");
    environment["TUNECTL_TOKEN_FILE"] = scratch.path("admin.token");
  }
  std::unique_ptr<Process> server = start("tune-server", arguments);
  std::string log;
  std::smatch listening;
  EXPECT_TRUE(eventually([&] {
    log += server->takeErrors();
    return std::regex_search(log, listening, std::regex("listening on (.*)\n"));
  })) << log;
  serverAddress_ = listening[1];
  return server;
}

std::unique_ptr<Process> Site::startWorker(const std::string& node, const Words& flags) const {
  Words arguments = {"--node", node};
  if (environment.contains("TUNECTL_CA"))
    arguments.insert(arguments.end(), {"--token-file", "worker.token"});
  arguments.insert(arguments.end(), flags.begin(), flags.end());
  return start("tune-worker", arguments);
}

bool Site::awaitWorkers(size_t count) const {
  return eventually([&] { return json({"workers"})["workers"].size() == count; });
}

bool Site::awaitJob(int id, const std::function<bool(const Json&)>& holds) const {
  return eventually([&] {
    const ProgramResult shown = tunectl({"show", std::to_string(id), "--json"});
    return shown.status.succeeded() && holds(Json::parse(shown.output));
  });
}

bool Site::awaitLeader(int id) const {
  return awaitJob(id, [](const Json& job) { return !job["best"].is_null(); });
}

std::multimap<std::string, pid_t> Site::processes() const {
  std::multimap<std::string, pid_t> found;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const std::string pid = entry.path().filename();
    if (std::isdigit(pid[0]) == 0 || procFile(pid, "environ").find(mark()) == std::string::npos) {
      continue;
    }
    const std::string name = procFile(pid, "comm");
    found.emplace(name.substr(0, name.find('\n')), std::stoi(pid));
  }
  return found;
}

pid_t Site::parentOf(pid_t pid) {
  const std::string status = procFile(std::to_string(pid), "status");
  const size_t at = status.find("PPid:");
  return at == std::string::npos ? 0 : std::stoi(status.substr(at + 5));
}

}  // namespace tunectl
