#pragma once

// One call of a function, as it is recorded inside the user's program and replayed by the runner:
// a Record, and then its pages. The bytes are the user's secrets, and are held in memory only.

#include <array>
#include <cstdint>
#include <span>

namespace tunectl::capture {

/// Of a record with its pages.
inline constexpr int64_t kMostBytes = int64_t{512} << 20;
/// Of all that one command records, or one user has on a server.
inline constexpr int64_t kMostBytesInAll = 4 * kMostBytes;
/// Records travel in parts of this size, which is far below the limits on a message.
inline constexpr int64_t kPartBytes = 1 << 20;

inline constexpr uint64_t kPageBytes = 4096;

/// The program's addresses from `low` up to, but without, `high`.
struct Span {
  uint64_t low;
  uint64_t high;
};

/// Memory that the call touched, as it was on entry.
struct Page {
  uint64_t address;
  std::array<uint64_t, kPageBytes / sizeof(uint64_t)> words;
};

struct Record {
  static constexpr size_t kMostRoots = 1024;
  static constexpr size_t kMostAreas = 2048;

  uint64_t hash;  ///< The sum of `hashOfChange` over the words that the call changed.
  uint64_t rootCount;
  uint64_t unhashedCount;
  uint64_t areaCount;
  uint64_t pageCount;
  /// Where the arguments, the result and the globals lie, in the order of harness::Inputs. 0 for a
  /// static local whose declaration the call did not reach.
  std::array<uint64_t, kMostRoots> roots;
  /// Static locals, which a replay that the user's compiler builds keeps to itself.
  std::array<Span, kMostRoots> unhashed;
  /// All the memory that the program's pointers can lead to, touched or not, in order.
  std::array<Span, kMostAreas> areas;

  std::span<Page> pages() { return {reinterpret_cast<Page*>(this + 1), pageCount}; }
  std::span<const Page> pages() const {
    return {reinterpret_cast<const Page*>(this + 1), pageCount};
  }
  uint64_t bytes() const { return sizeof(Record) + pageCount * sizeof(Page); }

  uint64_t hashOfChange(uint64_t address, uint64_t word) const;
};

/// Whether it is in the range where Linux puts libraries, stacks and, for most programs, the heap.
/// Few numbers are: as a double it is denormal.
inline bool looksLikeAddress(uint64_t word) { return word >> 46 != 0 && word >> 48 == 0; }

/// Addresses are left out: a replay's allocator gives others, and the loader writes some of its own
/// when a library's function is first called.
inline uint64_t Record::hashOfChange(uint64_t address, uint64_t word) const {
  if (looksLikeAddress(word)) return 0;
  for (const Span& span : std::span(unhashed).first(unhashedCount)) {
    if (address + sizeof word > span.low && address < span.high) return 0;
  }
  uint64_t mixed = word ^ (address * 0x9e3779b97f4a7c15);
  for (int round = 0; round < 2; ++round) mixed = (mixed ^ (mixed >> 32)) * 0xd6e8feb86659fd93;
  return mixed ^ (mixed >> 32);
}

}  // namespace tunectl::capture
