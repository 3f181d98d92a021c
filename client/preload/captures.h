#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "base/descriptor.h"
#include "client/preload/preload.h"
#include "client/preload/recorder/desk.h"

namespace tunectl::client {

/// The calls that one run of a program records, each in a slot. They are in memory that has no name
/// in any folder, so they go when this does, however the process ends.
class Captures {
 public:
  static constexpr int kSlots = capture::Desk::kSlots;

  Captures();

  /// For a run that starts now, and takes about that long by itself.
  std::map<std::string, std::string> environmentFor(double runSeconds);

  /// After the run: as in proto/capture.h. Empty where there is no record.
  std::string_view recordOf(int slot) const;
  /// Completes "its data are seeded, since ...".
  std::string whyNoRecord(int slot) const;

 private:
  struct Unmap {
    void operator()(capture::Desk* desk) const;
  };

  Preload recorder_{Preload::Library::Recorder};
  Descriptor file_;
  std::unique_ptr<capture::Desk, Unmap> desk_;
};

}  // namespace tunectl::client
