#pragma once

#include "compiler/model/plan.h"

namespace tunectl::model {

/// Its tree: each loop with its value for the statements inside, each copy where it is made, and
/// each statement with its code.
std::string treeOf(const Plan& plan);

/// Each statement's instances, the tree, and what the plan says of the region as a whole.
std::string toString(const Plan& plan);

}  // namespace tunectl::model
