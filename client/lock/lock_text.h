#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "proto/build.pb.h"

namespace tunectl::client {

/// A lock as it is on disk. Nearly all of it is C, of which a compile needs that of a few entries,
/// so that is parsed only when asked for. Everything throws InputError, with the line.
class LockText {
 public:
  explicit LockText(std::filesystem::path path);
  LockText(const LockText&) = delete;
  LockText& operator=(const LockText&) = delete;

  /// Every entry, with its regions but perhaps without their lines and its helpers.
  const v1::Lock& outline() const { return outline_; }
  v1::Lock::Entry entry(int index) const;
  v1::Lock whole() const;
  Location placeOf(int index) const;

 private:
  /// The file's bytes.
  struct Mapping {
    explicit Mapping(const std::filesystem::path& path);
    Mapping(const Mapping&) = delete;
    Mapping& operator=(const Mapping&) = delete;
    ~Mapping();
    std::string_view bytes;
  };
  struct Start {
    size_t offset;
    int line;
  };

  std::string scan();

  std::filesystem::path path_;
  Mapping mapping_;
  std::string_view text_;
  std::vector<Start>
      starts_;  ///< Of each entry; none where they are not laid out as we write them.
  v1::Lock outline_;
};

/// As a file of this release's format.
std::string textOf(v1::Lock lock);

/// Version control merges by lines, and so can make one entry of the parts of two.
void seal(v1::Lock::Entry& entry);
bool isMixed(const v1::Lock::Entry& entry);

}  // namespace tunectl::client
