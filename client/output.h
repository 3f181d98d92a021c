#pragma once

#include <string>
#include <string_view>

#include "client/arguments.h"
#include "report/json.h"

/// Results go to standard output and everything else to standard error. Any text may hold another
/// user's names, so none of it can command a terminal.
namespace tunectl::client {

/// Throws SystemError, so that a full disk never passes for success.
void printResult(std::string_view text);
/// For what a program reads, or a compiler wrote.
void printBytes(std::string_view bytes);
std::string jsonText(const Json& object);
void printJson(const Json& object);

void printLine(std::string_view text);
void printWarning(const std::string& text);
void printError(const Arguments& arguments, const std::string& rendered);

/// The file that `-o` names; empty for standard output.
std::string outputPath(const Arguments& arguments);

/// Throws InputError where C could not or may not be written there, so that no work is spent first.
void checkOutputPath(const Arguments& arguments);

/// Writes C to the output file, as a build product, or else to standard output. With `--json`,
/// prints `report` with the file's name as `output`, or else with the C as `code`.
void deliverSource(const Arguments& arguments, const std::string& text, Json report);

/// A tuned file, with the C of a Fortran one beside it.
void writeSource(const std::string& path, const std::string& text, const Arguments& arguments);

}  // namespace tunectl::client
