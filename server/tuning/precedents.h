#pragma once

// What earlier jobs found for a job's kernel. The job must have its machine.

#include "db/store.h"

namespace tunectl::server {

/// The stored best of its own key and machine class for each objective, where that is not the
/// original. Each is its trial's recipe, to which the result may have added steps.
std::map<v1::Objective, std::string> storedRecipes(db::Store& store, const v1::Job& job);

/// Those as candidates, its own objective's first. A search that is there to be compared with the
/// usual one gets none.
std::vector<v1::Candidate> storedCandidates(db::Store& store, const v1::Job& job);

/// The choices behind a few bests at other sizes or on other machines, the most alike first.
std::vector<v1::Choices> choicesElsewhere(db::Store& store, const v1::Job& job);

}  // namespace tunectl::server
