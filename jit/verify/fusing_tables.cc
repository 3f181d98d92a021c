#include "jit/verify/fusing_tables.h"

#include <algorithm>
#include <set>

#include "compiler/ir/seats.h"

namespace tunectl::jit {
namespace {

using Seats = std::vector<int>;

Seats seatsOfLevels(int first, int end) {
  Seats seats;
  for (int seat = 0; seat < ir::kSeats; ++seat) {
    if (ir::kSeating[seat].level >= first && ir::kSeating[seat].level < end) seats.push_back(seat);
  }
  return seats;
}

/// Those of the row that differ from another of their level.
Seats disputedSeats(const FusingTable& table, size_t first) {
  Seats disputed;
  for (int level = 0; level < ir::kLevelOfGroup; ++level) {
    const Seats seats = seatsOfLevels(level, level + 1);
    const auto differs = [&](int seat) { return table[first + seat] != table[first + seats[0]]; };
    if (std::ranges::any_of(seats, differs))
      disputed.insert(disputed.end(), seats.begin(), seats.end());
  }
  return disputed;
}

std::vector<FusingTable> changesAt(const std::vector<Seats>& groups, const FusingTable& table,
                                   const std::vector<int>& counts) {
  std::vector<FusingTable> changes;
  std::set<FusingTable> seen = {table};
  for (size_t row = 0; row < counts.size(); ++row) {
    for (int choice = 0; choice < counts[row]; ++choice) {
      for (const Seats& seats : groups) {
        FusingTable changed = table;
        for (const int seat : seats) changed[row * ir::kSeats + seat] = static_cast<int8_t>(choice);
        if (seen.insert(changed).second) changes.push_back(std::move(changed));
      }
    }
  }
  return changes;
}

}  // namespace

std::vector<size_t> rowsWithExceptions(const FusingTable& table) {
  std::vector<size_t> rows;
  for (size_t first = 0; first < table.size(); first += ir::kSeats) {
    if (!disputedSeats(table, first).empty()) rows.push_back(first);
  }
  return rows;
}

std::vector<FusingTable> changesOfRows(const FusingTable& table, const std::vector<int>& counts) {
  return changesAt({seatsOfLevels(0, ir::kLevels)}, table, counts);
}

std::vector<FusingTable> changesOfLevels(const FusingTable& table, const std::vector<int>& counts) {
  std::vector<Seats> runs;
  for (int count = ir::kLevels - 1; count >= 1; --count) {
    for (int first = 0; first + count <= ir::kLevels; ++first)
      runs.push_back(seatsOfLevels(first, first + count));
  }
  return changesAt(runs, table, counts);
}

std::vector<FusingTable> changesOfExceptions(const FusingTable& table,
                                             const std::vector<int>& counts) {
  std::set<Seats> singles;
  for (const size_t first : rowsWithExceptions(table)) {
    for (const int seat : disputedSeats(table, first)) singles.insert({seat});
  }
  return changesAt({singles.begin(), singles.end()}, table, counts);
}

}  // namespace tunectl::jit
