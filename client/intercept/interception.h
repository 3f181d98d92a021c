#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "client/launcher/leftovers.h"
#include "client/preload/preload.h"
#include "proto/build.pb.h"

namespace tunectl::client {

/// Catches each call of a C compiler in one build, which needs no edit for that. The calls read
/// their plan from a folder, and leave their records there.
class Interception {
 public:
  explicit Interception(const v1::Interception& plan);

  /// To be added to the build's.
  std::map<std::string, std::string> environment() const;

  /// The calls so far, in an order that does not depend on when they ran.
  std::vector<v1::Compile> compiles() const;

 private:
  SweptFolder folder_;
  Preload library_{Preload::Library::HandOver};
};

/// The same, as a call that was caught sees it. What that call starts is not caught again.
class CaughtCall {
 public:
  CaughtCall();

  const v1::Interception& plan() const { return plan_; }
  void record(const v1::Compile& compile) const;

  /// ccache is off in an intercepted build, but for calls that compile the user's own text.
  static void allowCache();

 private:
  std::filesystem::path folder_;
  v1::Interception plan_;
};

}  // namespace tunectl::client
