#pragma once

// Between proto/engine.proto and the search's own types.

#include "proto/engine.pb.h"
#include "search/search.h"

namespace tunectl::engine {

search::Target targetOf(const v1::OpenRequest& request);
search::Choices choicesOf(const v1::Choices& message);
search::Observation observationOf(const v1::Observation& message);
v1::Candidate messageOf(const search::Candidate& candidate);

}  // namespace tunectl::engine
