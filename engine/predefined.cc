#include "engine/predefined.h"

#include <fmt/ranges.h>

#include <filesystem>

#include "base/deadline.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/process.h"
#include "base/program_stamp.h"
#include "base/user_folders.h"
#include "compiler/frontend/source/compiler_macros.h"

namespace tunectl::engine {
namespace {

namespace fs = std::filesystem;

std::string ask(std::vector<std::string> command) try {
  constexpr double kLimitSeconds = 20;
  command.insert(command.end(), {"-w", "-dM", "-E", "/dev/null"});
  const ProgramResult result = runProgram({.arguments = command}, secondsFromNow(kLimitSeconds));
  return result.status.succeeded() ? result.output : "";
} catch (const std::runtime_error&) {
  return "";
}

/// One of a fixed number of places. One that cannot be read or written only costs time.
class Slot {
 public:
  explicit Slot(const std::string& question) : key_(sha256(question) + '\n') {
    if (!cacheFolder().empty()) path_ = cacheFolder() / "macros" / key_.substr(0, 2);
  }

  std::string recall() const try {
    const std::string text = readFile(path_);
    return text.starts_with(key_) ? text.substr(key_.size()) : "";
  } catch (const std::runtime_error&) {
    return "";
  }

  void remember(const std::string& answer) const try {
    if (path_.empty() || answer.empty()) return;
    fs::create_directories(path_.parent_path());
    writeFileAtomically(path_, key_ + answer);
  } catch (const std::runtime_error&) {
    return;
  }

 private:
  std::string key_;
  fs::path path_;
};

}  // namespace

std::vector<std::string> predefinedBy(std::vector<std::string> command,
                                      const std::string& language) {
  command.push_back("-x" + language);
  const Slot slot(fmt::format("{} {}", command, programStamp(command.front())));
  std::string answer = slot.recall();
  if (answer.empty()) {
    answer = ask(command);
    slot.remember(answer);
  }
  return frontend::definitionsIn(answer);
}

}  // namespace tunectl::engine
