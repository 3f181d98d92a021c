#include "client/json.h"

namespace tunectl::client {

Json sizesJson(const google::protobuf::RepeatedPtrField<v1::Size>& sizes) {
  Json object = Json::object();
  for (const v1::Size& size : sizes) object[size.name()] = size.value();
  return object;
}

Json predictionJson(const v1::Candidate& candidate) {
  return {{"traffic_bytes", candidate.predicted_traffic_bytes()},
          {"cycles", candidate.predicted_cycles()}};
}

}  // namespace tunectl::client
