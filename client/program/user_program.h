#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "client/arguments.h"
#include "client/launcher/leftovers.h"
#include "client/program/products.h"
#include "client/program/shell.h"

namespace tunectl::client {

/// One build of a program.
struct Built {
  std::vector<v1::Compile::File> files;
  double seconds = 0;
  Products::Set products;
};

struct Run : Finished {
  std::string lastWords;  ///< The end of all that it printed.
};

/// The program that `--build` makes and `--run` runs, in this folder. However its work ends, the
/// tree is left with the first build, unless another is chosen. Its functions throw Interrupted.
class UserProgram {
 public:
  /// So that a command that prints without end does not fill the disk.
  static constexpr uintmax_t kMostOutputBytes = uintmax_t{1} << 30;

  /// `meanwhile` runs several times a second during a build or a run.
  explicit UserProgram(const Arguments& arguments, std::function<void()> meanwhile = {});
  UserProgram(const UserProgram&) = delete;
  UserProgram& operator=(const UserProgram&) = delete;
  ~UserProgram();

  /// Throws BuildFailed, Overdue at the deadline, and InputError where it compiles nothing; each
  /// with the build's own output.
  Built build(const v1::Interception& plan, Deadline deadline);

  /// Puts that build's products in place, as `run` does by itself.
  void install(const Built& built) { products_.putBack(built.products); }
  void leave(const Built& built) { left_ = built.products; }

  Run run(const Built& built, Deadline deadline, const Environment& added = {});
  /// Holds the standard output of the last run.
  std::filesystem::path outputFile() const { return folder_.path() / "output"; }
  int runs() const { return runs_; }
  InputError failureOf(const Run& run) const;

 private:
  std::filesystem::path errorFile() const { return folder_.path() / "errors"; }
  void watch() const;

  const Arguments& arguments_;
  std::function<void()> meanwhile_;
  Interruptions interruptions_;
  SweptFolder folder_;
  Products products_;
  std::optional<Products::Set> left_;
  int runs_ = 0;
};

class BuildFailed : public InputError {
 public:
  using InputError::InputError;
};

/// The budget has run out.
class Overdue : public InputError {
 public:
  using InputError::InputError;
};

}  // namespace tunectl::client
