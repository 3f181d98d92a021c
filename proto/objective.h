#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "proto/kernel.pb.h"

/// What is measured, and what can be minimised. Names are stored, and JSON prints them.
namespace tunectl {

inline constexpr const char* kJoules = "joules";           ///< Of all packages and their memory.
inline constexpr const char* kDramJoules = "dram_joules";  ///< The memory's part of that.
inline constexpr const char* kGpuJoules = "gpu_joules";    ///< A GPU's, which it then holds too.
inline constexpr const char* kIdleWatts = "idle_watts";
inline constexpr const char* kCycles = "cycles";
inline constexpr const char* kInstructions = "instructions";
inline constexpr const char* kStallCycles = "stall_cycles";
inline constexpr const char* kL1Misses = "l1_misses";
inline constexpr const char* kL2Misses = "l2_misses";
inline constexpr const char* kLastLevelMisses = "llc_misses";

inline constexpr std::array kCounters = {kCycles,   kInstructions, kStallCycles,
                                         kL1Misses, kL2Misses,     kLastLevelMisses};
inline constexpr std::array kObjectives = {v1::OBJECTIVE_TIME, v1::OBJECTIVE_ENERGY,
                                           v1::OBJECTIVE_EDP, v1::OBJECTIVE_STALLS};

std::string nameOf(v1::Objective objective);

/// The metric that it needs besides time; empty for none.
std::string metricOf(v1::Objective objective);

std::optional<double> valueOf(const v1::Measurement& measurement, const std::string& metric);

/// Lower is better. Nothing where the metric is missing. `drift` scales the time, and with it
/// whatever accrues over time.
std::optional<double> scoreOf(const v1::Measurement& measurement, v1::Objective objective,
                              double drift = 1);

/// The score of each sample that has one.
std::vector<double> scoresOf(const v1::Measurement& measurement, v1::Objective objective);

using Findings = google::protobuf::RepeatedPtrField<v1::Checkup::Finding>;

/// The finding that rules an objective out; null if none does.
const v1::Checkup::Finding* obstacleTo(v1::Objective objective, const Findings& metrics);

/// Throws InputError, with the reason and the remedy, if there is such a finding.
void requireMeasurable(v1::Objective objective, const Findings& metrics, const std::string& where);

/// The same for a job on a GPU, whose energy is needed only for an objective that counts it.
void requireGpu(v1::Objective objective, const Findings& gpu, const std::string& where);
bool hasGpuFor(v1::Objective objective, const Findings& gpu);

}  // namespace tunectl
