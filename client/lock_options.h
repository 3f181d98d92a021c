#pragma once

#include "client/kernel_file.h"
#include "client/lock_file.h"

/// Between a command line and the options of a lock's entry, whose paths are relative to the lock.
namespace tunectl::client {

/// `file` was read with these arguments.
v1::Lock::Options optionsOf(const LockFile& lock, const Arguments& arguments,
                            const KernelFile& file);

/// What asks for an entry's result again. The rest is as in `common`.
Arguments argumentsFor(const LockFile& lock, const v1::Lock::Entry& entry, const Arguments& common);

/// The same for a job, wherever it was submitted from.
Arguments argumentsFor(const LockFile& lock, const v1::KernelSpec& spec, const v1::Job& job,
                       const Arguments& common);

}  // namespace tunectl::client
