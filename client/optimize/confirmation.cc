#include "client/optimize/confirmation.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "client/goal.h"
#include "client/intercept/locked_forms.h"
#include "client/lock/old_results.h"
#include "client/optimize/locking.h"
#include "client/profile/sampler.h"

namespace tunectl::client {
namespace {

using Numbers = std::vector<size_t>;

std::string blame(const std::string& fault) { return kFormIsAtFault + fault; }

class Confirmation {
 public:
  Confirmation(const Arguments& arguments, std::filesystem::path lock, Prospects& prospects,
               UserProgram& program, Referee& referee, Timetable& timetable)
      : arguments_(arguments),
        lock_(std::move(lock)),
        prospects_(prospects),
        program_(program),
        referee_(referee),
        timetable_(timetable) {}

  std::optional<Confirmed> run() {
    const size_t count = running().size();
    const double needed = timetable_.secondsToTakeTurns(count) +
                          timetable_.secondsToConfirm(count) - timetable_.secondsToRace() / 2;
    if (count > 0 && needed < timetable_.left()) timeEachInTurns();
    const Numbers all = running();
    if (!all.empty()) admit(all);
    if (running().empty()) return std::nullopt;

    timetable_.begin("timing the program against the original");
    const auto [gain, fault] = referee_.race(*sound_, 3, timetable_.secondsToRace());
    const std::string objection = fault ? blame("the program " + *fault) : objectionTo(gain);
    if (objection.empty()) return Confirmed{*sound_, gain};
    drop(running(), objection);
    return std::nullopt;
  }

 private:
  bool seeksTime() const { return objectiveOf(arguments_) == v1::OBJECTIVE_TIME; }

  Numbers running() const {
    Numbers numbers;
    for (size_t k = 0; k < prospects_.hotspots.size(); ++k) {
      if (prospects_.hotspots[k].reason.empty()) numbers.push_back(k);
    }
    return numbers;
  }

  void drop(std::span<const size_t> hotspots, const std::string& reason) {
    for (const size_t k : hotspots) prospects_.hotspots[k].reason = reason;
  }

  const v1::InspectedKernel& kernelOf(size_t hotspot) const {
    return std::ranges::find(prospects_.targets, hotspot, &Target::hotspot)->kernel();
  }

  bool takesFormOf(size_t hotspot, const v1::Compile::File& file) const {
    return std::ranges::any_of(file.forms(), [&](const v1::Compile::Form& form) {
      return form.key().meaning() == kernelOf(hotspot).meaning();
    });
  }

  Built buildWithForms(v1::Interception plan) {
    plan.set_lock(folder_.path() / LockFile::kName);
    plan.set_keeps_to_lock(true);
    *plan.mutable_wanted() = formsWantedBy(arguments_);
    writeTrialLock(arguments_, prospects_, lock_, plan.lock());
    return program_.build(plan, timetable_.end());
  }

  /// The whole program's time would hide what a small function gains or loses. So in one build,
  /// each region takes turns with its own loops, and two runs give each call to both.
  void timeEachInTurns() try {
    timetable_.begin("timing each form inside the program");
    const Probes probes;
    v1::Interception plan;
    plan.set_treatment(v1::Interception::TREATMENT_FORMS_IN_TURNS);
    plan.set_probes(std::filesystem::absolute(probes.folder()));
    const Built built = buildWithForms(plan);

    std::vector<double> seconds(probes.count());
    const Clock::time_point start = Clock::now();
    do {
      for (const int phase : {0, 1}) {
        Sampler sampler(probes, {}, phase);
        const Run run = program_.run(built, referee_.runDeadline());
        if (run.isLate || !run.status.succeeded()) return;
        const Samples samples = sampler.finish();
        for (size_t k = 0; k < seconds.size(); ++k) seconds[k] += samples.nests[k].seconds;
      }
    } while (2 * secondsSince(start) < timetable_.secondsForTurns());
    for (const size_t hotspot : running()) judgeTurns(hotspot, built, seconds);
  } catch (const InputError&) {
    return;  // The build with forms alone will tell whose fault that is.
  }

