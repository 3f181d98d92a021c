#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "base/process.h"
#include "client/launcher/stand_in.h"

/// Running a compiler on other texts than its command names.
namespace tunectl::client {

/// By the place of each one's file among the words of `withResponsesRead`.
using Substitutes = std::map<size_t, Substitute>;

struct Additions {
  std::vector<std::string> flags;
  std::string assembly;  ///< That the assembler takes before each file.
};

/// Messages and depfiles name the user's files. Throws SystemError where no copy can be made.
ProgramResult compileWith(const std::vector<std::string>& command, const Substitutes& substitutes,
                          const Additions& additions = {});

/// The same, and passes on what the compiler prints. Where only the substitutes fail, the user's
/// files are compiled, and `onFailure` is told. False where those fail too: the fault is then not
/// ours, and the command is still to be run as it was given.
bool compileOrFallBack(const std::vector<std::string>& command, const Substitutes& substitutes,
                       const std::function<void(const ProgramResult&)>& onFailure,
                       const Additions& additions = {});

/// Replaces this process. Throws SystemError.
[[noreturn]] void becomeCompiler(std::vector<std::string> command);

}  // namespace tunectl::client
