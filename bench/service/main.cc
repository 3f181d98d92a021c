// bench-service KERNEL.c TRIALS [real]: how many results a server takes from 500 workers over TLS,
// and how it answers lookups meanwhile and afterwards. Without `real`, a stand-in proposes the
// recipes, so that the figure is the service's and not the search's.

#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <iterator>
#include <regex>
#include <sstream>
#include <thread>

#include "base/files.h"
#include "base/hash.h"
#include "bench/service/simulated_worker.h"
#include "bench/service/stand_in_engine.h"
#include "proto/engine_child.h"
#include "proto/service.grpc.pb.h"
#include "proto/transport.h"

namespace tunectl::bench {
namespace {

namespace fs = std::filesystem;

constexpr int kWorkers = 500;
constexpr int kJobsAtOnce = 20;
constexpr int kTrialsOfAJob = 1000;
constexpr double kTrialSeconds = 0.1;
constexpr double kPatienceSeconds = 30;

void pause(double seconds) { std::this_thread::sleep_until(secondsFromNow(seconds)); }

class Server {
 public:
  explicit Server(bool hasRealSearch) {
    fs::copy(siblingProgram("tune-server"), folder_.path("tune-server"));
    fs::copy(siblingProgram(hasRealSearch ? "tune-engine" : "bench-service"),
             folder_.path("tune-engine"));
    std::vector<std::string> command = {folder_.path("tune-server"),
                                        "--db",
                                        folder_.path("db"),
                                        "--listen",
                                        "127.0.0.1:0",
                                        "--setup"};
    runProgram({.arguments = command});
    command.pop_back();
    process_.emplace(ProcessOptions{.arguments = command});
    std::string log;
    std::smatch listening;
    for (; !std::regex_search(log, listening, std::regex("listening on (.*)\n")); pause(0.01)) {
      log += process_->takeErrors();
      if (process_->wait(Clock::now())) throw SystemError(log);
    }
    address_ = listening[1];
  }

  Endpoint as(const std::string& role) const {
    return {address_, folder_.path("server.crt"), folder_.path(role + ".token")};
  }
  uintmax_t databaseBytes() const { return fs::file_size(folder_.path("db")); }

  int peakMegabytes() const {
    const std::string status = readFile(fmt::format("/proc/{}/status", process_->pid()));
    return static_cast<int>(std::stol(status.substr(status.find("VmHWM:") + 6)) * 1024 / 1'000'000);
  }

  /// Processor time so far: its own, and that of the engines that have ended.
  std::pair<double, double> seconds() const {
    const std::string status = readFile(fmt::format("/proc/{}/stat", process_->pid()));
    std::istringstream words(status.substr(status.rfind(')') + 1));
    const std::vector<std::string> fields(std::istream_iterator<std::string>(words), {});
    const auto userAndSystem = [&](size_t at) {
      return (std::stod(fields.at(at)) + std::stod(fields.at(at + 1))) /
             static_cast<double>(sysconf(_SC_CLK_TCK));
    };
    return {userAndSystem(11), userAndSystem(13)};
  }

 private:
  TemporaryFolder folder_{fs::current_path()};  // /tmp may be in memory.
  std::optional<Process> process_;
  std::string address_;
};

class Client {
 public:
  explicit Client(const Endpoint& server) : tuner_(v1::Tuner::NewStub(openChannel(server))) {}

  template <typename Request, typename Reply>
  Reply call(grpc::Status (v1::Tuner::Stub::*method)(grpc::ClientContext*, const Request&, Reply*),
             const Request& request) {
    grpc::ClientContext context;
    Reply reply;
    const grpc::Status status = (*tuner_.*method)(&context, request, &reply);
    if (!status.ok()) throw SystemError(status.error_message());
    return reply;
  }

  /// The three calls that `tunectl best` makes, in milliseconds.
  double lookUp(int64_t job) {
    const Clock::time_point start = Clock::now();
    grpc::ClientContext attached;
    const auto session = tuner_->Attach(&attached);
    v1::AttachRequest name;
    name.set_session(std::to_string(job));
    v1::AttachReply greeting;
    if (!session->Write(name) || !session->Read(&greeting)) throw SystemError("cannot attach");
    v1::ListResultsRequest results;
    results.set_meaning(sha256(std::to_string(job)));
    const v1::JobList found = call(&v1::Tuner::Stub::ListResults, results);
    if (found.jobs_size() != 1) throw SystemError(fmt::format("job {} has no result", job));
    v1::GetCodeRequest code;
    code.set_job_id(found.jobs(0).id());
    call(&v1::Tuner::Stub::GetCode, code);
    const double milliseconds = 1000 * secondsSince(start);
    attached.TryCancel();
    session->Finish();
    return milliseconds;
  }