  void judgeTurns(size_t hotspot, const Built& built, const std::vector<double>& seconds) {
    constexpr double kFewestSampledSeconds = 0.02;
    constexpr double kNoise = 1.02;
    double own = 0;
    double tuned = 0;
    for (const v1::Compile::File& file : built.files) {
      if (!takesFormOf(hotspot, file)) continue;
      const auto function = std::ranges::find(file.in_turns(), kernelOf(hotspot).spec().function());
      const size_t probe = file.first_probe() + 2 * (function - file.in_turns().begin());
      own += seconds.at(probe);
      tuned += seconds.at(probe + 1);
    }
    if (own + tuned < kFewestSampledSeconds || own == 0 || tuned == 0) return;
    prospects_.hotspots[hotspot].speedupInProgram = own / tuned;
    if (own / tuned < (seeksTime() ? kNoise : 1 / kNoise)) {
      drop({&hotspot, 1},
           fmt::format("its form wins alone, but has {:.2f}x inside the program", own / tuned));
    }
  }

  /// What is wrong with the program that has the forms of all in the running; empty if nothing.
  std::string attempt() try {
    timetable_.begin("building with the forms, and checking the output");
    v1::Interception plan;
    plan.set_treatment(v1::Interception::TREATMENT_FORMS);
    Built built = buildWithForms(plan);
    for (const size_t hotspot : running()) requireTaken(hotspot, built);
    if (const auto fault = referee_.faultOf(built)) return blame("the program " + *fault);
    sound_ = std::move(built);
    return "";
  } catch (const Overdue&) {
    return kNoTimeToConfirm;
  } catch (const BuildFailed& failure) {
    return blame(reasonIn(failure.what()));
  }

  void requireTaken(size_t hotspot, const Built& built) {
    std::string why = "its file has changed since it was profiled";
    for (const v1::Compile::File& file : built.files) {
      if (takesFormOf(hotspot, file)) return;
      if (!file.obstacle().empty() &&
          std::ranges::count(file.unserved(), kernelOf(hotspot).spec().function()) > 0)
        why = file.obstacle();
    }
    drop({&hotspot, 1}, "the build did not take its form: " + why);
  }

  /// Adds these to those that are known to keep the output. Where they do not, halves them.
  void admit(std::span<const size_t> group) {
    drop(group, "");
    const std::string fault = attempt();
    if (fault.empty()) return;
    drop(group, group.size() == 1 || fault == kNoTimeToConfirm
                    ? fault
                    : fault + "; the budget had no time to find which form does that");
    const size_t half = group.size() / 2;
    for (const auto part : {group.first(half), group.subspan(half)}) {
      const double needed = timetable_.secondsToBuild(part.size()) + 6 * timetable_.runSeconds();
      if (half > 0 && needed < timetable_.left()) admit(part);
    }
  }

  /// A gain too small for the whole program's noise stands if each form has shown its own.
  std::string objectionTo(const Gain& gain) const {
    if (gain.pairs() == 0) return kNoTimeToConfirm;
    const bool isEachShown = std::ranges::all_of(
        running(), [&](size_t k) { return prospects_.hotspots[k].speedupInProgram.has_value(); });
    if (seeksTime() ? gain.isProven() || (gain.ratio() > 1 && isEachShown) : !gain.isDisproven())
      return "";
    return fmt::format("its form gives the whole program {:.2f}x, which is {}", gain.ratio(),
                       gain.ratio() > 1 ? "within its noise" : "no gain");
  }

  const Arguments& arguments_;
  std::filesystem::path lock_;
  Prospects& prospects_;
  UserProgram& program_;
  Referee& referee_;
  Timetable& timetable_;
  SweptFolder folder_;
  std::optional<Built> sound_;  ///< With the forms of all that are in the running.
};

}  // namespace

std::optional<Confirmed> confirm(const Arguments& arguments, const std::filesystem::path& lock,
                                 Prospects& prospects, UserProgram& program, Referee& referee,
                                 Timetable& timetable) {
  return Confirmation(arguments, lock, prospects, program, referee, timetable).run();
}

}  // namespace tunectl::client
