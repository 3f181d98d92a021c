#pragma once

// What one iteration of an innermost loop computes.

#include "search/nest/draft.h"

namespace tunectl::search {

struct Operations {
  double plain = 0;  ///< A multiply-add counts once.
  double slow = 0;   ///< Divisions, roots and calls.
  double rareCalls = 0;
};

Operations operationsIn(const ir::Block& code);

/// Those that wait for what the iteration before has left in an element which `lane` does not move.
Operations operationsInTurn(const ir::Block& code, const std::string& lane);

/// Whether lanes take turns only to keep records; nothing if they take none.
std::optional<bool> turnsAreAtRecords(const ir::Block& laneCode, const std::string& lane);

/// Cycles from reading a value that the code writes to writing the next.
double latencyOf(const ir::Block& code, const Machine& machine);

/// In a loop on data, from places that differ from lane to lane.
double loadsByLaneIn(const ir::Block& code, const std::string& lane);

}  // namespace tunectl::search