 private:
  std::unique_ptr<v1::Tuner::Stub> tuner_;
};

void printPercentiles(const char* when, std::vector<double> times) {
  if (times.empty()) return;
  std::ranges::sort(times);
  fmt::print("{} lookups {}: median {:.2f} ms, 99th percentile {:.2f} ms\n", times.size(), when,
             times[times.size() / 2], times[times.size() * 99 / 100]);
}

void run(const std::string& kernel, int64_t trials, bool hasRealSearch) {
  v1::InspectRequest file;
  file.set_path(kernel);
  v1::SubmitRequest request;
  *request.mutable_spec() = EngineChild().inspect(file).kernels(0).spec();
  request.mutable_options()->set_budget_seconds(100'000);
  request.mutable_options()->set_max_trials(kTrialsOfAJob);

  const Server server(hasRealSearch);
  Client client(server.as("admin"));
  std::atomic<int64_t> stored = 0;
  std::vector<std::jthread> workers;
  workers.reserve(kWorkers);
  for (int number = 0; number < kWorkers; ++number) {
    workers.emplace_back([&, number](const std::stop_token& stop) {
      simulateWorker(server.as("worker"), number, kTrialSeconds, stored, stop);
    });
  }
  while (client.call(&v1::Tuner::Stub::ListWorkers, v1::ListWorkersRequest()).workers_size() <
         kWorkers)
    pause(0.1);

  const int64_t jobs = std::max<int64_t>(trials / kTrialsOfAJob, 1);
  const Clock::time_point start = Clock::now();
  const double serversAtStart = server.seconds().first;
  const std::clock_t ownAtStart = std::clock();
  std::vector<int64_t> running;
  std::vector<int64_t> done;
  std::vector<double> times;
  for (int64_t submitted = 0; std::ssize(done) < jobs; pause(0.1)) {
    while (submitted < jobs && running.size() < kJobsAtOnce) {
      request.set_meaning(sha256(std::to_string(++submitted)));
      running.push_back(client.call(&v1::Tuner::Stub::Submit, request).id());
    }
    std::erase_if(running, [&](int64_t id) {
      v1::GetJobRequest asked;
      asked.set_id(id);
      const v1::Job job = client.call(&v1::Tuner::Stub::GetJob, asked);
      if (stored == 0 && secondsSince(start) > kPatienceSeconds)
        throw SystemError("no trial has run; was this program built with the server?");
      if (job.state() < v1::JOB_STATE_DONE) return false;
      done.push_back(id);
      return true;
    });
    if (!done.empty()) times.push_back(client.lookUp(done[times.size() % done.size()]));
  }
  fmt::print("{} results from {} workers in {:.0f} s: {:.0f} a second\n", stored.load(), kWorkers,
             secondsSince(start), static_cast<double>(stored) / secondsSince(start));
  const auto each = [&](double seconds) { return 1000 * seconds / static_cast<double>(stored); };
  fmt::print("processor time for each: server {:.2f} ms, search {:.2f} ms, workers {:.2f} ms\n",
             each(server.seconds().first - serversAtStart), each(server.seconds().second),
             each(static_cast<double>(std::clock() - ownAtStart) / CLOCKS_PER_SEC));
  printPercentiles("under that load", std::exchange(times, {}));
  for (size_t k = 0; k < 2000; ++k, pause(0.005))
    times.push_back(client.lookUp(done[k * 7919 % done.size()]));
  printPercentiles("afterwards", times);
  fmt::print("the server's peak memory: {} MB; its database: {} MB\n", server.peakMegabytes(),
             server.databaseBytes() / 1'000'000);
  for (std::jthread& worker : workers) worker.request_stop();
}

}  // namespace
}  // namespace tunectl::bench

int main(int count, char** arguments) try {
  if (std::filesystem::path(arguments[0]).filename() == "tune-engine") {
    tunectl::bench::serveAsEngine();
    return 0;
  }
  if (count < 3) throw std::invalid_argument("usage: bench-service KERNEL.c TRIALS [real]");
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  tunectl::bench::run(arguments[1], std::stol(arguments[2]), count > 3);
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
