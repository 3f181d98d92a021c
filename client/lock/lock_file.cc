#include "client/lock/lock_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <set>
#include <sstream>

#include "base/files.h"
#include "base/language.h"
#include "client/goal.h"
#include "client/output_file.h"
#include "proto/edition.h"
#include "proto/records.h"
#include "report/summary.h"

namespace tunectl::client {
namespace {

namespace fs = std::filesystem;
using Lines = google::protobuf::RepeatedPtrField<std::string>;

Lines linesOf(const std::string& text) {
  Lines lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) *lines.Add() = line;
  return lines;
}

std::string joined(const Lines& lines) {
  std::string text;
  for (const std::string& line : lines) text += line + '\n';
  return text;
}

uid_t ownerOf(const fs::path& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 ? status.st_uid : geteuid();
}

StoredResults selectInAnyClass(const Arguments& arguments, const std::vector<v1::Job>& locked,
                               const v1::KernelKey& wanted) {
  std::vector<std::string> classes;
  for (const v1::Job& job : locked) {
    if (std::ranges::count(classes, job.machine().machine_class()) == 0)
      classes.push_back(job.machine().machine_class());
  }
  if (classes.size() > 1) classes.insert(classes.begin(), wantedClass(arguments));
  Arguments anyMachine = arguments;
  if (std::ranges::count(locked, arguments.machineClass,
                         [](auto& job) { return job.machine().machine_class(); }) == 0)
    anyMachine.machineClass.clear();
  for (const std::string& machineClass : classes) {
    StoredResults chosen = selectResults(anyMachine, locked, wanted, machineClass);
    if (!chosen.jobs.empty()) return chosen;
  }
  return {};
}

}  // namespace

LockFile::LockFile(const fs::path& path) : path_(fs::absolute(path).lexically_normal()) {
  if (fs::exists(path_)) text_ = std::make_shared<const LockText>(path_);
}

const v1::Lock& LockFile::outline() const {
  return text_ ? text_->outline() : v1::Lock::default_instance();
}

std::vector<v1::Lock::Entry>& LockFile::entries() {
  if (!entries_) {
    const v1::Lock lock = text_ ? text_->whole() : v1::Lock();
    entries_.emplace(lock.entry().begin(), lock.entry().end());
  }
  return *entries_;
}

std::optional<fs::path> LockFile::find(const Arguments& arguments) {
  std::error_code unreadable;
  if (!arguments.lock.empty()) {
    return fs::exists(arguments.lock, unreadable) ? std::optional<fs::path>(arguments.lock)
                                                  : std::nullopt;
  }
  const fs::path start =
      fs::absolute(arguments.file.empty() ? "./" : arguments.file).lexically_normal();
  const std::set<uid_t> trusted = {0, geteuid(), ownerOf(start)};
  for (fs::path folder = start.parent_path();; folder = folder.parent_path()) {
    const fs::path lock = folder / kName;
    if (fs::exists(lock, unreadable) && trusted.contains(ownerOf(lock))) return lock;
    if (!folder.has_relative_path()) return std::nullopt;
  }
}

std::string LockFile::entryPath(const fs::path& path) const {
  const fs::path absolute = fs::absolute(path).lexically_normal();
  const fs::path relative = absolute.lexically_relative(path_.parent_path());
  return *relative.begin() == ".." ? absolute : relative;
}

std::string LockFile::localPath(const std::string& entryPath) const {
  return (path_.parent_path() / entryPath).lexically_proximate(fs::current_path());
}

bool LockFile::lists(const std::string& file) const {
  return std::ranges::count(outline().entry(), entryPath(file), &v1::Lock::Entry::file) > 0;
}

bool LockFile::mayServe(const std::string& file) const {
  std::error_code absent;
  if (lists(file) || !fs::is_regular_file(file, absent)) return true;
  const std::string text = readFile(file);
  return std::ranges::any_of(outline().entry(), [&](const v1::Lock::Entry& entry) {
    return memmem(text.data(), text.size(), entry.function().data(), entry.function().size()) !=
           nullptr;
  });
}

bool LockFile::mayHaveInlined(const std::string& file) const {
  std::error_code absent;
  if (!isFortranName(file) || !fs::is_regular_file(file, absent)) return false;
  const std::string text = lowercase(readFile(file));
  return std::ranges::any_of(outline().entry(), [&](const v1::Lock::Entry& entry) {
    return std::ranges::any_of(entry.options().callee(), [&](const v1::FortranCallee& callee) {
      return text.find(callee.name()) != std::string::npos;
    });
  });
}

