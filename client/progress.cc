#include "client/progress.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdlib>

#include "client/output.h"
#include "client/terminal_text.h"
#include "proto/records.h"
#include "report/readings.h"
#include "report/summary.h"
#include "report/text.h"

namespace tunectl::client {
namespace {

constexpr double kQuietSeconds = 10;
constexpr const char* kClearLine = "\r\033[K";

bool canRedraw() {
  const char* terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (terminal == nullptr || std::string(terminal) != "dumb");
}

size_t terminalColumns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string barOf(const v1::Job& job) {
  constexpr size_t kWidth = 16;
  const v1::JobOptions& options = job.options();
  const double byTrials = options.max_trials() > 0 ? 1.0 * job.trials() / options.max_trials() : 0;
  const double done = std::max(byTrials, job.used_seconds() / options.budget_seconds());
  const auto filled = static_cast<size_t>(kWidth * std::min(done, 1.0));
  return fmt::format("[{:<{}}]", std::string(filled, '='), kWidth);
}

}  // namespace

std::string statusOf(const v1::Job& job) {
  if (!job.waiting_for().empty()) return "waiting for " + job.waiting_for();
  if (!job.has_baseline()) return "timing the original";
  std::string status = countOf(job.trials(), "trial");
  if (job.has_leader()) {
    const v1::Objective objective = job.options().objective();
    const double score = scoreOf(job.leader().measurement(), objective).value();
    status += fmt::format(", best {} ({:.2f}x)", formatScore(score, objective),
                          scoreOf(job.baseline(), objective).value_or(score) / score);
  } else {
    status += ", original " + formatSeconds(job.baseline().seconds());
  }
  if (job.search_end() != v1::SEARCH_END_UNSPECIFIED) return status + ", confirming";
  return fmt::format("{}, {} left", status,
                     formatDuration(job.options().budget_seconds() - job.used_seconds()));
}

Progress::Progress() : live_(canRedraw()) {}

void Progress::update(const v1::Job& job) {
  for (const std::string& warning : warningsOf(job)) {
    if (warned_.insert(warning).second) say(warning);
  }
  if (job.baseline().has_reduced() && !hasEnded(job)) {
    const std::string notice =
        fmt::format("job {}: the original takes an estimated {}, so {}", job.id(),
                    formatSeconds(fullSecondsOf(job.baseline())), describeReduction(job));
    if (warned_.insert(notice).second) say(notice);
  }
  // A private server's worker takes a moment to start, which is not worth telling.
  if (hasEnded(job) || (!job.waiting_for().empty() && secondsSince(started_) < 1)) return;
  live_ ? draw(job) : log(job);
}

void Progress::say(const std::string& line) {
  erase();
  printLine(line);
}

void Progress::show(const std::string& step, const std::string& line) {
  if (live_) return redraw(asOneLine(line));
  if (step == lastNews_ && secondsSince(lastLogged_) < kQuietSeconds) return;
  printLine(line);
  lastNews_ = step;
  lastLogged_ = Clock::now();
}

void Progress::draw(const v1::Job& job) {
  const std::string status = asOneLine(statusOf(job));
  const std::string line =
      fmt::format("{} {} {}", asOneLine(job.key().function()), barOf(job), status);
  redraw(line.size() < terminalColumns() ? line : status);
}

void Progress::redraw(const std::string& line) {
  // A line that wrapped could not be drawn over.
  fmt::print(stderr, "{}{}", kClearLine, line.substr(0, terminalColumns() - 1));
  drawn_ = true;
}

void Progress::log(const v1::Job& job) {
  const std::string news =
      fmt::format("{} {} {} {}", job.waiting_for(), job.has_baseline(), job.leader().number(),
                  job.search_end() != v1::SEARCH_END_UNSPECIFIED);
  const bool due = job.waiting_for().empty() && secondsSince(lastLogged_) >= kQuietSeconds;
  if (news == lastNews_ && !due) return;
  printLine(fmt::format("job {}: {}", job.id(), statusOf(job)));
  lastNews_ = news;
  lastLogged_ = Clock::now();
}

void Progress::erase() {
  if (std::exchange(drawn_, false)) std::fputs(kClearLine, stderr);
}

}  // namespace tunectl::client
