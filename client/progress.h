#pragma once

#include <set>
#include <string>

#include "base/deadline.h"
#include "proto/service.pb.h"

namespace tunectl::client {

/// How far a job has come, in a few words.
std::string statusOf(const v1::Job& job);

/// Progress on standard error: a line that is redrawn on a terminal, and otherwise a
/// plain line for each thing worth telling.
class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { erase(); }

  void update(const v1::Job& job);
  /// For work that is no single job. A new step is worth telling.
  void show(const std::string& step, const std::string& line);
  /// A line that stays.
  void say(const std::string& line);
  void erase();

 private:
  void draw(const v1::Job& job);
  void redraw(const std::string& line);
  void log(const v1::Job& job);

  bool live_;
  bool drawn_ = false;
  std::set<std::string> warned_;
  std::string lastNews_;
  Clock::time_point started_ = Clock::now();
  Clock::time_point lastLogged_ = Clock::now();
};

}  // namespace tunectl::client
