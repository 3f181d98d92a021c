#pragma once

#include <string>
#include <string_view>

#include "client/arguments.h"
#include "report/json.h"

/// Results go to standard output and everything else to standard error.
namespace tunectl::client {

/// Throws SystemError, so that a full disk never passes for success.
void printResult(std::string_view text);
std::string jsonText(const Json& object);
void printJson(const Json& object);

void printLine(std::string_view text);
void printWarning(const std::string& text);
void printError(const Arguments& arguments, const std::string& rendered);

/// The file that `-o` or `--in-place` names; empty for standard output.
std::string outputPath(const Arguments& arguments);

/// Throws InputError where that file could not be written, so that no work is spent first.
void checkOutputPath(const Arguments& arguments);

/// Leaves a file with these bytes alone, so that a build does not take it for new.
void writeIfChanged(const std::string& path, const std::string& bytes);

/// Writes C to the output file, or else to standard output. With `--json`, prints `report` with the
/// file's name as `output`, or else with the C as `code`.
void deliverSource(const Arguments& arguments, const std::string& text, Json report);

}  // namespace tunectl::client
