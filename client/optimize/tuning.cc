#include "client/optimize/tuning.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <ranges>
#include <thread>

#include "base/program_stamp.h"
#include "client/goal.h"
#include "client/lock/old_results.h"
#include "client/program/shell.h"
#include "proto/build_command.h"
#include "proto/records.h"
#include "proto/refusal.h"
#include "report/roofline.h"
#include "report/summary.h"
#include "report/text.h"

namespace tunectl::client {
namespace {

constexpr double kShortestJob = Timetable::kShortestJobSeconds;

/// In proportion to their time, above the least that a job needs. The last may get nothing.
std::vector<double> allot(const std::vector<Target>& targets, double seconds) {
  double weight = 0;
  size_t count = 0;
  for (const Target& target : targets) {
    const double part = seconds * target.seconds / (weight + target.seconds);
    if (count > 0 &&
        (static_cast<double>(count + 1) * kShortestJob > seconds || part < kShortestJob / 3))
      break;
    weight += target.seconds;
    ++count;
  }
  const double spare = seconds - static_cast<double>(count) * kShortestJob;
  std::vector<double> parts(targets.size());
  for (size_t k = 0; k < count; ++k) parts[k] = kShortestJob + spare * targets[k].seconds / weight;
  return parts;
}

/// Of the program's seconds, by the roofline. None where a search has run out of things to try.
double gainLeftIn(const Target& target) {
  if (!target.job || target.isReused || target.job->search_end() != v1::SEARCH_END_BUDGET) return 0;
  const v1::Result& result = target.job->result();
  const std::optional<Roofline> roofline = rooflineOf(*target.job);
  const double limit = roofline ? roofline->limit().seconds : 0;
  return target.seconds * (result.best().seconds() - limit) / result.baseline().seconds();
}

/// One compiler has several names, such as `gcc` and `/usr/bin/cc`.
bool areOneCommand(const v1::UserCompiler& one, const v1::UserCompiler& other) {
  if (toString(one) == toString(other)) return true;
  return !one.words().empty() && !other.words().empty() &&
         std::equal(one.words().begin() + 1, one.words().end(), other.words().begin() + 1,
                    other.words().end()) &&
         programStamp(one.words(0)) == programStamp(other.words(0));
}

class Tuner {
 public:
  Tuner(const Arguments& arguments, Connection& connection, const LockFile& lock,
        Prospects& prospects, Capturing& capturing, Timetable& timetable)
      : arguments_(arguments),
        connection_(connection),
        lock_(lock),
        prospects_(prospects),
        capturing_(capturing),
        timetable_(timetable) {}

  void run(double seconds) {
    std::vector<Target>& targets = prospects_.targets;
    // What a first job shows of a function's limit decides who gets the rest.
    constexpr double kWorthTwoPasses = 120;
    const double firstPass = targets.size() > 1 && seconds > kWorthTwoPasses ? 0.75 : 1;
    std::vector<double> parts = allot(targets, firstPass * seconds);
    for (size_t k = 0; k < targets.size(); ++k) {
      if (reuse(targets[k], parts[k])) parts[k] = 0;
    }
    // The time of a stored result is not spent again, so a second command is quick.
    const double planned = std::accumulate(parts.begin(), parts.end(), 0.0) / firstPass;
    const Deadline latest = secondsFromNow(seconds);
    std::vector<Target*> open;
    for (Target& target : targets) {
      if (!target.job && planned > 0) open.push_back(&target);
    }
    capturing_.take(prospects_.profile, open, timetable_, seconds);
    end_ = std::min(secondsFromNow(planned), latest);

    for (size_t k = 0; k < targets.size(); ++k) {
      if (targets[k].job) continue;
      const double later = std::accumulate(parts.begin() + static_cast<long>(k), parts.end(), 0.0);
      const double free = secondsLeft() - (1 - firstPass) * planned;
      const double part = parts[k] > 0 ? free * parts[k] / later : std::min(free, 2 * kShortestJob);
      if (part >= kShortestJob / 2 || (k == 0 && parts[k] > 0)) {
        submit(targets[k], std::max(part, kShortestJob / 2));
      } else {
        targets[k].failure = "the budget had no time for it";
      }
    }
    spendRest();
  }

 private:
  double secondsLeft() const { return -secondsSince(end_); }

  v1::UserCompiler compilerFor(const Target& target) const {
    const auto& words = target.call.inspected.compiler();
    return compilerOf(arguments_, {words.begin(), words.end()});
  }

  bool answers(const v1::Job& job, const Target& target) const {
    constexpr double kSameSizes = 2;
    Profile::Values sizes;
    for (const v1::Size& size : job.key().sizes()) sizes[size.name()] = size.value();
    const v1::KernelSpec& spec = target.kernel().spec();
    v1::KernelKey wanted = keyOf(spec, target.kernel().meaning());
    *wanted.mutable_sizes() = job.key().sizes();
    return job.key().meaning() == wanted.meaning() && variantOf(job.key()) == variantOf(wanted) &&
           job.options().objective() == objectiveOf(arguments_) &&
           job.machine().machine_class() == machineClass_ &&
           distanceBetween(target.sizes, sizes) < kSameSizes;
  }

  void take(Target& target, const v1::Job& job) {
    target.form = storedFunction(job, connection_.code(job, false));
    target.job = job;
  }

  /// Whether a new job with these seconds would search much further.
  bool wasCutShort(const v1::Job& job, double seconds) const {
    constexpr double kFarMoreTime = 4;
    if (seconds == 0 || job.search_end() == v1::SEARCH_END_SPACE || job.trials() == 0) return false;
    if (arguments_.trials > 0 && job.trials() >= arguments_.trials) return false;
    return job.search_end() == v1::SEARCH_END_TRIALS ||
           kFarMoreTime * job.options().budget_seconds() < seconds;
  }

