#pragma once

#include <optional>

#include "proto/service.pb.h"

/// The server's judgements about a job, as functions of its record alone.
namespace tunectl::server {

/// Why no further trial should start, if so. `trialSeconds` is what one has been taking.
std::optional<v1::SearchEnd> searchShouldEnd(const v1::Job& job, double trialSeconds);

/// The time by which slow candidates are cut off; 0 for none.
double secondsToBeat(const v1::Job& job);

/// How long one compile, or one call of the kernel, may take.
double timeLimit(const v1::Job& job, v1::Task::Kind kind);

/// Whether a new result should take the place of the stored one for the same key.
bool improvesOn(const v1::Result& challenger, const v1::Result& stored);

}  // namespace tunectl::server
