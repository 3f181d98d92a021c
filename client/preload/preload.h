#pragma once

#include <map>
#include <string>

#include "base/descriptor.h"

namespace tunectl::client {

/// One of this folder's libraries, where other processes can load it while this object lives. It is
/// in memory, since a temporary folder may forbid code, or have a name that LD_PRELOAD cannot hold.
class Preload {
 public:
  enum class Library : uint8_t { HandOver, NoteWrites, Recorder, SkewClocks };

  explicit Preload(Library library);

  /// As LD_PRELOAD names it.
  std::string path() const;

  /// What has a process and its descendants load it.
  std::map<std::string, std::string> environment() const;

 private:
  Descriptor file_;
};

}  // namespace tunectl::client
