#include "client/optimize/program_log.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "client/kernel_flags.h"
#include "client/lock/old_results.h"
#include "client/optimize/hotspot.h"
#include "client/output.h"
#include "proto/refusal.h"

namespace tunectl::client {
namespace {

void withhold(v1::ProgramRecord& record) {
  record.set_withheld(true);
  record.clear_build();
  record.clear_run();
  record.clear_error();
  if (!record.has_report()) return;
  v1::ProgramReport& report = *record.mutable_report();
  report.clear_build_command();
  if (!report.flags_alone().fault().empty())
    report.mutable_flags_alone()->set_fault("does not give the original's output");
  for (v1::ProgramReport::Nest& nest : *report.mutable_nests()) {
    // It need not come first: a lock hands an earlier command's reason on.
    if (nest.reason().find(kFormIsAtFault) != std::string::npos)
      nest.set_reason(std::string(kFormIsAtFault) + "the build fails or the output differs");
  }
}

void clip(std::string& text, size_t most) {
  if (text.size() > most) text = text.substr(0, most) + "...";
}

void shorten(v1::ProgramReport& report, int mostLeftOut) {
  constexpr size_t kLongestPhrase = 500;
  const int listed = std::min(report.left_out_size(), mostLeftOut);
  report.set_more_left_out(report.left_out_size() - listed);
  report.mutable_left_out()->DeleteSubrange(listed, report.more_left_out());
  for (v1::ProgramReport::Nest& nest : *report.mutable_nests()) {
    clip(*nest.mutable_reason(), kLongestPhrase);
    for (v1::ProgramReport::Answer& answer : *nest.mutable_answers())
      clip(*answer.mutable_why_seeded(), kLongestPhrase);
  }
}

}  // namespace

v1::ProgramRecord forServer(v1::ProgramRecord record, bool isNamed) {
  constexpr size_t kLongestText = 10'000;
  constexpr int kMostLeftOut = 50;
  constexpr int kMostSteps = 200;
  if (isNamed) withhold(record);
  if (record.has_report()) shorten(*record.mutable_report(), isNamed ? 0 : kMostLeftOut);
  for (std::string* text : {record.mutable_build(), record.mutable_run(), record.mutable_error()})
    clip(*text, kLongestText);
  record.mutable_steps()->DeleteSubrange(0, std::max(record.steps_size() - kMostSteps, 0));
  return record;
}

ProgramLog::ProgramLog(const Arguments& arguments, Timetable& timetable)
    : arguments_(arguments), timetable_(timetable) {
  record_.set_folder(std::filesystem::current_path());
  record_.set_build(arguments.build);
  record_.set_run(arguments.run);
  record_.set_budget_seconds(timetable.budget());
  timetable.onStep(std::bind_front(&ProgramLog::begin, this));
}

void ProgramLog::begin(const std::string& step, int64_t job) {
  constexpr double kSecondsAfterFailure = 60;  // Each try may cost the budget some seconds.
  v1::ProgramRecord::Step& added = *record_.add_steps();
  added.set_text(step);
  added.set_began_seconds(timetable_.spent());
  added.set_job_id(job);
  if (Clock::now() < nextTry_) return;
  const bool isNew = record_.id() == 0;
  if (save()) {
    nextTry_ = secondsFromNow(kSecondsAfterFailure);
  } else if (isNew) {
    timetable_.say(fmt::format("To follow this in a browser: {}", dashboardCommand()));
  }
}

std::optional<std::string> ProgramLog::save() try {
  record_.set_used_seconds(timetable_.spent());
  if (!connection_) connection_.emplace(arguments_);
  record_.set_id(connection_->saveProgram(forServer(record_, !connection_->isPrivate())));
  return std::nullopt;
} catch (const std::runtime_error& error) {
  connection_.reset();  // Or else the server would go on showing an earlier step.
  return reasonIn(error.what());
}

v1::ProgramRecord ProgramLog::finish(const v1::ProgramReport& report) {
  record_.set_state(v1::ProgramRecord::STATE_DONE);
  *record_.mutable_report() = report;
  if (const std::optional<std::string> trouble = save()) {
    printWarning("the report is not on the dashboard: " + *trouble);
    record_.clear_id();
  }
  return record_;
}

void ProgramLog::fail(const std::exception& error) {
  record_.set_state(v1::ProgramRecord::STATE_FAILED);
  record_.set_error(failureOf(error).message());
  if (record_.id() != 0) save();
}

void ProgramLog::interrupt() {
  record_.set_state(v1::ProgramRecord::STATE_INTERRUPTED);
  if (connection_) save();
}

std::string ProgramLog::dashboardCommand() const {
  std::string command = fmt::format("tunectl dashboard --program {}", record_.id());
  for (const auto& [flag, value] : {std::pair("--server", arguments_.server),
                                    {"--ca", arguments_.caFile},
                                    {"--token-file", arguments_.tokenFile}}) {
    if (!value.empty()) command += fmt::format(" {} {}", flag, shellWord(value));
  }
  return command;
}

}  // namespace tunectl::client