std::vector<std::pair<std::string, std::string>> LockFile::calleesOf(
    const std::string& file) const {
  const std::string own = entryPath(file);
  std::vector<std::pair<std::string, std::string>> callees;
  for (const v1::Lock::Entry& entry : outline().entry()) {
    if (entry.file() != own) continue;
    for (const v1::FortranCallee& callee : entry.options().callee())
      callees.emplace_back(callee.name(), localPath(callee.file()));
  }
  return callees;
}

std::vector<v1::Job> LockFile::outdatedJobs(const std::string& file) const {
  const std::string own = entryPath(file);
  std::vector<v1::Job> jobs;
  for (const v1::Lock::Entry& entry : outline().entry()) {
    if (entry.file() == own && isOutdated(entry)) jobs.push_back(jobOf(entry));
  }
  return jobs;
}

void LockFile::requireUnmixed(const v1::Lock::Entry& entry) const {
  if (!isMixed(entry)) return;
  const auto& all = outline().entry();
  const auto found = std::ranges::find_if(all, [&](const v1::Lock::Entry& one) {
    return one.seal() == entry.seal() && one.file() == entry.file();
  });
  throw InputError(
      {found == all.end() ? Location{path_} : text_->placeOf(static_cast<int>(found - all.begin())),
       fmt::format("the entry for {} in {} is not as tunectl wrote it: a merge or an edit has "
                   "mixed its parts",
                   entry.function(), entry.file()),
       "run `tunectl lock` where the result is stored, restore the entry, or delete it"});
}

LockFile::Answer LockFile::answer(const Arguments& arguments, const KernelFile& file) const {
  const v1::Objective objective = objectiveOf(arguments);
  std::set<std::string> unserved(arguments.kernel.functions.begin(),
                                 arguments.kernel.functions.end());
  const std::string own = entryPath(arguments.file);
  bool isListed = false;
  for (const v1::Lock::Entry& entry : outline().entry()) {
    if (entry.file() != own) continue;
    if (arguments.kernel.functions.empty()) unserved.insert(entry.function());
    isListed |= unserved.contains(entry.function());
  }

  Answer answer;
  for (const v1::InspectedKernel& kernel : file.kernels()) {
    std::vector<v1::Job> locked;
    for (int k = 0; k < outline().entry_size(); ++k) {
      const v1::Lock::Entry& entry = outline().entry(k);
      if (entry.key().meaning() != kernel.meaning() || entry.options().objective() != objective)
        continue;
      locked.push_back(jobOf(entry));
      locked.back().set_revision(k);  // Job numbers may be of different databases.
    }
    const StoredResults chosen =
        selectInAnyClass(arguments, locked, keyOf(kernel.spec(), kernel.meaning()));
    answer.found.notes.insert(answer.found.notes.end(), chosen.notes.begin(), chosen.notes.end());
    if (chosen.jobs.empty()) {
      for (const v1::Job& job : locked) answer.passedOver.push_back(describeKey(job.key()));
    }
    for (const v1::Job& job : chosen.jobs) {
      const v1::Lock::Entry entry = text_->entry(static_cast<int>(job.revision()));
      requireUnmixed(entry);
      answer.found.jobs.push_back(job);
      answer.found.functions.push_back(functionOf(entry));
      unserved.erase(kernel.spec().function());
    }
  }
  if (isListed || !answer.found.jobs.empty()) answer.stale.assign(unserved.begin(), unserved.end());
  return answer;
}

std::vector<v1::Lock::Entry> LockFile::entriesOf(const fs::path& file) const {
  std::vector<v1::Lock::Entry> found;
  for (int k = 0; k < outline().entry_size(); ++k) {
    const fs::path listed = path_.parent_path() / outline().entry(k).file();
    std::error_code absent;
    if (listed.filename() != file.filename() || !fs::equivalent(listed, file, absent)) continue;
    requireUnmixed(found.emplace_back(text_->entry(k)));
  }
  return found;
}

