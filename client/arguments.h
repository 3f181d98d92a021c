#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tunectl::client {

/// The flags that say which kernel of a file is meant, as typed.
struct KernelFlags {
  std::vector<std::string> functions;
  std::vector<int> lines;
  std::vector<std::string> sizes;
  std::vector<std::string> settings;
  std::string init;
  std::vector<std::string> includeDirectories;
  std::vector<std::string> definitions;
  std::string compileCommands;
  std::vector<std::string> command;  ///< In place of that: a compiler and its flags.
  int threads = 1;
  std::string floatingPoint = "strict";
  bool cold = false;
  std::string space;  ///< Empty for the default.
  std::string target = "cpu";
  /// Fortran procedures, each with its file. No flag gives them: a lock or a program's build does.
  std::vector<std::pair<std::string, std::string>> callees;

  bool operator==(const KernelFlags&) const = default;
};

/// The command line. Each command reads the fields whose flags it declares in command_table.cc.
struct Arguments {
  bool json = false;
  std::string server;
  std::string caFile;
  std::string tokenFile;

  std::string file;  ///< For `best`, a file or a job.
  int64_t job = 0;
  KernelFlags kernel;

  std::string output;
  bool inPlace = false;
  std::string format = "c";

  std::string objective;  ///< Empty for time, or for a job's own.
  std::string machineClass;
  std::string budget = "60s";
  int trials = 0;
  uint64_t seed = 1;
  std::optional<std::string> compiler;
  std::string strategy = "guided";
  bool detach = false;
  bool orOriginal = false;
  bool nearest = false;
  bool dispatch = false;
  bool frozen = false;
  bool keepsLines =
      false;  ///< The C is for a compiler, whose messages are to name the user's lines.
  std::string lock;
  std::string depfile;
  std::string vendor;
  bool results = false;
  std::string exportFormat = "table";

  int top = 10;
  std::optional<int> sample;
  std::string emitDirectory;
  std::string recipe;
  std::string stage;  ///< Of the compiler, to print in place of the C.

  std::vector<std::string> compilers;
  std::vector<std::string> recipes;
  std::optional<int> rounds;

  int limit = 50;

  int64_t cacheWords = 0;
  bool simulate = false;
  std::string plot;
  std::string accelerator;

  std::vector<std::string> files;
  std::vector<std::string> passedOn;  ///< What follows `--`.
  std::vector<std::string> libraries;

  std::string build;  ///< A shell's line, as is the next.
  std::string run;
  std::vector<std::string> checkedFiles;
  std::string programBudget = "10m";
  bool uploadsData = false;

  std::string tokenName;
  std::string role;
  bool inherits = false;
  bool allJobs = false;
  bool withdraws = false;
  std::string olderThan;
  int slurmJobs = 0;
  std::string idle = "5m";
  int workerMebibytes = 0;
  std::vector<std::string> readable;
  bool unconfined = false;
  bool noBrowser = false;
  int64_t program = 0;
};

}  // namespace tunectl::client
