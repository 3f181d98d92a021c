#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "client/arguments.h"

namespace tunectl::v1 {
class KernelSpec;
}

namespace tunectl::client {

/// Every file that a command is told to write goes through this, which never replaces a source.
/// A refusal is an InputError. An empty path stands for no file, and passes every check.
class OutputFile {
 public:
  enum class Kind : uint8_t {
    Product,  ///< C for a build to compile. It is made read-only.
    Source,   ///< C for the user to go on editing.
    Data,     ///< A report, a depfile, a backup.
    Lock,
  };

  /// Refuses the files that the arguments name as inputs, and a place that cannot be written.
  OutputFile(std::filesystem::path path, Kind kind, const Arguments& arguments);

  /// Refuses to be one of these, under any name.
  void spare(const std::vector<std::string>& inputs) const;

  /// Refuses to replace what may be the user's own work.
  void check() const;
  /// The same, unless it has these bytes already.
  void check(const std::string& bytes) const;

  /// Checks, unless the file has these bytes: it is then left alone, so that a build does not take
  /// it for new. Atomic.
  void write(const std::string& bytes) const;
  /// For data that `give` writes to the descriptor piece by piece.
  void write(const std::function<void(int)>& give) const;

  /// Says that the place is one of tunectl's, so that C there with no mark is an earlier copy.
  void expectCopy() { expectsCopy_ = true; }

 private:
  bool isEarlierOutput(const std::string& text) const;
  [[noreturn]] void refuse(const std::string& what, const std::string& remedy) const;

  std::filesystem::path path_;
  Kind kind_;
  std::filesystem::path source_;
  bool isBuildRule_;
  bool expectsCopy_ = false;
};

/// Where the kernel's files were when it was read: the main one, then headers and the
/// initialiser's.
std::vector<std::string> filesOf(const v1::KernelSpec& spec);

/// By path: the tuned form of `source`, and for Fortran the C that it calls. A build can count on
/// that even where nothing is tuned.
std::map<std::string, std::string> filesFor(const std::string& path, const std::string& text,
                                            const std::string& source);

/// Makes a product the user's to edit.
void makeEditable(int file);

}  // namespace tunectl::client
