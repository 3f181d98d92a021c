#pragma once

#include <nlohmann/json.hpp>
#include <vector>

#include "proto/service.pb.h"

/// The shapes that `--json` prints. A field, once released, keeps its name and meaning.
/// What has not been measured is null, never zero.
namespace tunectl {

using Json = nlohmann::ordered_json;

Json sizesJson(const google::protobuf::RepeatedPtrField<v1::Size>& sizes);
Json measurementJson(const v1::Measurement& measurement);
Json predictionJson(const v1::Candidate& candidate);
Json machineJson(const v1::Machine& machine);
Json checkupJson(const v1::Checkup& checkup);
Json trialJson(const v1::Trial& trial);
Json jobJson(const v1::Job& job);

/// The first job's fields, and every job under `jobs` where there are several.
Json jobsJson(const std::vector<v1::Job>& jobs);

}  // namespace tunectl
