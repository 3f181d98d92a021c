#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/descriptor.h"

namespace tunectl {

struct ProcessOptions {
  std::vector<std::string> arguments;  ///< The program first; a bare name is looked for in PATH.
  std::map<std::string, std::string> environment;  ///< Added to this process's.
  /// Of this process's, keeps only what says where programs, libraries, sysfs and a GPU are.
  bool hidesEnvironment = false;
  std::filesystem::path directory;  ///< Empty for this process's.
  int64_t memoryBytes = 0;          ///< Of address space; 0 for no limit.
  int64_t cpuSeconds = 0;           ///< Over all threads; 0 for no limit.
  bool inheritErrors = false;       ///< Shares our standard error, in place of capturing its own.
};

struct ExitStatus {
  int code = 0;    ///< Meaningful where `signal` is 0.
  int signal = 0;  ///< What ended it, if anything did.

  bool succeeded() const { return code == 0 && signal == 0; }
  /// "exited with status 1" or "was killed by SIGSEGV (Segmentation fault)".
  std::string describe() const;
};

/// A fresh executable in a process group of its own, with pipes to its standard input and output.
/// It inherits no other descriptor and dumps no core. The group is killed when this object goes.
/// The child itself is also killed when this process dies, however it dies; a child that forks
/// must arrange the same for its own children.
class Process {
 public:
  /// Throws SystemError where the program cannot be started.
  explicit Process(const ProcessOptions& options);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  int input() const { return input_.get(); }    ///< Non-blocking; writes reach its standard input.
  int output() const { return output_.get(); }  ///< Reads its standard output.
  void closeInput() { input_ = Descriptor(); }

  /// What it wrote to standard error since the last call, up to 16 MiB.
  std::string takeErrors();

  /// Signals the whole group. Safe from any thread, also after the child has ended.
  void signal(int number) const;
  void kill() const;

  /// Nothing if it still runs at the deadline. May be called again.
  std::optional<ExitStatus> wait(Deadline deadline = kNoDeadline) const;

 private:
  pid_t pid_ = 0;
  Descriptor input_;
  Descriptor output_;
  Descriptor errors_;
};

struct ProgramResult {
  ExitStatus status;
  std::string output;
  std::string errors;
};

/// Runs a program to its end, with nothing on its standard input. Kills it and throws TimedOut at
/// the deadline.
ProgramResult runProgram(const ProcessOptions& options, Deadline deadline = kNoDeadline);

/// Starts a program that outlives this process, in a session of its own, appending its output and
/// errors to `log`.
pid_t startDaemon(const ProcessOptions& options, const std::filesystem::path& log);

/// The program of that name in the running executable's folder.
std::string siblingProgram(const std::string& name);

}  // namespace tunectl
