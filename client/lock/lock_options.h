#pragma once

#include "client/kernel_file.h"
#include "client/lock/lock_file.h"

/// Between a command line and the options of a lock's entry, whose paths are relative to the lock.
namespace tunectl::client {

/// These arguments gave the source and the compiler.
v1::Lock::Options optionsOf(const LockFile& lock, const Arguments& arguments,
                            const v1::Source& source, const std::vector<std::string>& compiler);

/// What asks for an entry's result again. The rest is as in `common`.
Arguments argumentsFor(const LockFile& lock, const v1::Lock::Entry& entry, const Arguments& common);

/// The same for a job, wherever it was submitted from.
Arguments argumentsFor(const LockFile& lock, const v1::KernelSpec& spec, const v1::Job& job,
                       const Arguments& common);

}  // namespace tunectl::client
