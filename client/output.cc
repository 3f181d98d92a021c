#include "client/output.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/host.h"
#include "base/language.h"
#include "base/parts.h"
#include "client/output_file.h"
#include "client/terminal_text.h"

namespace tunectl::client {
namespace {

bool writeOut(std::string_view text) {
  return std::fwrite(text.data(), 1, text.size(), stdout) == text.size() &&
         std::fflush(stdout) == 0;
}

/// Marks a diagnostic's severity, as compilers do.
std::string coloured(std::string text) {
  if (isatty(STDERR_FILENO) == 0 || !environmentVariable("NO_COLOR").empty() ||
      environmentVariable("TERM") == "dumb")
    return text;
  for (const auto& [word, colour] :
       {std::pair(": error:", 31), {": warning:", 35}, {": note:", 36}}) {
    const size_t at = text.find(word);
    if (at < text.find('\n'))
      return text.replace(at, std::strlen(word),
                          fmt::format(": \033[1;{}m{}\033[0m", colour, word + 2));
  }
  return text;
}

}  // namespace

void printResult(std::string_view text) { printBytes(withoutControls(text)); }

void printBytes(std::string_view bytes) {
  if (!writeOut(bytes)) throwErrno("cannot write to standard output");
}

// Source files and their names need not be UTF-8, and JSON must be.
std::string jsonText(const Json& object) {
  return object.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

void printJson(const Json& object) { printResult(jsonText(object)); }

void printLine(std::string_view text) {
  const std::string line = coloured(withoutControls(text)) + '\n';
  std::fwrite(line.data(), 1, line.size(), stderr);
}

void printWarning(const std::string& text) { printLine(render({.cause = text}, "warning")); }

void printError(const Arguments& arguments, const std::string& rendered) {
  printLine(rendered);
  if (arguments.json) writeOut(withoutControls(jsonText({{"error", rendered}})));
}

std::string outputPath(const Arguments& arguments) { return arguments.output; }

void checkOutputPath(const Arguments& arguments) {
  OutputFile(arguments.output, OutputFile::Kind::Product, arguments).check();
}

void writeSource(const std::string& path, const std::string& text, const Arguments& arguments) {
  const auto files = filesFor(path, text, arguments.file);
  for (const auto& [place, bytes] : files)
    OutputFile(place, OutputFile::Kind::Product, arguments).check(bytes);
  for (const auto& [place, bytes] : files)
    OutputFile(place, OutputFile::Kind::Product, arguments).write(bytes);
}

void deliverSource(const Arguments& arguments, const std::string& text, Json report) {
  const std::string path = outputPath(arguments);
  const std::vector<std::string> parts =
      isFortranName(arguments.file) ? partsOf(text) : std::vector{text};
  if (path.empty()) {
    report["code"] = parts.front();
    if (parts.size() > 1) report["c_code"] = parts.back();
  } else {
    writeSource(path, text, arguments);
    report["output"] = path;
  }
  if (arguments.json) {
    printJson(report);
  } else if (path.empty()) {
    if (parts.size() > 1)
      printWarning("the C that this calls is shown in comments; -o writes it to a file of its own");
    const std::string shown = parts.size() > 1 ? shownAsOne(text) : text;
    isatty(STDOUT_FILENO) != 0 ? printResult(shown) : printBytes(shown);
  }
}

}  // namespace tunectl::client
