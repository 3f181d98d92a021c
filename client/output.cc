#include "client/output.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>

#include "base/descriptor.h"
#include "base/files.h"

namespace tunectl::client {
namespace {

namespace fs = std::filesystem;

bool writeOut(std::string_view text) {
  return std::fwrite(text.data(), 1, text.size(), stdout) == text.size() &&
         std::fflush(stdout) == 0;
}

// Source files and their names need not be UTF-8, and JSON must be.
std::string serialise(const Json& object) {
  return object.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace

void printResult(std::string_view text) {
  if (!writeOut(text)) throwErrno("cannot write to standard output");
}

void printJson(const Json& object) { printResult(serialise(object)); }

void printLine(std::string_view text) {
  const std::string line = fmt::format("{}\n", text);
  std::fwrite(line.data(), 1, line.size(), stderr);
}

void printWarning(const std::string& text) { printLine(render({.cause = text}, "warning")); }

void printError(const Arguments& arguments, const std::string& rendered) {
  printLine(rendered);
  if (arguments.json) writeOut(serialise({{"error", rendered}}));
}

std::string outputPath(const Arguments& arguments) {
  return arguments.inPlace ? arguments.file : arguments.output;
}

void checkOutputPath(const Arguments& arguments) {
  const fs::path path = outputPath(arguments);
  std::error_code ignored;
  if (path.empty() || fs::is_other(path, ignored)) return;
  if (fs::is_directory(path, ignored)) {
    throw InputError(fmt::format("cannot write {}: it is a folder", path.string()), "name a file");
  }
  const fs::path folder = fs::absolute(path).parent_path() / ".";
  if (access(folder.c_str(), W_OK | X_OK) != 0) {
    const std::string reason = std::generic_category().message(errno);
    throw InputError(fmt::format("cannot write {}: {}", path.string(), reason),
                     "name a file in a folder that you can write to");
  }
}

void deliverSource(const Arguments& arguments, const std::string& text, Json report) {
  const std::string path = outputPath(arguments);
  if (path.empty()) {
    report["code"] = text;
  } else {
    writeFileAtomically(path, text);
    report["output"] = path;
  }
  if (arguments.json) {
    printJson(report);
  } else if (path.empty()) {
    printResult(text);
  }
}

}  // namespace tunectl::client
