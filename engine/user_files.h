#pragma once

// Reading what the user names on the command line. Each function throws InputError.

#include <functional>
#include <optional>
#include <string>

#include "compiler/frontend/source/gather.h"
#include "compiler/splice/tuned_file.h"
#include "engine/build.h"

namespace tunectl::engine {

splice::TunedFile readUserFile(const std::string& path);
std::string readUserText(const std::string& path);

/// The text as the file's, with the headers that it needs.
frontend::Gathered gatherText(const std::string& path, const std::string& text, const Build& build);

/// The same for the file without its tuning.
frontend::Gathered gatherUserSource(const std::string& path, const Build& build);

/// Calls `read`. A file may keep for one compiler what Clang cannot read, so if that fails, it is
/// called again with Clang's own macros. Returns a note that says so.
std::optional<Diagnostic> readAsBuilt(Build build, const std::function<void(const Build&)>& read);

}  // namespace tunectl::engine
