#include "client/optimize/locking.h"

#include "client/lock/lock_options.h"
#include "client/lock/old_results.h"
#include "proto/records.h"

namespace tunectl::client {

void putResults(const Arguments& arguments, const Prospects& prospects, LockFile& lock) {
  for (const Target& target : prospects.targets) {
    if (!target.job || prospects.hotspots[target.hotspot].reason == kNoTimeToConfirm) continue;
    v1::Job job = *target.job;
    v1::SpliceRequest::Function form = target.form;
    if (!prospects.hotspots[target.hotspot].reason.empty() && isTuned(job.result())) {
      preferOriginal(job, prospects.hotspots[target.hotspot].reason);
      form = storedFunction(job, {});
    }
    Arguments own = arguments;
    own.kernel = target.call.flags;
    const auto& compiler = target.call.inspected.compiler();
    v1::Lock::Entry entry = entryOf(job, form);
    entry.set_file(lock.entryPath(prospects.profile.kernels[target.hotspot].file));
    *entry.mutable_options() =
        optionsOf(lock, own, target.kernel().spec().source(), {compiler.begin(), compiler.end()});
    lock.put(std::move(entry));
  }
}

void writeTrialLock(const Arguments& arguments, const Prospects& prospects,
                    const std::filesystem::path& lock, const std::filesystem::path& copy) {
  LockFile real(lock);
  putResults(arguments, prospects, real);
  LockFile trial(copy);
  trial.entries() = real.entries();
  for (v1::Lock::Entry& entry : trial.entries()) {
    entry.set_file(trial.entryPath(real.localPath(entry.file())));
    for (v1::FortranCallee& callee : *entry.mutable_options()->mutable_callee())
      callee.set_file(trial.entryPath(real.localPath(callee.file())));
  }
  trial.save(arguments);
}

}  // namespace tunectl::client
