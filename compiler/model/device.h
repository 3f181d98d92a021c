#pragma once

// A plan's part on a GPU. Such a plan works on mirrors of the user's arrays from start to end, also
// in the nests that stay on the host, so that a failure at any point leaves the arrays as they
// were.

#include "compiler/model/plan.h"

namespace tunectl::model {

// Limits that every CUDA device has.
inline constexpr int kMostThreadsInBlock = 1024;
inline constexpr int64_t kMostSharedBytes = 48 << 10;
/// Of an array that one thread has to itself.
inline constexpr double kMostPrivateElements = 512;

/// Null for a statement that runs on the host.
const Grid* gridOf(const Plan& plan, int statement);

/// The C library's functions that a GPU has too, by their names for doubles. The first kind gives
/// the host's bits.
extern const NameSet kExactOnDevice;
extern const NameSet kCloseOnDevice;

/// Why a GPU cannot run the statement, as the end of a sentence about it; empty if it can.
std::string obstacleOnDevice(const Scop& scop, int statement);

/// The set of counters, whatever the values of those over the grid's threads.
isl::set forAnyThread(const isl::set& points, const Grid& grid);
/// { visit -> key }, of all the threads of a visit's block.
isl::map ofWholeBlock(const isl::map& keys, const Grid& grid);

/// The elements of a mirror that the original is sure to touch, and so are known to exist.
isl::map certainIn(const Plan& plan, const Copy& mirror);

/// One for each of the user's arrays that a kernel uses or the region writes. It takes in the
/// elements whose first values matter, and gives back those that are written. Throws InputError.
std::vector<Copy> mirrorsOf(const Plan& plan);

/// What a plan with kernels has, and only a processor can do.
std::optional<Diagnostic> findMisfitForDevice(const Plan& plan);

}  // namespace tunectl::model
