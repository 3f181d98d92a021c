#pragma once

// Results outlive the release that found them. Their recipes and times stay, and their C is made
// again. Where a recipe no longer applies, the original is the answer, and the job says why.

#include <exception>

#include "client/lookup.h"

namespace tunectl::client {

bool isOutdated(const v1::SpliceRequest::Function& function);

/// Gives each outdated function its C, or the original.
void renew(StoredResults& results, KernelFile& file);

/// The file with these results in it.
std::string spliceRenewed(StoredResults& results, KernelFile& file);

/// Makes the original this job's answer.
void preferOriginal(v1::Job& job, std::string why);
/// The same, since the engine refuses what its result needs.
void abandon(v1::Job& job, const std::exception& refusal);
bool isAbandoned(const v1::Job& job);

/// An error's first line, which does not read as an error, since build logs are searched for those.
std::string reasonIn(const std::string& error);

}  // namespace tunectl::client
