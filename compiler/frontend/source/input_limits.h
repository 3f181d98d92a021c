#pragma once

// The limits that docs/input.md states.

#include <cstddef>

namespace tunectl::frontend {

inline constexpr size_t kMaxFileBytes = size_t{8} << 20;
inline constexpr size_t kMaxSourceBytes = size_t{32} << 20;  ///< With the headers.
inline constexpr size_t kMaxTokens = 4'000'000;              ///< After preprocessing.
inline constexpr size_t kMaxStatementTokens = 20'000;
inline constexpr size_t kMaxParsedDepth = 2000;  ///< Of statements, anywhere in the file.
inline constexpr int kMaxNestDepth = 12;
inline constexpr int kMaxStatementDepth = 256;
inline constexpr int kMaxExpressionDepth = 1000;
inline constexpr int kMaxRegionStatements = 400;
inline constexpr int kMaxInliningDepth = 16;
inline constexpr int kMaxUnrolledTrips = 32;
inline constexpr int kMaxRegionNests = 16;  ///< A longer run of nests becomes several regions.
inline constexpr int kMaxFunctionRegions = 32;
inline constexpr int kMaxRegionNodes = 400'000;  ///< Of syntax, after inlining and unrolling.

}  // namespace tunectl::frontend
