#pragma once

#include <string>

#include "proto/service.pb.h"

/// What both ends read from the service's records. Names are stable: JSON prints them.
namespace tunectl {

std::string nameOf(v1::Outcome outcome);
std::string nameOf(v1::JobState state);
std::string nameOf(v1::Phase phase);
std::string nameOf(v1::SearchEnd end);
std::string nameOf(v1::FloatingPoint mode);

bool hasEnded(const v1::Job& job);

/// The time at the kernel's own sizes, which is an estimate where a reduced problem was timed.
double fullSecondsOf(const v1::Measurement& measurement);

/// Whether the original is so slow that its full runs come on top of the budget.
bool isLong(const v1::Job& job);

inline bool isTuned(const v1::Result& result) { return result.trial() != 0; }
double speedupOf(const v1::Result& result);

v1::KernelKey keyOf(const v1::KernelSpec& spec, const std::string& meaning);

/// Equal for keys that differ in nothing but their meaning. Stored, so it never changes.
std::string variantOf(const v1::KernelKey& key);

}  // namespace tunectl
