#pragma once

#include <optional>
#include <string>
#include <vector>

#include "proto/objective.h"
#include "proto/service.pb.h"

/// What both ends read from the service's records. Names are stable: JSON prints them.
namespace tunectl {

std::string nameOf(v1::Outcome outcome);
std::string nameOf(v1::JobState state);
std::string nameOf(v1::Phase phase);
std::string nameOf(v1::SearchEnd end);
std::string nameOf(v1::FloatingPoint mode);
std::string nameOf(v1::Role role);
std::string nameOf(v1::Target target);

bool hasEnded(const v1::Job& job);

/// The time at the kernel's own sizes, which is an estimate where a reduced problem was timed.
double fullSecondsOf(const v1::Measurement& measurement);

// What runners do on confirming, and servers keep time for.
/// A call that takes longer is repeated as little as can be.
inline constexpr double kLongCallSeconds = 1;
/// A gain that needs no pairs to show.
inline constexpr double kPlainWin = 2;
inline constexpr int kPairsForSmallGain = 4;

/// Whether the original is so slow that its full runs take a large part of a budget.
bool isLong(const v1::Job& job);

inline bool isTuned(const v1::Result& result) { return result.trial() != 0; }
double speedupOf(const v1::Result& result);

/// Null where that objective was not judged.
const v1::Verdict* verdictOn(const google::protobuf::RepeatedPtrField<v1::Verdict>& verdicts,
                             v1::Objective objective);

/// Its own first.
std::vector<const v1::Result*> resultsOf(const v1::Job& job);

/// A done job as it would read had that been its objective; nothing if it has no such result.
std::optional<v1::Job> answerFor(v1::Job job, v1::Objective objective);

inline double driftOf(const v1::Trial& trial) { return trial.drift() > 0 ? trial.drift() : 1; }

v1::KernelKey keyOf(const v1::KernelSpec& spec, const std::string& meaning);

/// Equal for keys that differ in nothing but their meaning. Stored, so it never changes.
std::string variantOf(const v1::KernelKey& key);

}  // namespace tunectl
