#pragma once

#include "compiler/model/scop.h"

namespace tunectl::transform {

/// The order that the region has with these values in its holes. Throws InputError where
/// the model's statements are not just the bodies as they are written.
model::Schedule orderWith(const model::Scop& scop, const std::vector<int64_t>& values);

/// The place among the statement's loops of the first that its placement gives.
int firstPlacedLoop(const model::Statement& statement);

}  // namespace tunectl::transform
