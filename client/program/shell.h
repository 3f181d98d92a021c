#pragma once

#include <csignal>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "base/process.h"

/// The user's own commands, as a shell runs them.
namespace tunectl::client {

using Environment = std::map<std::string, std::string>;

/// The line that has a shell run just these words.
std::string shellLine(const std::vector<std::string>& words);

/// It keeps our terminal and descriptors, and while it runs Ctrl-C is for it alone.
ExitStatus runInForeground(const std::string& line, const Environment& added);

/// The user has asked this process to end. Nothing that handles errors catches it.
struct Interrupted {};

/// While one lives, the signals that ask a process to end are noted, SIGPIPE too, so that work can
/// be wound up. A second one from the keyboard takes its course.
class Interruptions {
 public:
  Interruptions();
  Interruptions(const Interruptions&) = delete;
  Interruptions& operator=(const Interruptions&) = delete;
  ~Interruptions();

  /// Throws Interrupted if one has come.
  static void heed();

 private:
  std::map<int, struct sigaction> before_;
};

struct BackgroundCommand {
  std::string line;
  Environment added;
  std::filesystem::path output;  ///< The file for its standard output; may be the same as the next.
  std::filesystem::path errors;
  Deadline deadline = kNoDeadline;
  std::function<void()> meanwhile;  ///< Runs several times a second, and may throw.
};

struct Finished {
  ExitStatus status;
  double seconds = 0;
  bool isLate = false;  ///< It was ended at its deadline.
};

/// With nothing on its standard input. All its processes are ended at the deadline, and where this
/// throws, as it does Interrupted.
Finished runInBackground(const BackgroundCommand& command);

}  // namespace tunectl::client
