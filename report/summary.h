#pragma once

#include <string>
#include <vector>

#include "proto/service.pb.h"

/// A job in words.
namespace tunectl {

/// The whole report, in lines.
std::string summaryOf(const v1::Job& job);

/// The sizes and whatever else of a key is not the default.
std::string describeKey(const v1::KernelKey& key, bool withOrigins = false);

/// Wrong results and the workers' warnings, ready to print.
std::vector<std::string> warningsOf(const v1::Job& job);

/// How the search stands in for a long kernel; empty if it does not.
std::string describeReduction(const v1::Job& job);

/// Why a job that is done took longer than its budget; empty if it did not.
std::string overrunOf(const v1::Job& job);

/// As the search measured it, not confirmed. The job must have a leader.
double leaderSpeedup(const v1::Job& job);

/// The command that a job was to be judged by, where its worker used Clang instead; else empty.
std::string missedCompilerOf(const v1::Job& job);

std::string whyNoResult(const v1::Job& job);

/// How the GPU did against the processor; empty for a job that had none.
std::string sidesOf(const v1::Job& job);

}  // namespace tunectl
