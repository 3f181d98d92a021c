#include "client/program/user_program.h"

#include <fmt/core.h>

#include <fstream>
#include <set>

#include "client/intercept/interception.h"
#include "client/output.h"
#include "client/preload/preload.h"
#include "report/text.h"

namespace tunectl::client {
namespace {

namespace fs = std::filesystem;

/// Its last lines, indented, each after a line break.
std::string tailOf(const fs::path& file) {
  constexpr uintmax_t kShownBytes = 3000;
  const uintmax_t bytes = fs::file_size(file);
  std::ifstream stream(file, std::ios::binary);
  std::string text;
  if (bytes > kShownBytes) {
    stream.seekg(static_cast<std::streamoff>(bytes - kShownBytes));
    text = "\n  | ...";
  }
  for (std::string line; std::getline(stream, line);) text += "\n  | " + line;
  return text;
}

std::string endOf(const Finished& finished) {
  return finished.isLate
             ? fmt::format("had not ended after {}, which is all that the budget allows",
                           formatDuration(finished.seconds))
             : finished.status.describe();
}

/// The paths that the processes of a command write to, as note_writes.c lists them.
class NotedWrites {
 public:
  NotedWrites(fs::path list, Environment& environment) : list_(std::move(list)) {
    if (!std::ofstream(list_)) throwErrno("cannot write " + list_.string());
    environment.at("LD_PRELOAD") += ':' + library_.path();
    environment["TUNECTL_WRITTEN"] = fs::absolute(list_);
  }

  std::set<fs::path> paths() const {
    std::set<fs::path> paths;
    std::ifstream list(list_, std::ios::binary);
    for (std::string path; std::getline(list, path, '\0');) {
      if (path.starts_with('/')) paths.insert(path);  // A pipe has no path.
    }
    return paths;
  }

 private:
  fs::path list_;
  Preload library_{Preload::Library::NoteWrites};
};

}  // namespace

UserProgram::UserProgram(const Arguments& arguments, std::function<void()> meanwhile)
    : arguments_(arguments), meanwhile_(std::move(meanwhile)), products_(folder_.path()) {}

UserProgram::~UserProgram() {
  try {
    if (left_) products_.putBack(*left_);
  } catch (const std::exception& error) {
    printWarning(
        fmt::format("build the program again, since it could not be put back: {}", error.what()));
  }
}

void UserProgram::watch() const {
  std::error_code absent;
  for (const fs::path& file : {outputFile(), errorFile()}) {
    if (fs::file_size(file, absent) <= kMostOutputBytes || absent) continue;
    throw InputError(fmt::format("the command has printed more than the limit of {}",
                                 formatBytes(kMostOutputBytes)),
                     "send its output through a checksum, as in `./program | cksum`");
  }
  if (meanwhile_) meanwhile_();
}

Built UserProgram::build(const v1::Interception& plan, Deadline deadline) {
  const Interception interception(plan);
  Environment environment = interception.environment();
  std::optional<NotedWrites> written;
  if (!left_) written.emplace(folder_.path() / "written", environment);
  const auto start = fileSystemNow();
  const Finished finished = runInBackground(
      {arguments_.build, environment, errorFile(), errorFile(), deadline, [&] { watch(); }});
  const std::string subject = fmt::format("the build `{}`", arguments_.build);
  const std::string failure = fmt::format("{} {}{}", subject, endOf(finished), tailOf(errorFile()));
  if (finished.isLate) throw Overdue(failure, "mend it if it hangs, or give a larger --budget");
  if (!finished.status.succeeded()) {
    throw BuildFailed(failure, left_ ? "it succeeded the first time, and must every time" : "");
  }

  const std::vector<v1::Compile> compiles = interception.compiles();
  Built built = {.seconds = finished.seconds};
  for (const v1::Compile& compile : compiles)
    built.files.insert(built.files.end(), compile.files().begin(), compile.files().end());
  if (built.files.empty()) {
    throw InputError(
        fmt::format("{} compiled no file of C, C++ or Fortran{}{}", subject,
                    left_ ? " the second time" : "", tailOf(errorFile())),
        "it must compile everything afresh with gcc, gfortran or clang, as `make -B` and "
        "`cmake --build DIR --clean-first` do");
  }
  if (written) products_.find(compiles, written->paths(), start);
  built.products = products_.keep();
  if (!left_) leave(built);
  return built;
}

Run UserProgram::run(const Built& built, Deadline deadline, const Environment& added) {
  install(built);
  ++runs_;
  const Finished finished = runInBackground(
      {arguments_.run, added, outputFile(), errorFile(), deadline, [&] { watch(); }});
  return {finished, tailOf(outputFile()) + tailOf(errorFile())};
}

InputError UserProgram::failureOf(const Run& run) const {
  std::string remedy;
  if (run.isLate) {
    remedy = "mend it if it hangs, or give it a smaller input, or a larger --budget";
  } else if (run.status.signal == 0) {
    remedy = "if that is no failure, end the command with `; echo $?`";
  }
  return InputError(fmt::format("the run `{}` {}{}", arguments_.run, endOf(run), run.lastWords),
                    remedy);
}

}  // namespace tunectl::client
