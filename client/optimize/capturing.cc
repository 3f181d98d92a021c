#include "client/optimize/capturing.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

namespace tunectl::client {
namespace {

constexpr const char* kNotUploaded = "a named server gets your data only with --upload-data";

/// The function with the sizes that the profile saw. A job makes up any others.
v1::KernelSpec wantedCallOf(const Target& target) {
  v1::KernelSpec call;
  call.set_function(target.kernel().spec().function());
  *call.mutable_regions() = target.kernel().spec().regions();
  call.set_is_lifted(target.kernel().spec().is_lifted());
  for (const v1::Size& size : target.kernel().spec().sizes()) {
    if (size.origin() == "--size") *call.add_sizes() = size;
  }
  return call;
}

/// Empty if some compile of that file has put the slot's hooks in.
std::string obstacleIn(const Built& built, const std::string& path, int slot) {
  std::string obstacle = "the build that captures calls did not compile its file";
  for (const v1::Compile::File& file : built.files) {
    std::error_code absent;
    if (!std::filesystem::equivalent(file.path(), path, absent)) continue;
    const auto& uncaptured = file.probes().uncaptured();
    obstacle = uncaptured.contains(slot) ? uncaptured.at(slot) : file.obstacle();
    if (obstacle.empty()) break;
  }
  return obstacle;
}

/// A job's record takes only UTF-8, and a compiler's messages need not be that.
std::string asAscii(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return c > 127; }, '?');
  return text;
}

}  // namespace

bool Capturing::mayImprove(const v1::Job& job) const {
  return mayLeave_ && !job.result().captured() &&
         (job.why_seeded().empty() || job.why_seeded() == kNotUploaded);
}

void Capturing::take(const Profile& profile, std::vector<Target*> targets, Timetable& timetable,
                     double seconds) {
  const auto giveAll = [&](const std::string& reason) {
    for (Target* target : targets) target->whySeeded = reason;
  };
  if (!mayLeave_) return giveAll(kNotUploaded);
  // Each call is made twice, and may be captured twice.
  if (3 * (timetable.secondsToBuild(0) + 2 * timetable.runSeconds()) > seconds)
    return giveAll("the budget had no time for the build and the run that capture a call");
  giveAll(fmt::format("at most {} calls are captured", Captures::kSlots));
  targets.resize(std::min<size_t>(targets.size(), Captures::kSlots));
  if (targets.empty()) return;
  try {
    record(profile, targets, timetable, secondsFromNow(seconds / 2));
  } catch (const Overdue&) {
    giveAll("the build that captures calls took too long");
  } catch (const BuildFailed&) {
    giveAll("the program does not build with the code that captures calls");
  } catch (const SystemError& error) {
    giveAll(asAscii(error.what()));
  }
  program_.install(original_);
}

void Capturing::record(const Profile& profile, const std::vector<Target*>& targets,
                       Timetable& timetable, Deadline deadline) {
  std::map<std::string, v1::InstrumentRequest> byFile;
  for (int slot = 0; slot < std::ssize(targets); ++slot) {
    const std::string& file = profile.kernels[targets[slot]->hotspot].file;
    byFile[file].set_path(std::filesystem::absolute(file));
    *byFile[file].mutable_callees() = targets[slot]->kernel().spec().source().fortran().callees();
    (*byFile[file].mutable_captures())[slot] = wantedCallOf(*targets[slot]);
  }
  v1::Interception plan;
  plan.set_treatment(v1::Interception::TREATMENT_CAPTURES);
  for (const auto& [file, request] : byFile) *plan.add_captures() = request;

  captures_.emplace();
  timetable.begin("building it to capture calls");
  const Built built = program_.build(plan, deadline);
  std::vector<int> hooked;
  for (int slot = 0; slot < std::ssize(targets); ++slot) {
    Target& target = *targets[slot];
    target.whySeeded = asAscii(obstacleIn(built, profile.kernels[target.hotspot].file, slot));
    if (target.whySeeded.empty()) hooked.push_back(slot);
  }
  if (hooked.empty()) return;
  timetable.begin("capturing typical calls");
  // However it ends, the calls that were captured by then are whole.
  program_.run(built, deadline, captures_->environmentFor(timetable.runSeconds()));
  for (const int slot : hooked) {
    slots_[targets[slot]] = slot;
    targets[slot]->whySeeded = captures_->whyNoRecord(slot);
  }
}

std::string_view Capturing::callFor(const Target& target) const {
  const auto found = slots_.find(&target);
  return found == slots_.end() ? std::string_view() : captures_->recordOf(found->second);
}

}  // namespace tunectl::client
