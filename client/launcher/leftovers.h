#pragma once

// Builds are interrupted all the time, and none may leave a temporary file of the launcher's.

#include <csignal>
#include <map>

#include "base/files.h"
#include "base/process.h"

namespace tunectl::client {

/// While one lives, a signal that would end this process ends the compiler. When it goes, after
/// what was made since, the signal takes its course. There is one at a time.
class HeldSignals {
 public:
  HeldSignals();
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals();

  static ProgramResult run(const std::vector<std::string>& command);
  static bool hasArrived();

 private:
  std::map<int, struct sigaction> before_;
};

/// A temporary folder that goes even if this process is killed outright.
class SweptFolder {
 public:
  SweptFolder();
  SweptFolder(const SweptFolder&) = delete;
  SweptFolder& operator=(const SweptFolder&) = delete;
  ~SweptFolder();

  std::filesystem::path path() const { return folder_.path(); }

 private:
  TemporaryFolder folder_;
  Descriptor lifeline_;
  pid_t sweeper_ = 0;
};

}  // namespace tunectl::client
