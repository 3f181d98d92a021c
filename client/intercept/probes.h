#pragma once

#include <filesystem>
#include <string>

#include "client/launcher/leftovers.h"
#include "client/launcher/stand_in.h"
#include "proto/build.pb.h"

namespace tunectl::client {

/// The folder through which the probed files of one build, and their runs, reach tunectl.
class Probes {
 public:
  Probes();

  std::filesystem::path folder() const { return folder_.path(); }
  /// Where a run looks for its slots.
  std::filesystem::path board() const { return folder() / "board"; }
  /// How many have been numbered.
  int count() const;

 private:
  SweptFolder folder_;
};

/// Numbers so many probes, from the record's `first_probe`, and returns the text with what they
/// need before it. Any number of processes may do so at once.
std::string withProbeRuntime(const std::filesystem::path& folder, int count,
                             const std::string& text, v1::Compile::File& record);

/// The file with a probe at each nest. The record gets the nests. Throws Refusal.
Substitute probed(const v1::InstrumentRequest& request, const std::filesystem::path& folder,
                  v1::Compile::File& record);

}  // namespace tunectl::client
