#pragma once

// A compiler splits a loop into whole groups of iterations, and may round otherwise in those that
// are left over. An iteration is at *level* l if it lies in a whole group of 2^l, and in none of
// twice that size. Those left over after groups of 8 are unrolled too, and then share products with
// their neighbours, in a way that depends on how many they are. So each of them is a *seat* that
// may round in its own way, as is each higher level.

#include <array>
#include <bit>

namespace tunectl::ir {

/// The highest also stands for all larger groups.
inline constexpr int kLevels = 6;
inline constexpr int kLevelOfGroup = 3;
inline constexpr int kGroup = 1 << kLevelOfGroup;

struct Seat {
  int level = 0;
  int over = 0;  ///< How many are left over; 0 for a higher level, and for one that is spared.
  int nth = 0;
};

/// Of a last iteration that is in no group, whatever the length of its loop.
inline constexpr int kSparedSeat = kGroup * (kGroup - 1) / 2;

constexpr int seatOfLeftover(int over, int nth) { return over * (over - 1) / 2 + nth; }
constexpr int seatOfLevel(int level) { return kSparedSeat + 1 + level - kLevelOfGroup; }

inline constexpr int kSeats = seatOfLevel(kLevels);
inline constexpr std::array<Seat, kSeats> kSeating = [] {
  std::array<Seat, kSeats> seats;
  for (int over = 1; over < kGroup; ++over) {
    for (int nth = 0; nth < over; ++nth) {
      const auto width = static_cast<int>(std::bit_width(static_cast<unsigned>(over ^ nth)));
      seats[seatOfLeftover(over, nth)] = {width - 1, over, nth};
    }
  }
  for (int level = kLevelOfGroup; level < kLevels; ++level) seats[seatOfLevel(level)] = {level};
  return seats;
}();

}  // namespace tunectl::ir
