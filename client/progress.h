#pragma once

#include <set>
#include <string>

#include "base/deadline.h"
#include "proto/service.pb.h"

namespace tunectl::client {

/// One job's progress on standard error: a line that is redrawn on a terminal, and otherwise a
/// plain line for each thing worth telling.
class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { erase(); }

  void update(const v1::Job& job);
  /// A line that stays.
  void say(const std::string& line);

 private:
  void draw(const v1::Job& job);
  void log(const v1::Job& job);
  void erase();

  bool live_;
  bool drawn_ = false;
  std::set<std::string> warned_;
  std::string lastNews_;
  Clock::time_point started_ = Clock::now();
  Clock::time_point lastLogged_ = Clock::now();
};

}  // namespace tunectl::client
