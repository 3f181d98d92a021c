#pragma once

#include <nlohmann/json.hpp>

#include "proto/kernel.pb.h"

/// The shapes that `--json` prints. A field, once released, keeps its name and meaning.
namespace tunectl::client {

using Json = nlohmann::ordered_json;

Json sizesJson(const google::protobuf::RepeatedPtrField<v1::Size>& sizes);
Json predictionJson(const v1::Candidate& candidate);

}  // namespace tunectl::client
