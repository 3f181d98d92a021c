// bench-false-wins: confirms a kernel against itself 40 times, as a job confirms its leader, and
// counts the wins that are claimed. Then again, while every core is busy in random bursts.

#include <fmt/core.h>

#include <random>
#include <thread>

#include "base/deadline.h"
#include "tests/jit/runner_client.h"

namespace tunectl::bench {
namespace {

constexpr int kRuns = 40;
constexpr double kSpareSeconds = 2;  // About what a job of 60 s gives to confirming.

constexpr const char* kProduct = R"(
void kernel(int n, double c[n][n], double a[n][n], double b[n][n]) {
  RAN
  for (int i = 0; i < n; i++)
    for (int k = 0; k < n; k++)
      for (int j = 0; j < n; j++) COUNT(0) c[i][j] += a[i][k] * b[k][j];
}
)";

void disturb(const std::stop_token& stop, unsigned seed) {
  std::mt19937 random(seed);
  std::exponential_distribution seconds(50.0);
  std::vector<char> memory(size_t{32} << 20);
  while (!stop.stop_requested()) {
    for (const Deadline end = secondsFromNow(seconds(random)); Clock::now() < end;)
      ++memory[random() % memory.size()];
    std::this_thread::sleep_until(secondsFromNow(seconds(random)));
  }
}

void countWins(int64_t n, const char* neighbour) {
  int wins = 0;
  double seconds = 0;
  for (int run = 0; run < kRuns; ++run) {
    v1::RunRequest request;
    request.set_confirm(true);
    request.set_spare_seconds(kSpareSeconds);
    const v1::RunReply reply = jit::RunnerClient(kProduct, {{"n", n}}).run("", "", request);
    if (reply.verdicts().empty()) throw std::runtime_error(reply.detail());
    wins += reply.verdicts(0).wins() ? 1 : 0;
    seconds = reply.baseline().seconds();
  }
  fmt::print("| {:.2g} ms | {} | {} of {} |\n", 1000 * seconds, neighbour, wins, kRuns);
}

void run() {
  fmt::print("| One call | Neighbour | Wins claimed |\n|--:|---|--:|\n");
  for (const int64_t n : {48, 320}) {
    countWins(n, "none");
    std::vector<std::jthread> neighbours(std::thread::hardware_concurrency());
    for (unsigned k = 0; k < neighbours.size(); ++k) neighbours[k] = std::jthread(disturb, k);
    countWins(n, "busy");
  }
}

}  // namespace
}  // namespace tunectl::bench

int main() try {
  tunectl::bench::run();
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
