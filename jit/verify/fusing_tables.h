#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace tunectl::jit {

/// As in compiler/transform/fusing_survey.h: for each row, its choice at each seat.
using FusingTable = std::vector<int8_t>;

/// Where the seats of some level do not all agree: the first place of each such row.
std::vector<size_t> rowsWithExceptions(const FusingTable& table);

// The tables that differ from this one in one row, which has as many choices as `counts` says.

/// At all its seats.
std::vector<FusingTable> changesOfRows(const FusingTable& table, const std::vector<int>& counts);
/// At a run of levels.
std::vector<FusingTable> changesOfLevels(const FusingTable& table, const std::vector<int>& counts);
/// At one seat of a level in which some row has an exception.
std::vector<FusingTable> changesOfExceptions(const FusingTable& table,
                                             const std::vector<int>& counts);

}  // namespace tunectl::jit
