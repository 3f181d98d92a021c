#pragma once

#include "report/json.h"

/// The shapes that the page reads beyond those of `--json`; docs/dashboard.md lists them.
/// A field, once released, keeps its name and meaning.
namespace tunectl::dashboard {

/// All of `jobJson`, and what a job's page needs besides.
Json detailedJobJson(const v1::Job& job);

/// All of `trialJson`, and its recipe taken apart.
Json detailedTrialJson(const v1::Trial& trial);

/// What plots need of that. A job may have many thousands.
Json briefTrialJson(const v1::Trial& trial);

Json workerJson(const v1::WorkerList::Entry& entry);

/// What a list needs of a program.
Json briefProgramJson(const v1::ProgramRecord& record);

/// All of that, its steps, and once it is done all of `programJson` with the terminal's sentences.
Json detailedProgramJson(const v1::ProgramRecord& record);

}  // namespace tunectl::dashboard