void LockFile::put(v1::Lock::Entry fresh) {
  seal(fresh);
  std::erase_if(entries(), [&](const v1::Lock::Entry& old) {
    const bool isSameBuild = std::ranges::equal(old.options().flag(), fresh.options().flag()) &&
                             old.options().init() == fresh.options().init();
    const bool isSameCode = old.key().meaning() == fresh.key().meaning();
    const bool isSameResult = old.machine_class() == fresh.machine_class() &&
                              old.options().objective() == fresh.options().objective() &&
                              variantOf(old.key()) == variantOf(fresh.key());
    if (isSameCode && isSameResult && !fs::exists(localPath(old.file()))) return true;  // Moved.
    return old.file() == fresh.file() && old.function() == fresh.function() &&
           (isSameCode ? isSameResult : isSameBuild);
  });
  entries().push_back(fresh);
}

void LockFile::save(const Arguments& arguments) {
  std::multimap<std::tuple<std::string, std::string, std::string, std::string>,
                const v1::Lock::Entry*>
      sorted;
  for (const v1::Lock::Entry& entry : entries()) {
    sorted.emplace(std::tuple(entry.file(), entry.function(), entry.machine_class(),
                              variantOf(entry.key()) + entry.key().meaning()),
                   &entry);
  }
  v1::Lock lock;
  for (const auto& [place, entry] : sorted) *lock.add_entry() = *entry;
  OutputFile(path_, OutputFile::Kind::Lock, arguments).write(textOf(std::move(lock)));
}

v1::Job jobOf(const v1::Lock::Entry& entry) {
  v1::Job job;
  job.set_id(entry.job_id());
  job.set_best_job_id(entry.job_id());
  job.set_state(v1::JOB_STATE_DONE);
  job.set_file(entry.file());
  job.set_trials(entry.trials());
  *job.mutable_key() = entry.key();
  job.mutable_key()->set_function(entry.function());
  job.mutable_options()->set_objective(entry.options().objective());
  job.mutable_options()->set_command(entry.command());
  job.mutable_machine()->set_machine_class(entry.machine_class());
  job.mutable_machine()->set_isa(entry.isa());
  v1::Result& result = *job.mutable_result();
  result.set_objective(entry.options().objective());
  result.set_trial(entry.region().empty() ? 0 : 1);
  result.set_recipe(entry.recipe());
  result.set_why_original(entry.why_original());
  result.mutable_baseline()->set_seconds(entry.baseline_seconds());
  result.mutable_best()->set_seconds(entry.best_seconds());
  return job;
}

bool isOutdated(const v1::Lock::Entry& entry) { return entry.edition() < kEdition; }

v1::Lock::Entry entryOf(const v1::Job& job, const v1::SpliceRequest::Function& function) {
  v1::Lock::Entry entry;
  entry.set_function(job.key().function());
  entry.set_machine_class(job.machine().machine_class());
  entry.set_isa(job.machine().isa());
  *entry.mutable_key() = job.key();
  entry.mutable_key()->clear_function();
  for (v1::Size& size : *entry.mutable_key()->mutable_sizes()) size.clear_origin();
  entry.set_job_id(job.id());
  entry.set_trials(job.trials());
  entry.set_baseline_seconds(job.result().baseline().seconds());
  entry.set_best_seconds(job.result().best().seconds());
  entry.set_recipe(function.recipe());
  entry.set_why_original(job.result().why_original());
  entry.set_command(function.command());
  entry.set_edition(function.has_code() ? function.code().edition() : kEdition);
  entry.set_regions_hash(function.code().regions_hash());
  for (const v1::TunedCode::Wrapper& wrapper : function.code().wrappers()) {
    v1::Lock::Region& region = *entry.add_region();
    *region.mutable_before() = linesOf(wrapper.before());
    *region.mutable_after() = linesOf(wrapper.after());
  }
  *entry.mutable_helpers() = linesOf(function.code().helpers());
  *entry.mutable_defines() = function.code().functions();
  return entry;
}

v1::SpliceRequest::Function functionOf(const v1::Lock::Entry& entry) {
  v1::StoredCode stored;
  for (const v1::Lock::Region& region : entry.region()) {
    v1::TunedCode::Wrapper& wrapper = *stored.mutable_code()->add_wrappers();
    wrapper.set_before(joined(region.before()));
    wrapper.set_after(joined(region.after()));
  }
  if (stored.has_code()) {
    stored.mutable_code()->set_helpers(joined(entry.helpers()));
    *stored.mutable_code()->mutable_functions() = entry.defines();
    stored.mutable_code()->set_regions_hash(entry.regions_hash());
    stored.mutable_code()->set_edition(entry.edition());
  }
  return storedFunction(jobOf(entry), stored);
}

}  // namespace tunectl::client
