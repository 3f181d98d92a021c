#pragma once

namespace tunectl {

/// Of the C that this release generates. Stored C of an earlier edition is never used: it is made
/// again from its recipe. Raise it when a fault in released C is mended.
inline constexpr int kEdition = 2;

}  // namespace tunectl
