#pragma once

#include "jit/verify/baseline.h"
#include "proto/kernel.pb.h"

namespace tunectl::jit {

struct FusingFound {
  v1::Fusing closest;
  /// Where the search has ended by itself with no table that fits: the sizes at which they differ.
  std::optional<ir::Sizes> unmatchedAt;
};

/// Finds how a build of the original fuses its multiply-adds, by running the survey's code with one
/// table of choices after another. See compiler/transform/fusing_survey.h.
FusingFound findFusing(const v1::FusingSurvey& survey, const Object& surveyCode,
                       const Object& original, const Baseline& explored, double seconds);

}  // namespace tunectl::jit
