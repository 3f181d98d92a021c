#pragma once

#include <optional>
#include <string>

#include "client/connection.h"
#include "client/optimize/timetable.h"

namespace tunectl::client {

/// The record as a server gets it: cut to a size that it takes, and for a named one without the
/// commands, or any text that could quote what they printed.
v1::ProgramRecord forServer(v1::ProgramRecord record, bool isNamed);

/// Keeps the server's record of an `optimize` up to date, for the dashboard. It calls only between
/// steps, and so disturbs no timing. It never throws because of the server.
class ProgramLog {
 public:
  /// Follows the timetable's steps.
  ProgramLog(const Arguments& arguments, Timetable& timetable);
  ProgramLog(const ProgramLog&) = delete;
  ProgramLog& operator=(const ProgramLog&) = delete;

  /// Returns the whole record. It has no number, after a warning, where it could not be stored.
  v1::ProgramRecord finish(const v1::ProgramReport& report);
  void fail(const std::exception& error);
  void interrupt();

  /// The command that shows it.
  std::string dashboardCommand() const;

 private:
  void begin(const std::string& step, int64_t job);
  /// Returns why it failed, if it did.
  std::optional<std::string> save();

  const Arguments& arguments_;
  Timetable& timetable_;
  v1::ProgramRecord record_;
  std::optional<Connection> connection_;  ///< Its session shows the server that we live.
  Deadline nextTry_;
};

}  // namespace tunectl::client