  bool reuse(Target& target, double seconds) {
    for (const v1::Job& job : connection_.results(target.kernel(), objectiveOf(arguments_))) {
      if (!answers(job, target) || !areOneCommand(job.options().compiler(), compilerFor(target)))
        continue;
      if (!isTuned(job.result()) && reuseLocked(target)) return true;
      if (wasCutShort(job, seconds) || (seconds > 0 && capturing_.mayImprove(job))) return false;
      target.whySeeded = job.why_seeded();
      take(target, job);
      return target.isReused = true;
    }
    return reuseLocked(target);
  }

  bool reuseLocked(Target& target) const {
    for (const v1::Lock::Entry& entry : lock_.entriesOf(fileOf(target))) {
      if (entry.region().empty() || !answers(jobOf(entry), target)) continue;
      target.job = jobOf(entry);
      target.form = functionOf(entry);
      return target.isReused = true;
    }
    return false;
  }

  const std::string& fileOf(const Target& target) const {
    return prospects_.profile.kernels[target.hotspot].file;
  }

  void submit(Target& target, double seconds) {
    v1::SubmitRequest request;
    *request.mutable_spec() = target.kernel().spec();
    request.set_meaning(target.kernel().meaning());
    request.set_preferred_class(machineClass_);
    request.set_why_seeded(target.whySeeded);
    v1::JobOptions& options = *request.mutable_options();
    options.set_budget_seconds(seconds);
    options.set_max_trials(arguments_.trials);
    options.set_seed(arguments_.seed);
    options.set_objective(objectiveOf(arguments_));
    *options.mutable_compiler() = compilerFor(target);
    options.set_command("tunectl optimize");
    options.set_session(connection_.session());
    try {
      await(target, connection_.submit(request, capturing_.callFor(target)), seconds);
    } catch (const Refusal& refusal) {
      target.failure = reasonIn(refusal.what());
    }
  }

  void spendRest() {
    constexpr double kWorthResuming = 15;
    std::vector<Target*> open;
    for (Target& target : prospects_.targets) {
      if (gainLeftIn(target) > 0) open.push_back(&target);
    }
    std::ranges::sort(open, std::greater(), [](const Target* one) { return gainLeftIn(*one); });
    double gainLeft = 0;
    for (const Target* target : open) gainLeft += gainLeftIn(*target);
    for (Target* target : open) {
      if (secondsLeft() < kWorthResuming) break;
      const double gain = gainLeftIn(*target);
      const double part = std::max(secondsLeft() * gain / gainLeft, kWorthResuming);
      gainLeft -= gain;
      v1::ResumeJobRequest request;
      request.set_id(target->job->id());
      request.set_budget_seconds(std::min(part, secondsLeft()));
      request.set_session(connection_.session());
      try {
        await(*target, connection_.resume(request, capturing_.callFor(*target)),
              request.budget_seconds());
      } catch (const Refusal&) {
        continue;  // The best for its key is another user's job.
      }
    }
  }

  /// A job that outlasts its own time gives way to the next, and none outlasts that of all.
  void await(Target& target, v1::Job job, double seconds) {
    timetable_.begin(fmt::format("tuning {} in {} with {}, as job {}", job.key().function(),
                                 fileOf(target), describeKey(job.key()), job.id()),
                     job.id());
    const Clock::time_point start = Clock::now();
    const double ofOthers = secondsLeft() - seconds;
    bool isStopping = false;
    while (!hasEnded(job)) {
      Interruptions::heed();  // The end of the session cancels the job.
      timetable_.tick(statusOf(job));
      const bool starvesOthers =
          !job.has_leader() && ofOthers > kShortestJob && secondsLeft() < ofOthers / 2;
      if (starvesOthers || secondsLeft() < -0.1 * timetable_.budget()) {
        job = connection_.stop(job.id(), false);
      } else if (secondsSince(start) > 1.1 * seconds + 1 && job.has_leader() &&
                 !std::exchange(isStopping, true)) {
        connection_.stop(job.id(), true);
      }
      if (!hasEnded(job)) job = connection_.awaitChange(job, 0.25);
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
    for (const std::string& warning : warningsOf(job)) timetable_.say(warning);
    target.whySeeded = job.why_seeded();
    if (job.state() == v1::JOB_STATE_DONE) {
      take(target, answerFor(connection_.job(job.best_job_id()), objectiveOf(arguments_)).value());
    } else {
      target.failure = job.has_failure() ? reasonIn(job.failure().message())
                                         : fmt::format(
                                               "job {} had no result in the time that the "
                                               "budget had for it",
                                               job.id());
    }
  }

  const Arguments& arguments_;
  Connection& connection_;
  const LockFile& lock_;
  Prospects& prospects_;
  Capturing& capturing_;
  Timetable& timetable_;
  const std::string machineClass_ = wantedClass(arguments_);
  Deadline end_;
};

}  // namespace

void tuneTargets(const Arguments& arguments, Connection& connection, const LockFile& lock,
                 Prospects& prospects, Capturing capturing, Timetable& timetable, double seconds) {
  Tuner(arguments, connection, lock, prospects, capturing, timetable).run(seconds);
  for (const Target& target : prospects.targets | std::views::reverse) {
    prospects.hotspots[target.hotspot].reason =
        target.job ? "no form is faster: " + target.job->result().why_original() : target.failure;
  }
  for (const Target& target : prospects.targets) {
    if (target.job && isTuned(target.job->result()))
      prospects.hotspots[target.hotspot].reason.clear();
  }
}

}  // namespace tunectl::client
