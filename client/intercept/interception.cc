#include "client/intercept/interception.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "base/files.h"
#include "base/hash.h"
#include "base/host.h"
#include "base/process.h"

namespace tunectl::client {
namespace {

namespace fs = std::filesystem;

constexpr const char* kInterceptorVariable = "TUNECTL_INTERCEPTOR";  // As in hand_over.c.
constexpr const char* kFolderVariable = "TUNECTL_INTERCEPTION";
constexpr const char* kNoCacheVariable = "CCACHE_DISABLE";
constexpr const char* kSetByUs = "tunectl";

// The folder does not outlast a crash, so nothing is flushed to disk.
void leave(const fs::path& path, const google::protobuf::MessageLite& message) {
  std::ofstream file(path, std::ios::binary);
  if (!(file << message.SerializeAsString() << std::flush))
    throwErrno("cannot write " + path.string());
}

}  // namespace

Interception::Interception(const v1::Interception& plan) {
  leave(folder_.path() / "plan", plan);
  fs::create_directory(folder_.path() / "compiles");
}

std::map<std::string, std::string> Interception::environment() const {
  std::map<std::string, std::string> variables = library_.environment();
  variables[kInterceptorVariable] = siblingProgram("tunectl");
  variables[kFolderVariable] = fs::absolute(folder_.path());
  // One that is linked statically cannot be caught, and would be above a compiler that is.
  if (environmentVariable(kNoCacheVariable).empty()) variables[kNoCacheVariable] = kSetByUs;
  return variables;
}

std::vector<v1::Compile> Interception::compiles() const {
  std::vector<v1::Compile> all;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_.path() / "compiles")) {
    if (v1::Compile compile; compile.ParseFromString(readFile(entry))) all.push_back(compile);
  }
  std::ranges::sort(all, [](const v1::Compile& a, const v1::Compile& b) {
    return a.directory() != b.directory()
               ? a.directory() < b.directory()
               : std::ranges::lexicographical_compare(a.words(), b.words());
  });
  return all;
}

CaughtCall::CaughtCall() : folder_(environmentVariable(kFolderVariable)) {
  unsetenv(kInterceptorVariable);
  if (folder_.empty() || !plan_.ParseFromString(readFile(folder_ / "plan")))
    throw InputError("--intercepted is only for the builds that tunectl runs");
}

void CaughtCall::record(const v1::Compile& compile) const {
  leave(folder_ / "compiles" / randomDigits(), compile);
}

void CaughtCall::allowCache() {
  if (environmentVariable(kNoCacheVariable) == kSetByUs) unsetenv(kNoCacheVariable);
}

}  // namespace tunectl::client
