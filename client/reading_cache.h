#pragma once

#include <filesystem>
#include <optional>

#include "proto/build.pb.h"

namespace tunectl::client {

/// Remembers what an engine made of one request, so that a build of unchanged files starts none.
/// The cache has a fixed number of places, and may be deleted at any time. One that cannot be read
/// or written only costs time.
class ReadingCache {
 public:
  explicit ReadingCache(const v1::InspectRequest& request);

  /// Nothing unless the file and its headers have the same bytes, and no new header hides one.
  std::optional<v1::Reading> recall() const;
  void remember(v1::Reading reading) const;

 private:
  std::string key_;
  std::filesystem::path path_;  ///< Empty for a request whose inputs are not all known.
};

}  // namespace tunectl::client
