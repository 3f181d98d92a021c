#pragma once

#include <optional>

#include "proto/service.pb.h"

/// The server's judgements about a job, as functions of its record alone.
namespace tunectl::server {

inline constexpr int kMostFinalists = 4;

/// Why no further trial should start, if so. `trialSeconds` is what one has been taking.
std::optional<v1::SearchEnd> searchShouldEnd(const v1::Job& job, double trialSeconds);

/// What is left of the budget.
double secondsLeft(const v1::Job& job);

/// The least budget that would hold a long kernel's runs and a short search, where the job that has
/// just been prepared has less.
std::optional<double> budgetNeeded(v1::Job job);

/// The time that a task may spend beyond the least that it needs: see proto/runner.proto.
double spareSeconds(const v1::Job& job, v1::Task::Kind kind, double trialSeconds);

/// False for a long kernel whose budget holds no more than the confirming of its leader.
bool hasTimeToRace(const v1::Job& job);

/// Whether a race of the finalists at the full sizes would fit the time that is kept for it.
bool canRaceInFull(const v1::Job& job);

// Whether what is left of the budget holds that, and the user has not asked to stop.
bool hasTimeForSecondRound(const v1::Job& job);
bool hasTimeToConfirmAnother(const v1::Job& job);

/// How long one compile, or one call of the kernel, may take.
double timeLimit(const v1::Job& job, v1::Task::Kind kind);

/// How long each part of placing a kernel on the roofline may take; 0 where the budget is too short
/// for that.
double analysisSeconds(const v1::Job& job);

/// Whether a new result should take the place of the stored one for the same key, where
/// the two were not raced.
bool improvesOn(const v1::Result& challenger, const v1::Result& stored);

}  // namespace tunectl::server
