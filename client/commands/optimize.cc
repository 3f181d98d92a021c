// From a program's own build and run to a faster program: docs/optimize.md tells it step by step.

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/quantities.h"
#include "client/commands.h"
#include "client/goal.h"
#include "client/kernel_flags.h"
#include "client/lock/turn.h"
#include "client/optimize/confirmation.h"
#include "client/optimize/locking.h"
#include "client/optimize/program_log.h"
#include "client/optimize/program_report.h"
#include "client/optimize/program_text.h"
#include "client/optimize/tuning.h"
#include "client/output.h"
#include "client/output_file.h"
#include "client/profile/profiled_program.h"
#include "meter/instruments.h"
#include "report/program.h"

namespace tunectl::client {
namespace {

Profile takeProfile(UserProgram& program, const Referee& referee, Timetable& timetable) {
  timetable.begin("building it with probes");
  ProbedProgram probed(program, timetable.end(), referee.original().files);
  timetable.begin("profiling it");
  auto [profile, run] = probed.run(referee.runDeadline());
  // Probes can slow a program that is all tiny loops. Its profile until then will do.
  if (!run.isLate && !run.status.succeeded()) {
    throw InputError("with probes, " + program.failureOf(run).diagnostic().cause,
                     "find its hot functions with another profiler, and use `tunectl submit`");
  }
  program.install(referee.original());
  for (const auto& [file, why] : profile.unprobed)
    timetable.say(render({{file}, "its nests are not known: " + why}, "warning"));
  return profile;
}

/// Nothing where the files that take the time have those flags already, or do not build with them,
/// or where the budget is tight.
std::optional<FlagTrial> tryFlagsAlone(const Profile& profile, UserProgram& program,
                                       Referee& referee, Timetable& timetable) try {
  std::set<std::string> lacked;
  for (const v1::Compile::File& file : referee.original().files) {
    const auto isHotThere = [&](const Profile::Nest& nest) {
      std::error_code absent;
      return nest.seconds > profile.seconds / 100 &&
             (!nest.place.header().empty() ||
              std::filesystem::equivalent(nest.file, file.path(), absent));
    };
    if (std::ranges::any_of(profile.nests, isHotThere))
      lacked.insert(file.lacked_flags().begin(), file.lacked_flags().end());
  }
  if (lacked.empty() || !timetable.affordsFlagTrial()) return std::nullopt;
  const std::string flags = fmt::to_string(fmt::join(lacked, " "));
  timetable.begin(fmt::format("trying {} alone", flags));
  v1::Interception plan;
  plan.set_treatment(v1::Interception::TREATMENT_FAST_FLAGS);
  const Built built = program.build(plan, timetable.end());
  return FlagTrial{flags, referee.race(built, 1, timetable.secondsToRace() / 2)};
} catch (const BuildFailed&) {
  return std::nullopt;
}

/// Returns its path as the user would write it; empty where there is nothing to keep.
std::string saveLock(const Arguments& arguments, const Prospects& prospects,
                     const std::filesystem::path& path) {
  const TurnAtLock turn(path);
  LockFile lock(path);
  putResults(arguments, prospects, lock);
  if (lock.entries().empty()) return "";
  lock.save(arguments);
  return std::filesystem::proximate(path);
}

std::string buildCommandOf(const Arguments& arguments) {
  const bool isPlain = arguments.build.find_first_of("|&;<>()`#\n") == std::string::npos;
  std::string flags;
  if (!arguments.lock.empty()) flags += " --lock " + shellWord(arguments.lock);
  if (arguments.kernel.floatingPoint != "strict")
    flags += " --fp " + arguments.kernel.floatingPoint;
  if (arguments.kernel.threads != 1)
    flags += fmt::format(" --threads {}", arguments.kernel.threads);
  if (arguments.kernel.target != "cpu") flags += " --target " + arguments.kernel.target;
  if (objectiveOf(arguments) != v1::OBJECTIVE_TIME) flags += " --objective " + arguments.objective;
  return fmt::format("tunectl build{} -- {}", flags,
                     isPlain ? arguments.build : "sh -c " + shellWord(arguments.build));
}

v1::ProgramReport makeFaster(const Arguments& arguments, const LockFile& lock,
                             Timetable& timetable) {
  UserProgram program(arguments, [&] { timetable.tick(); });
  Referee referee(arguments, program, timetable);
  Profile profile = takeProfile(program, referee, timetable);
  const std::optional<FlagTrial> flags = tryFlagsAlone(profile, program, referee, timetable);
  program.install(referee.original());

  timetable.begin("reading the hot functions");
  Prospects prospects = findTargets(std::move(profile), arguments.kernel, Interruptions::heed);
  if (!prospects.targets.empty()) {
    constexpr size_t kLikelyForms = 4;
    Connection connection(arguments);
    const double after =
        timetable.secondsAfterTuning(std::min(prospects.targets.size(), kLikelyForms));
    tuneTargets(arguments, connection, lock, prospects,
                {program, referee.original(), connection.isPrivate() || arguments.uploadsData},
                timetable, timetable.left() - after);
  }

  const std::optional<Confirmed> confirmed =
      confirm(arguments, lock.path(), prospects, program, referee, timetable);
  referee.leaveOutputOf(confirmed ? confirmed->built : referee.original());
  v1::ProgramReport report = reportOf(
      prospects, confirmed ? std::optional(confirmed->gain) : std::nullopt, flags, referee);
  report.set_lock(saveLock(arguments, prospects, lock.path()));
  report.set_build_command(buildCommandOf(arguments));
  if (confirmed) program.leave(confirmed->built);
  timetable.finish();
  return report;
}

}  // namespace

Exit optimize(const Arguments& arguments) {
  Timetable timetable(parseDuration("--budget", arguments.programBudget));
  if (namedServer(arguments).empty() && objectiveOf(arguments) != v1::OBJECTIVE_TIME)
    requireMeasurable(objectiveOf(arguments), meter::takeInventory().findings, "this machine");
  const LockFile lock(LockFile::find(arguments).value_or(arguments.lock.empty() ? LockFile::kName
                                                                                : arguments.lock));
  OutputFile(lock.path(), OutputFile::Kind::Lock, arguments).check();
  if (!namedServer(arguments).empty())
    Connection(arguments).workers();  // It is better to fail now.

  ProgramLog log(arguments, timetable);
  v1::ProgramRecord record;
  try {
    record = log.finish(makeFaster(arguments, lock, timetable));
  } catch (const Interrupted&) {
    log.interrupt();
    throw;
  } catch (const std::exception& error) {
    log.fail(error);
    throw;
  }
  if (arguments.json) {
    printJson(programJson(record));
  } else {
    printResult(programText(record.report()));
    if (record.id() != 0)
      printResult(
          fmt::format("\nTo see this report and its jobs:\n  {}\n", log.dashboardCommand()));
  }
  return Exit::Done;
}

}  // namespace tunectl::client
