#include "client/launcher/vouching.h"

#include <algorithm>

#include "proto/engine_child.h"

namespace tunectl::client {

std::string vouchFor(const std::string& file, const std::vector<std::string>& command) try {
  // Such a build assembles as it links, and may inline across files with other rounding.
  if (std::ranges::any_of(command,
                          [](const std::string& word) { return word.starts_with("-flto"); }))
    return "";
  v1::InspectRequest request;
  request.set_path(file);
  request.mutable_command()->Add(command.begin(), command.end());
  return EngineChild().vouch(request);
} catch (const std::runtime_error&) {
  return "";  // What is wrong with the file is for the compiler to say.
}

}  // namespace tunectl::client
