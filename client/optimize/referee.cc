#include "client/optimize/referee.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/files.h"
#include "client/preload/preload.h"
#include "report/text.h"

namespace tunectl::client {
namespace {

constexpr const char* kStandardOutput = "standard output";

std::string readOutput(const std::filesystem::path& file) {
  if (std::filesystem::file_size(file) > UserProgram::kMostOutputBytes) {
    throw InputError(fmt::format("{} is larger than the limit of {}", file.string(),
                                 formatBytes(UserProgram::kMostOutputBytes)),
                     "end --run with `&& cksum FILE`, and leave --check out");
  }
  return readFile(file);
}

bool isPlain(const Gain& gain) {
  constexpr int kFewestPairs = 5;
  constexpr int kMostPairs = 200;
  if (gain.pairs() < kFewestPairs) return false;
  const double reach = gain.interval()->second / gain.ratio();
  return gain.pairs() >= kMostPairs ||
         reach < (gain.isProven() || gain.isDisproven() ? 1.04 : 1.01);
}

}  // namespace

Referee::Referee(const Arguments& arguments, UserProgram& program, Timetable& timetable)
    : arguments_(arguments),
      program_(program),
      timetable_(timetable),
      checked_(arguments.checkedFiles) {
  timetable.begin("building the original");
  original_ = program.build({}, secondsFromNow(timetable.left()));
  timetable.begin("running the original");
  const double seconds = runOriginal(secondsFromNow(timetable.left()));
  checked_.keep();
  timetable.plan(original_.seconds, seconds);
  timetable.begin("running it again, to see what varies in its output");
  if (!learnClocks()) runOriginal(timetable.end());
  requireSubstance();
}

double Referee::tolerance() const {
  constexpr double kOfFloat = 1e-3;  // As for a kernel's results.
  return arguments_.kernel.floatingPoint == "relaxed" ? kOfFloat : 0;
}

/// The seconds after which a run is taken to hang.
double Referee::patience() const { return 5 * timetable_.runSeconds() + 10; }

Deadline Referee::runDeadline() const {
  return std::min(timetable_.end(), secondsFromNow(patience()));
}

std::pair<Run, Referee::Output> Referee::observe(const Built& built, Deadline deadline,
                                                 const Environment& added) {
  std::vector<std::optional<FileMoment>> before;
  before.reserve(arguments_.checkedFiles.size());
  for (const std::string& file : arguments_.checkedFiles) before.push_back(lastChangeBehind(file));
  const FileMoment start = fileSystemNow();
  const Run run = program_.run(built, deadline, added);

  Output output;
  if (before.empty()) output[kStandardOutput] = readOutput(program_.outputFile());
  for (size_t k = 0; k < before.size(); ++k) {
    const std::string& file = arguments_.checkedFiles[k];
    const std::optional<FileMoment> changed = lastChangeBehind(file);
    const bool isWritten = changed && (changed != before[k] || changed >= start);
    output[file] = isWritten ? std::optional(readOutput(file)) : std::nullopt;
  }
  return {run, std::move(output)};
}

double Referee::runOriginal(Deadline deadline) {
  auto [run, output] = observe(original_, deadline);
  if (run.isLate && !expected_.empty()) throw Overdue(program_.failureOf(run).diagnostic());
  if (run.isLate || !run.status.succeeded()) throw program_.failureOf(run);
  for (const auto& [file, text] : output) {
    if (text) continue;
    throw InputError(
        fmt::format("--check {}: the run does not write that file{}", file, run.lastWords),
        "name a file that holds its results");
  }
  learn(std::move(output));
  lastFaithfulRun_ = program_.runs();
  return run.seconds;
}

// Two runs may print the same time by chance, and a faster one would not.
bool Referee::learnClocks() {
  const Preload clocks(Preload::Library::SkewClocks);
  auto [run, output] = observe(
      original_, std::min(timetable_.end(), secondsFromNow(3 * timetable_.runSeconds() + 2)),
      clocks.environment());
  const auto isWritten = [](const auto& file) { return file.second.has_value(); };
  if (run.isLate || !run.status.succeeded() || !std::ranges::all_of(output, isWritten))
    return false;
  learn(std::move(output));
  return true;
}

void Referee::learn(Output output) {
  for (auto& [name, text] : output) expected_[name].learn(std::move(*text));
}

void Referee::requireSubstance() const {
  for (const auto& [name, text] : expected_) {
    if (text.hasSubstance()) continue;
    const std::vector<std::string> varying = text.leftOut();
    throw InputError(
        varying.empty()
            ? fmt::format("{} is empty, so a wrong result would not show", name)
            : fmt::format("nothing of {} that could be a result is the same in two runs, so a "
                          "wrong result would not show; among what varies is {}",
                          name, varying.front()),
        "name only files that hold its results with --check FILE, or have --run print them; if "
        "they come from random numbers, give it a fixed seed");
  }
}

std::optional<std::string> Referee::differenceOf(const Output& output) const {
  for (const auto& [name, text] : output) {
    if (!text) return fmt::format("does not write {}", name);
    if (const auto difference = expected_.at(name).differenceOf(*text, tolerance()))
      return fmt::format("has {} in {}", *difference, name);
  }
  return std::nullopt;
}

std::optional<std::string> Referee::judge(const Run& run, const Output& output) {
  if (run.isLate && timetable_.left() <= 0 && run.seconds < patience())
    throw Overdue("the budget ran out");
  if (run.isLate) return fmt::format("had not ended after {}", formatDuration(run.seconds));
  if (!run.status.succeeded()) return run.status.describe();
  if (!differenceOf(output)) {
    lastFaithfulRun_ = program_.runs();
    return std::nullopt;
  }
  // The original may vary in a way that it has not shown yet, as the order of two processes does.
  constexpr double kShareForDoubt = 0.01;
  const Deadline enough = secondsFromNow(std::min(kShareForDoubt * timetable_.budget(), 2.0));
  try {
    do {
      runOriginal(timetable_.end());
    } while (differenceOf(output) && Clock::now() < enough);
  } catch (const Overdue&) {  // NOLINT(bugprone-empty-catch): only a whole run can excuse it.
  }
  requireSubstance();
  return differenceOf(output);
}

std::optional<std::string> Referee::faultOf(const Built& built) {
  const auto [run, output] = observe(built, runDeadline());
  return judge(run, output);
}

Referee::Race Referee::race(const Built& built, int leastPairs, double seconds) {
  const Clock::time_point start = Clock::now();
  Race race;
  const auto wantsAnother = [&] {
    const int pairs = race.gain.pairs();
    const double next = pairs == 0 ? 0 : secondsSince(start) / pairs;
    if (pairs < leastPairs) return pairs < 2 || next < timetable_.left();
    return !isPlain(race.gain) && next < std::min(seconds - secondsSince(start), timetable_.left());
  };
  try {
    while (wantsAnother()) {
      const bool originalLeads = race.gain.pairs() % 2 == 1;
      double theirs = originalLeads ? runOriginal(timetable_.end()) : 0;
      const auto [run, output] = observe(built, runDeadline());
      // Judged at once, since the budget may end in any further run.
      if (!race.fault) race.fault = judge(run, output);
      if (run.isLate || !run.status.succeeded()) break;
      if (!originalLeads) theirs = runOriginal(timetable_.end());
      race.gain.add(theirs, run.seconds);
      timetable_.tick(fmt::format("{:.2f}x", race.gain.ratio()));
    }
  } catch (const Overdue&) {  // NOLINT(bugprone-empty-catch): the pairs so far stand.
  }
  requireSubstance();
  return race;
}

void Referee::leaveOutputOf(const Built& built) {
  if (lastFaithfulRun_ != program_.runs() && timetable_.runSeconds() < timetable_.left())
    program_.run(built, timetable_.end());
}

std::vector<std::string> Referee::leftOut() const {
  std::vector<std::string> parts;
  for (const auto& [name, text] : expected_) {
    for (const std::string& part : text.leftOut())
      parts.push_back(name == kStandardOutput ? part : fmt::format("{} of {}", part, name));
  }
  return parts;
}

}  // namespace tunectl::client
